// Package yamlfile reads the YAML files that people write. Its errors give the line and the path
// of a value, and the nearest key to one that is unknown.
package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxBytes is the limit on the size of a file.
const maxBytes = 1 << 20

// Read returns the text of a file, or enough of one that is too large for Parse to refuse it.
// what says what the file holds, such as "schema".
func Read(what, path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the %s: %w", what, err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the %s: %w", what, err)
	}
	return text, nil
}

// Parse returns the one document of a file, and a Loader to walk it. Errors start with name.
func Parse(what, name string, text []byte) (l *Loader, root Node, err error) {
	if len(text) > maxBytes {
		return nil, root, fmt.Errorf("%s: larger than the %s limit of %d bytes", name, what, maxBytes)
	}
	l = &Loader{file: name}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, root, syntaxError(name, text, err)
		}
		if !fitsWrittenOut(document.Content[0]) {
			return nil, root, fmt.Errorf("%s: with its aliases written out, larger than the %s limit of %d bytes", name, what, maxBytes)
		}
		next := Node{}.child("", "", document.Content[0].Line, document.Content[0])
		if !root.Given() {
			root = next
		} else if next.Given() {
			l.Fail(next, "a second YAML document; a file holds one %s", what)
		}
	}
	if !root.Given() {
		return nil, root, fmt.Errorf("%s: the %s is empty", name, what)
	}
	return l, root, nil
}

// fitsWrittenOut reports whether a value would be within the limit with a copy in
// place of each alias, which guards against a "billion laughs" file. Its count is a lower
// bound on the size of that text.
func fitsWrittenOut(root *yaml.Node) bool {
	todo, room := []*yaml.Node{root}, maxBytes
	for len(todo) > 0 && len(todo) <= room {
		y := cmp.Or(todo[0].Alias, todo[0])
		todo = append(todo[1:], y.Content...)
		room -= max(1, len(y.Value))
	}
	return len(todo) <= room
}

// hints are for mistakes that are hard to see, and whose YAML error does not explain them.
var hints = []struct{ pattern, advice string }{
	{`^ *\t\s*[^\s#]`, "is indented with a tab; use spaces"},
	{`^[^#"']*[\x{a0}\x{3000}]`, "has a no-break or full-width space; use a plain one"},
	{"^```", "is a Markdown fence; delete it"},
}

// syntaxError moves the parser's line number next to the file's name, and adds
// any hint that may name the cause.
func syntaxError(name string, text []byte, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		line, cause, _ := strings.Cut(rest, ": ")
		name, message = name+":"+line, cause
	}
	for _, hint := range hints {
		if i := slices.IndexFunc(bytes.Split(text, []byte("\n")), regexp.MustCompile(hint.pattern).Match); i >= 0 {
			message += fmt.Sprintf("; line %d %s", i+1, hint.advice)
		}
	}
	return fmt.Errorf("%s: not valid YAML: %s", name, message)
}
