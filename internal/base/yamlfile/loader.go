package yamlfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tsute-search/tsute/internal/base/suggest"
)

// Loader walks the YAML of one file. It keeps the first fault and goes
// on with zero values, so that its callers read as a list of rules.
type Loader struct {
	file string
	Err  error
}

// Node is a YAML value and the path that leads to it. A key that is absent or
// left blank gives a node that is not given, placed on the nearest line.
type Node struct {
	YAML *yaml.Node
	Key  string
	path string
	line int
	// written is set if the file has the key, even with no value.
	written bool
}

// Given reports whether there is a value.
func (n Node) Given() bool { return n.YAML != nil }

// IsBlank reports whether the file has the key, and no value for it.
func (n Node) IsBlank() bool { return n.written && !n.Given() }

func (n Node) child(key, path string, line int, y *yaml.Node) Node {
	written := y != nil
	if y != nil && y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if y != nil && y.ShortTag() == "!!null" {
		y = nil
	}
	return Node{YAML: y, Key: key, path: strings.TrimPrefix(n.path+path, "."), line: line, written: written}
}

// Fail notes a fault of n, unless there has been one.
func (l *Loader) Fail(n Node, format string, args ...any) {
	if l.Err != nil {
		return
	}
	place := fmt.Sprintf("%s:%d", l.file, n.line)
	if n.path != "" {
		quoted := strconv.Quote(n.path)
		place += ": " + quoted[1:len(quoted)-1]
	}
	l.Err = fmt.Errorf("%s: %s", place, fmt.Sprintf(format, args...))
}

// Is reports whether n is given, and fails if it is of another kind.
func (l *Loader) Is(n Node, kind yaml.Kind, description string) bool {
	if n.Given() && n.YAML.Kind != kind {
		l.Fail(n, "must be %s", description)
		return false
	}
	return n.Given()
}

// Entries returns the values of a mapping in the order of the file.
func (l *Loader) Entries(n Node) []Node {
	if !l.Is(n, yaml.MappingNode, "a mapping of keys to values") {
		return nil
	}
	var entries []Node
	lines := map[string]int{}
	for pair := range slices.Chunk(n.YAML.Content, 2) {
		key := pair[0]
		entry := n.child(key.Value, "."+key.Value, key.Line, pair[1])
		if key.Kind != yaml.ScalarNode || key.Value == "" {
			l.Fail(n, "has a key that is not a name")
		}
		if first, repeated := lines[key.Value]; repeated {
			l.Fail(entry, "is already given on line %d", first)
		}
		lines[key.Value] = key.Line
		entries = append(entries, entry)
	}
	return entries
}

// Keys returns a node for each of the known keys of a mapping, and refuses any other.
func (l *Loader) Keys(n Node, known ...string) map[string]Node {
	values := map[string]Node{}
	for _, key := range known {
		values[key] = n.child(key, "."+key, n.line, nil)
	}
	for _, entry := range l.Entries(n) {
		if _, ok := values[entry.Key]; !ok {
			// All the keys are listed, since the nearest is no help if this one is only indented wrongly.
			advice := "The keys here are " + strings.Join(known, ", ")
			if strings.Contains(entry.Key, ":") {
				advice = "YAML needs a space after the colon"
			}
			l.Fail(Node{path: n.path, line: entry.line}, "unknown key %q; did you mean %q? %s", entry.Key, suggest.Nearest(entry.Key, known), advice)
		}
		values[entry.Key] = entry
	}
	return values
}

// List returns the items of a list.
func (l *Loader) List(n Node) []Node {
	if !l.Is(n, yaml.SequenceNode, "a list") {
		return nil
	}
	items := make([]Node, len(n.YAML.Content))
	for i, item := range n.YAML.Content {
		items[i] = n.child("", fmt.Sprintf("[%d]", i), item.Line, item)
	}
	return items
}

// Require returns n, and fails if it is not given.
func (l *Loader) Require(n Node) Node {
	if !n.Given() {
		l.Fail(n, "is required")
	}
	return n
}

// Text returns a single value as it is written, or fallback if n is not given.
func (l *Loader) Text(n Node, fallback string) string {
	if !l.Is(n, yaml.ScalarNode, "a single value") {
		return fallback
	}
	if n.YAML.Value == "" {
		l.Fail(n, "must not be empty")
	}
	return n.YAML.Value
}
