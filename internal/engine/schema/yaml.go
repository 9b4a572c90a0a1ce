package schema

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/tsute-search/tsute/internal/base/suggest"
)

// loader walks the YAML of one schema file. It keeps the first fault and goes
// on with zero values, so that its callers read as a list of rules.
type loader struct {
	file string
	err  error
}

// node is a YAML value and the path that leads to it. A key that is absent or
// left blank gives a node that is not given, placed on the nearest line.
type node struct {
	yaml *yaml.Node
	key  string
	path string
	line int
}

func (n node) given() bool { return n.yaml != nil }

func (n node) child(key, path string, line int, y *yaml.Node) node {
	if y != nil && y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if y != nil && y.ShortTag() == "!!null" {
		y = nil
	}
	return node{yaml: y, key: key, path: strings.TrimPrefix(n.path+path, "."), line: line}
}

// fitsWrittenOut reports whether a value would be within the limit with a copy in
// place of each alias, which guards against a "billion laughs" file. Its count is a lower
// bound on the size of that text.
func fitsWrittenOut(root *yaml.Node) bool {
	todo, room := []*yaml.Node{root}, maxSchemaBytes
	for len(todo) > 0 && len(todo) <= room {
		y := cmp.Or(todo[0].Alias, todo[0])
		todo = append(todo[1:], y.Content...)
		room -= max(1, len(y.Value))
	}
	return len(todo) <= room
}

func (l *loader) fail(n node, format string, args ...any) {
	if l.err != nil {
		return
	}
	place := fmt.Sprintf("%s:%d", l.file, n.line)
	if n.path != "" {
		quoted := strconv.Quote(n.path)
		place += ": " + quoted[1:len(quoted)-1]
	}
	l.err = fmt.Errorf("%s: %s", place, fmt.Sprintf(format, args...))
}

// is reports whether n is given, and fails if it is of another kind.
func (l *loader) is(n node, kind yaml.Kind, description string) bool {
	if n.given() && n.yaml.Kind != kind {
		l.fail(n, "must be %s", description)
		return false
	}
	return n.given()
}

// entries returns the values of a mapping in the order of the file.
func (l *loader) entries(n node) []node {
	if !l.is(n, yaml.MappingNode, "a mapping of keys to values") {
		return nil
	}
	var entries []node
	lines := map[string]int{}
	for pair := range slices.Chunk(n.yaml.Content, 2) {
		key := pair[0]
		entry := n.child(key.Value, "."+key.Value, key.Line, pair[1])
		if key.Kind != yaml.ScalarNode || key.Value == "" {
			l.fail(n, "has a key that is not a name")
		}
		if first, repeated := lines[key.Value]; repeated {
			l.fail(entry, "is already given on line %d", first)
		}
		lines[key.Value] = key.Line
		entries = append(entries, entry)
	}
	return entries
}

// keys returns a node for each of the known keys of a mapping, and refuses any other.
func (l *loader) keys(n node, known ...string) map[string]node {
	values := map[string]node{}
	for _, key := range known {
		values[key] = n.child(key, "."+key, n.line, nil)
	}
	for _, entry := range l.entries(n) {
		if _, ok := values[entry.key]; !ok {
			// All the keys are listed, since the nearest is no help if this one is only indented wrongly.
			advice := "The keys here are " + strings.Join(known, ", ")
			if strings.Contains(entry.key, ":") {
				advice = "YAML needs a space after the colon"
			}
			l.fail(node{path: n.path, line: entry.line}, "unknown key %q; did you mean %q? %s", entry.key, suggest.Nearest(entry.key, known), advice)
		}
		values[entry.key] = entry
	}
	return values
}

func (l *loader) list(n node) []node {
	if !l.is(n, yaml.SequenceNode, "a list") {
		return nil
	}
	items := make([]node, len(n.yaml.Content))
	for i, item := range n.yaml.Content {
		items[i] = n.child("", fmt.Sprintf("[%d]", i), item.Line, item)
	}
	return items
}

func (l *loader) require(n node) node {
	if !n.given() {
		l.fail(n, "is required")
	}
	return n
}

func (l *loader) text(n node, fallback string) string {
	if !l.is(n, yaml.ScalarNode, "a single value") {
		return fallback
	}
	if n.yaml.Value == "" {
		l.fail(n, "must not be empty")
	}
	return n.yaml.Value
}

// value reads n as an input cell would be read. It returns "" if n is not
// given or does not fit.
func (l *loader) value(n node, t Type) Value {
	text := l.text(n, "")
	if text == "" {
		return ""
	}
	v, err := t.Parse(text)
	if err != nil {
		l.fail(n, "%q is %v", text, err)
	}
	return v
}

func (l *loader) flag(n node) (b bool) {
	if l.is(n, yaml.ScalarNode, "true or false") && n.yaml.Decode(&b) != nil {
		l.fail(n, "must be true or false, not %q", n.yaml.Value)
	}
	return b
}

// number reads a number from 0 to most.
func (l *loader) number(n node, fallback, most float64) float64 {
	v := l.value(n, Float)
	switch {
	case v == "":
		return fallback
	case v.Float() < 0:
		l.fail(n, "must not be negative")
	case v.Float() > most:
		l.fail(n, "must be at most %.0f", most)
	}
	return v.Float()
}

func (l *loader) count(n node, fallback uint32) uint32 {
	if l.value(n, Int) == "" {
		return fallback
	}
	// YAML reads [1,000] as two numbers.
	if text := n.yaml.Value; len(text) > 1 && text[0] == '0' {
		l.fail(n, "%q starts with a zero; write numbers without separators", text)
	}
	return uint32(l.number(n, 0, math.MaxUint32))
}

const day = 24 * time.Hour

var longUnits = map[string]time.Duration{"d": day, "w": 7 * day, "y": 365 * day}

// ParseDuration is time.ParseDuration with days, weeks and years as well.
func ParseDuration(text string) (time.Duration, error) {
	for suffix, unit := range longUnits {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			if v, err := parseFloat(number); err == nil && math.Abs(v.Float()*float64(unit)) < math.MaxInt64 {
				return time.Duration(v.Float() * float64(unit)), nil
			}
		}
	}
	return time.ParseDuration(text)
}

func (l *loader) duration(n node) time.Duration {
	text := l.text(n, "")
	d, err := ParseDuration(text)
	if err != nil || d <= 0 {
		l.fail(n, "%q is not a duration such as 12h, 30d, 2w or 1y, above zero and at most 292y", text)
	}
	return d
}
