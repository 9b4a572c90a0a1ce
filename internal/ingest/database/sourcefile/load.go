package sourcefile

import "errors"

// Load reads and checks a source file.
func Load(path string) (Source, error) { return Source{}, errors.New("not written yet") }

// Parse checks the YAML of a source. Errors start with name and the line at fault.
func Parse(name string, text []byte) (Source, error) { return Source{}, errors.New("not written yet") }
