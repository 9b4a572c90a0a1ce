package main

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestOptionsAreSpelledAsFlags(t *testing.T) {
	flags := flagsOf(everyCommand()[0])
	for message, want := range map[string]string{
		"allow it with the option AllowShrink.":           "allow it with --allow-shrink.",
		"the option Docs.Query and the option Docs. Then": "--docs-query and --docs. Then",
		"the option RowsPerSecond must be":                "--rate must be",
		"raise the option WithCache, or":                  "raise --cache-size, or",
		"the option NoSuchThing, and the option is":       "the option NoSuchThing, and the option is",
	} {
		if got := flags.spell(message); got != want {
			t.Errorf("%q is spelled %q, want %q", message, got, want)
		}
	}
}

func TestLibrariesNameOptionsAndNotFlags(t *testing.T) {
	flags := flagsOf(everyCommand()[0])
	options := 0
	for file, texts := range libraryStrings(t) {
		for _, text := range texts {
			for _, named := range flagInText.FindAllStringSubmatch(text, -1) {
				// A string of one word is no message: the plan of an export has such keys.
				if flags[named[1]] && strings.Contains(text, " ") {
					t.Errorf("%s: %q names --%s; say \"the option\" and the name of the Go field", file, text, named[1])
				}
			}
			for _, named := range optionInText.FindAllStringSubmatch(text, -1) {
				options++
				if !flags[flagName(named[1])] {
					t.Errorf("%s: %q names the option %s, which has no flag; see irregularFlags", file, text, named[1])
				}
			}
		}
	}
	if options == 0 {
		t.Error("no library names an option, so the wrong files were read")
	}
}

// libraryStrings returns the string literals of the libraries, by file.
func libraryStrings(t *testing.T) map[string][]string {
	notLibraries := []string{"cmd", "bench", "e2e", "example", "testkit", "testdata", "node_modules"}
	root := os.DirFS("../..")
	texts := map[string][]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() && (slices.Contains(notLibraries, entry.Name()) || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		code, err := fs.ReadFile(root, name)
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(name, -1, len(code)), code, nil, 0)
		for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
			if text, err := strconv.Unquote(literal); kind == token.STRING && err == nil {
				texts[name] = append(texts[name], text)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}
