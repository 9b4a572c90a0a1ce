package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/tsute-search/tsute/internal/base/suggest"
	"github.com/tsute-search/tsute/internal/base/yamlfile"
	"github.com/tsute-search/tsute/internal/engine/fold"
)

// Load reads and checks a schema file.
func Load(path string) (*Schema, error) {
	text, err := yamlfile.Read("schema", path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse checks the YAML of a schema and fills in its defaults. Errors start
// with name and the line at fault.
func Parse(name string, text []byte) (*Schema, error) {
	file, root, err := yamlfile.Parse("schema", name, text)
	if err != nil {
		return nil, err
	}
	l := loader{file}
	s := l.schema(root)
	if l.Err != nil {
		return nil, l.Err
	}
	return s, nil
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
	keys := l.Keys(root, "name", "id", "as_of", "fields", "synonyms", "ranking", "graph", "visibility", "partition", "retention")
	s := &Schema{Name: l.Text(l.Require(keys["name"]), ""), ID: l.Text(keys["id"], "id")}
	if err := CheckName(s.Name); err != nil {
		l.Fail(keys["name"], "%v", err)
	}
	if v := l.value(keys["as_of"], Time); v != "" {
		s.AsOf = v.Time()
	}
	s.Fields = l.fields(keys["fields"], s.ID)
	s.Synonyms = l.synonyms(keys["synonyms"], s)
	s.Ranking = l.ranking(keys["ranking"], s)
	s.Graph = l.graph(keys["graph"])
	s.Visibility = l.Text(keys["visibility"], "")
	s.Partition = l.partition(keys["partition"], s)
	s.Retention = l.retention(keys["retention"], s)
	return s
}

func (l *loader) fields(n node, id string) []Field {
	var fields []Field
	searched, heaviest := 0, 0.0
	for _, entry := range l.Entries(n) {
		f := l.field(entry)
		fields = append(fields, f)
		if f.Name == id && !slices.Equal(f.Columns(), Columns{id}) {
			l.Fail(entry, "has the name of the id's column, and so cannot be from another")
		}
		if f.IsSearched() {
			searched++
			heaviest = max(heaviest, f.Weight)
		}
		if len(fields) > MaxFields {
			l.Fail(entry, "is past the limit of %d fields", MaxFields)
		}
		if searched > MaxSearchedFields {
			l.Fail(entry, "is past the limit of %d name, text and searchable fields", MaxSearchedFields)
		}
	}
	if len(fields) == 0 {
		l.Fail(n, "must list at least one field")
	}
	if searched > 0 && heaviest == 0 {
		l.Fail(n, "at least one name, text or searchable field needs a weight above 0")
	}
	return fields
}

var (
	typeNames     = []string{string(Name), string(Text), string(Keyword), string(Int), string(Float), string(Bool), string(Time), string(Place)}
	reservedNames = []string{DegreeField, "_friend", "_id", "_score"}
)

func (l *loader) field(n node) Field {
	if slices.Contains(reservedNames, n.Key) {
		l.Fail(n, "this name is reserved")
	}
	l.Is(n, yaml.MappingNode, "a mapping, such as {type: text}")
	keys := l.Keys(n, "type", "weight", "many", "separator", "hidden", "searchable", "from", "format")
	typeName := l.Text(l.Require(keys["type"]), "")
	if !slices.Contains(typeNames, typeName) {
		nearest := suggest.Nearest(typeName, slices.Concat(typeNames, []string{"string", "varchar"}))
		if !slices.Contains(typeNames, nearest) {
			nearest = string(Text)
		}
		l.Fail(keys["type"], "unknown type %q; did you mean %q? The types are %s", typeName, nearest, strings.Join(typeNames, ", "))
	}
	f := Field{Name: n.Key, Type: Type(typeName), Many: l.flag(keys["many"]), Hidden: l.flag(keys["hidden"]), Searchable: l.flag(keys["searchable"])}
	switch {
	case f.Type != Keyword && keys["searchable"].Given():
		l.Fail(keys["searchable"], "only a keyword field takes this; name and text fields are always searched")
	case !f.IsSearched() && keys["weight"].Given():
		l.Fail(keys["weight"], "only a name, a text or a searchable keyword has a weight")
	case f.IsSearched() && f.Hidden:
		l.Fail(keys["hidden"], "a %s field cannot be hidden while it is searched, since searching it would reveal it", f.Type)
	case f.Type != Keyword && f.Many:
		l.Fail(keys["many"], "only a keyword field can have many values")
	case !f.Many && keys["separator"].Given():
		l.Fail(keys["separator"], "only a field with many: true has a separator")
	}
	f.From = l.from(keys["from"], f.Type)
	f.Format = l.format(keys["format"], f.Type)
	if f.IsSearched() {
		f.Weight = l.number(keys["weight"], 1, maxWeight)
	}
	if f.Many {
		f.Separator = l.Text(keys["separator"], "|")
	}
	return f
}

func (l *loader) synonyms(n node, s *Schema) (groups [][]string) {
	count := 0
	for _, entry := range l.List(n) {
		var group []string
		for _, item := range l.List(l.Require(entry)) {
			phrase := fold.String(l.Text(l.Require(item), ""))
			if !strings.ContainsFunc(phrase, func(r rune) bool { return fold.IsWordRune(r) || fold.IsJapanese(r) }) {
				l.Fail(item, "must have a letter or a digit")
			}
			if utf8.RuneCountInString(phrase) > MaxSynonymChars {
				l.Fail(item, "is past the limit of %d characters", MaxSynonymChars)
			}
			group = append(group, phrase)
		}
		if len(group) < 2 || len(group) > maxSynonymGroup {
			l.Fail(entry, "must list from 2 to %d names that find each other, such as [peggy, margaret]", maxSynonymGroup)
		}
		count += len(group)
		groups = append(groups, group)
	}
	if count > maxSynonyms {
		l.Fail(n, "has %d names; the limit is %d", count, maxSynonyms)
	}
	if count > 0 && s.NameFields() == 0 {
		l.Fail(n, "apply only to fields of type name, and this schema has none")
	}
	return groups
}

func (l *loader) graph(n node) Graph {
	keys := l.Keys(n, "directed", "alpha", "keep", "max_fanout", "scorer")
	g := Graph{
		Directed:  l.flag(keys["directed"]),
		Alpha:     l.count(keys["alpha"], 1),
		Keep:      []uint32{1000, 3000},
		MaxFanout: l.count(keys["max_fanout"], 2000),
		Scorer:    l.Text(keys["scorer"], ""),
	}
	if keys["keep"].Given() {
		g.Keep = []uint32{}
		for _, item := range l.List(keys["keep"]) {
			g.Keep = append(g.Keep, l.count(l.Require(item), 0))
		}
	}
	if len(g.Keep) > maxCuts {
		l.Fail(keys["keep"], "must have at most %d entries", maxCuts)
	}
	return g
}

func (l *loader) retention(n node, s *Schema) *Retention {
	if !n.Given() {
		return nil
	}
	keys := l.Keys(n, "field", "keep")
	f := l.namedField(keys["field"], s.Fields)
	if f.Type != Time {
		l.Fail(keys["field"], "needs a time field, but %q is of type %s", f.Name, f.Type)
	}
	return &Retention{f.Name, l.duration(l.Require(keys["keep"]))}
}
