package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/tsute-search/tsute/internal/base/suggest"
	"github.com/tsute-search/tsute/internal/engine/fold"
)

// Load reads and checks a schema file.
func Load(path string) (*Schema, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the schema: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSchemaBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the schema: %w", err)
	}
	return Parse(path, text)
}

// Parse checks the YAML of a schema and fills in its defaults. Errors start
// with name and the line at fault.
func Parse(name string, text []byte) (*Schema, error) {
	if len(text) > maxSchemaBytes {
		return nil, fmt.Errorf("%s: larger than the schema limit of %d bytes", name, maxSchemaBytes)
	}
	l := loader{file: name}
	var root node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, syntaxError(name, text, err)
		}
		if !fitsWrittenOut(document.Content[0]) {
			return nil, fmt.Errorf("%s: with its aliases written out, larger than the schema limit of %d bytes", name, maxSchemaBytes)
		}
		next := node{}.child("", "", document.Content[0].Line, document.Content[0])
		if !root.given() {
			root = next
		} else if next.given() {
			l.fail(next, "a second YAML document; a file holds one schema")
		}
	}
	if !root.given() {
		return nil, fmt.Errorf("%s: the schema is empty", name)
	}
	s := l.schema(root)
	if l.err != nil {
		return nil, l.err
	}
	return s, nil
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

var indexName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9])?$`)

// CheckName refuses an index name that would not serve, as it is, for a
// folder, an S3 prefix and a segment of a URL.
func CheckName(name string) error {
	if !indexName.MatchString(name) {
		return fmt.Errorf(`%.80q is not an index name: use up to 64 ASCII letters and digits, with "-", "_" or "." between them`, name)
	}
	return nil
}

func (l *loader) schema(root node) *Schema {
	keys := l.keys(root, "name", "id", "as_of", "fields", "synonyms", "ranking", "graph", "visibility", "partition", "retention")
	s := &Schema{Name: l.text(l.require(keys["name"]), ""), ID: l.text(keys["id"], "id")}
	if err := CheckName(s.Name); err != nil {
		l.fail(keys["name"], "%v", err)
	}
	if v := l.value(keys["as_of"], Time); v != "" {
		s.AsOf = v.Time()
	}
	s.Fields = l.fields(keys["fields"], s.ID)
	s.Synonyms = l.synonyms(keys["synonyms"], s)
	s.Ranking = l.ranking(keys["ranking"], s)
	s.Graph = l.graph(keys["graph"])
	s.Visibility = l.text(keys["visibility"], "")
	s.Partition = l.partition(keys["partition"], s)
	s.Retention = l.retention(keys["retention"], s)
	return s
}

func (l *loader) fields(n node, id string) []Field {
	var fields []Field
	searched, heaviest := 0, 0.0
	for _, entry := range l.entries(n) {
		f := l.field(entry)
		fields = append(fields, f)
		if f.Name == id && !slices.Equal(f.Columns(), Columns{id}) {
			l.fail(entry, "has the name of the id's column, and so cannot be from another")
		}
		if f.IsSearched() {
			searched++
			heaviest = max(heaviest, f.Weight)
		}
		if len(fields) > MaxFields {
			l.fail(entry, "is past the limit of %d fields", MaxFields)
		}
		if searched > MaxSearchedFields {
			l.fail(entry, "is past the limit of %d name, text and searchable fields", MaxSearchedFields)
		}
	}
	if len(fields) == 0 {
		l.fail(n, "must list at least one field")
	}
	if searched > 0 && heaviest == 0 {
		l.fail(n, "at least one name, text or searchable field needs a weight above 0")
	}
	return fields
}

var (
	typeNames     = []string{string(Name), string(Text), string(Keyword), string(Int), string(Float), string(Bool), string(Time), string(Place)}
	reservedNames = []string{DegreeField, "_friend", "_id", "_score"}
)

func (l *loader) field(n node) Field {
	if slices.Contains(reservedNames, n.key) {
		l.fail(n, "this name is reserved")
	}
	l.is(n, yaml.MappingNode, "a mapping, such as {type: text}")
	keys := l.keys(n, "type", "weight", "many", "separator", "hidden", "searchable", "from", "format")
	typeName := l.text(l.require(keys["type"]), "")
	if !slices.Contains(typeNames, typeName) {
		nearest := suggest.Nearest(typeName, slices.Concat(typeNames, []string{"string", "varchar"}))
		if !slices.Contains(typeNames, nearest) {
			nearest = string(Text)
		}
		l.fail(keys["type"], "unknown type %q; did you mean %q? The types are %s", typeName, nearest, strings.Join(typeNames, ", "))
	}
	f := Field{Name: n.key, Type: Type(typeName), Many: l.flag(keys["many"]), Hidden: l.flag(keys["hidden"]), Searchable: l.flag(keys["searchable"])}
	switch {
	case f.Type != Keyword && keys["searchable"].given():
		l.fail(keys["searchable"], "only a keyword field takes this; name and text fields are always searched")
	case !f.IsSearched() && keys["weight"].given():
		l.fail(keys["weight"], "only a name, a text or a searchable keyword has a weight")
	case f.IsSearched() && f.Hidden:
		l.fail(keys["hidden"], "a %s field cannot be hidden while it is searched, since searching it would reveal it", f.Type)
	case f.Type != Keyword && f.Many:
		l.fail(keys["many"], "only a keyword field can have many values")
	case !f.Many && keys["separator"].given():
		l.fail(keys["separator"], "only a field with many: true has a separator")
	}
	f.From = l.from(keys["from"], f.Type)
	f.Format = l.format(keys["format"], f.Type)
	if f.IsSearched() {
		f.Weight = l.number(keys["weight"], 1, maxWeight)
	}
	if f.Many {
		f.Separator = l.text(keys["separator"], "|")
	}
	return f
}

func (l *loader) synonyms(n node, s *Schema) (groups [][]string) {
	count := 0
	for _, entry := range l.list(n) {
		var group []string
		for _, item := range l.list(l.require(entry)) {
			phrase := fold.String(l.text(l.require(item), ""))
			if !strings.ContainsFunc(phrase, func(r rune) bool { return fold.IsWordRune(r) || fold.IsJapanese(r) }) {
				l.fail(item, "must have a letter or a digit")
			}
			if utf8.RuneCountInString(phrase) > MaxSynonymChars {
				l.fail(item, "is past the limit of %d characters", MaxSynonymChars)
			}
			group = append(group, phrase)
		}
		if len(group) < 2 || len(group) > maxSynonymGroup {
			l.fail(entry, "must list from 2 to %d names that find each other, such as [peggy, margaret]", maxSynonymGroup)
		}
		count += len(group)
		groups = append(groups, group)
	}
	if count > maxSynonyms {
		l.fail(n, "has %d names; the limit is %d", count, maxSynonyms)
	}
	if count > 0 && s.NameFields() == 0 {
		l.fail(n, "apply only to fields of type name, and this schema has none")
	}
	return groups
}

func (l *loader) graph(n node) Graph {
	keys := l.keys(n, "directed", "alpha", "keep", "max_fanout", "scorer")
	g := Graph{
		Directed:  l.flag(keys["directed"]),
		Alpha:     l.count(keys["alpha"], 1),
		Keep:      []uint32{1000, 3000},
		MaxFanout: l.count(keys["max_fanout"], 2000),
		Scorer:    l.text(keys["scorer"], ""),
	}
	if keys["keep"].given() {
		g.Keep = []uint32{}
		for _, item := range l.list(keys["keep"]) {
			g.Keep = append(g.Keep, l.count(l.require(item), 0))
		}
	}
	if len(g.Keep) > maxCuts {
		l.fail(keys["keep"], "must have at most %d entries", maxCuts)
	}
	return g
}

func (l *loader) retention(n node, s *Schema) *Retention {
	if !n.given() {
		return nil
	}
	keys := l.keys(n, "field", "keep")
	f := l.namedField(keys["field"], s.Fields)
	if f.Type != Time {
		l.fail(keys["field"], "needs a time field, but %q is of type %s", f.Name, f.Type)
	}
	return &Retention{f.Name, l.duration(l.require(keys["keep"]))}
}
