// Package promises tests that programs keep working and that stores keep opening,
// against the files in testdata/frozen. docs/reference/compatibility.md has both promises.
package promises

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// root is the checkout, as seen from the package under test.
var root = func() string {
	if _, err := os.Stat("../../go.mod"); err == nil {
		return "../../" // from cmd/tsute
	}
	return "../../../"
}()

var frozenDir = root + "testdata/frozen"

var freeze = flag.Bool("freeze", false, "record in testdata/frozen what this release promises")

// Keep fails if a line of the last release's list is not among today's lines,
// unless an upgrade step names it. With -freeze, today's lines become the list.
//
// A line is a name, optionally followed by ": " and one fact about it.
func Keep(t *testing.T, list string, today []string) {
	t.Helper()
	path := filepath.Join(frozenDir, "surface", list+".txt")
	released := strings.FieldsFunc(readFile(t, path), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(released) == 0 {
		t.Fatalf("%s is empty", path)
	}
	announced := upgradeNames(readFile(t, root+"CHANGELOG.md"))
	if lost := broken(released, today, announced); len(lost) > 0 {
		t.Fatalf("the last release has these, which are now gone, changed or undocumented:\n%s\n"+
			"Restore them, or give an upgrade step in CHANGELOG.md with each name (the part before the colon) in backquotes.",
			strings.Join(lost, "\n"))
	}
	if !*freeze {
		return
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(today)))
	if err := os.WriteFile(path, []byte(strings.Join(sorted, "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

// Closed writes a set that must not grow either, such as the required flags of a
// command. It is one fact, so any change to it breaks its line.
func Closed(names []string) string {
	return "{" + strings.Join(slices.Sorted(slices.Values(names)), ", ") + "}"
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var codeSpan = regexp.MustCompile("`([^`]+)`")

// upgradeNames returns what the unreleased upgrade steps put in backquotes.
func upgradeNames(changelog string) (names []string) {
	unreleased := section(changelog, "##", "Unreleased")
	steps := section(unreleased, "###", "Upgrade steps")
	for _, span := range codeSpan.FindAllStringSubmatch(steps, -1) {
		words := strings.Fields(span[1]) // a span may run over two lines
		names = append(names, strings.Join(words, " "))
	}
	return names
}

// section returns the Markdown between a heading and the next one of its level.
func section(markdown, level, title string) string {
	_, rest, _ := strings.Cut(markdown, "\n"+level+" "+title)
	body, _, _ := strings.Cut(rest, "\n"+level+" ")
	return body
}

// broken returns the released lines that today lacks and no announced name covers.
func broken(released, today, announced []string) (lost []string) {
	// A name that is gone covers its parts too, as a command does its flags.
	var removed []string
	for _, name := range announced {
		if hasName(released, name) && !hasName(today, name) {
			removed = append(removed, name)
		}
	}
	for _, line := range released {
		name := nameOf(line)
		partOfRemoved := slices.ContainsFunc(removed, func(whole string) bool { return isPart(name, whole) })
		if !slices.Contains(today, line) && !slices.Contains(announced, name) && !partOfRemoved {
			lost = append(lost, line)
		}
	}
	return lost
}

func nameOf(line string) string {
	name, _, _ := strings.Cut(line, ": ")
	return name
}

func hasName(lines []string, name string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return nameOf(line) == name })
}

func isPart(name, whole string) bool {
	return strings.HasPrefix(name, whole+" ") || strings.HasPrefix(name, whole+".") || strings.HasPrefix(name, whole+"[")
}
