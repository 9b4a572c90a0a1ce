package sourcefile

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/tsute-search/tsute/internal/base/yamlfile"
)

// Load reads and checks a source file.
func Load(path string) (Source, error) {
	text, err := yamlfile.Read("source", path)
	if err != nil {
		return Source{}, err
	}
	return Parse(path, text)
}

// Parse checks the YAML of a source. Errors start with name and the line at fault.
func Parse(name string, text []byte) (Source, error) {
	file, root, err := yamlfile.Parse("source", name, text)
	if err != nil {
		return Source{}, err
	}
	l := loader{file}
	keys := l.Keys(root, "docs", "edges", "blocks")
	s := Source{
		Docs:   l.docs(keys["docs"]),
		Edges:  l.pairs(keys["edges"], "table", "columns", "where", "weight"),
		Blocks: l.pairs(keys["blocks"], "table", "columns", "where"),
	}
	if !s.Docs.Given() && !s.Edges.Given() && !s.Blocks.Given() {
		l.Fail(root, "needs at least one of docs, edges and blocks")
	}
	return s, l.Err
}

type loader struct{ *yamlfile.Loader }

// trimmed returns a value without the white space around it, such as the last line break of a block.
func (l loader) trimmed(n yamlfile.Node) string {
	text := strings.TrimSpace(l.Text(n, ""))
	if n.Given() && text == "" {
		l.Fail(n, "must not be empty")
	}
	return text
}

var quotedName = regexp.MustCompile(`"([^"]+)"|` + "`([^`]+)`")

// unquoted takes a name as it is written in SQL, such as "app"."User". Names need no quotes here.
func unquoted(name string) string { return quotedName.ReplaceAllString(name, "$1$2") }

func (l loader) docs(n yamlfile.Node) Docs {
	if !n.Given() {
		return Docs{}
	}
	keys := l.Keys(n, "query", "watch")
	d := Docs{Query: l.trimmed(l.Require(keys["query"]))}
	for _, table := range l.Entries(keys["watch"]) {
		rules := []yamlfile.Node{l.Require(table)}
		if table.Given() && table.YAML.Kind == yaml.SequenceNode {
			rules = l.List(table)
		}
		if len(rules) == 0 {
			l.Fail(table, "must not be empty")
		}
		for _, rule := range rules {
			d.Watch = append(d.Watch, l.watch(unquoted(table.Key), rule))
		}
	}
	return d
}

func (l loader) watch(table string, n yamlfile.Node) Watch {
	l.Is(n, yaml.ScalarNode, "a column or a query; put a query that has a colon and then a space in quotes")
	rule := l.trimmed(l.Require(n))
	if strings.ContainsFunc(rule, unicode.IsSpace) || strings.ContainsAny(rule, "{[") {
		return Watch{Table: table, Query: rule}
	}
	return Watch{Table: table, Column: unquoted(rule)}
}

func (l loader) pairs(n yamlfile.Node, known ...string) Pairs {
	if !n.Given() {
		return Pairs{}
	}
	keys := l.Keys(n, known...)
	p := Pairs{Table: unquoted(l.trimmed(l.Require(keys["table"]))), Where: l.condition(keys["where"]), Weight: unquoted(l.trimmed(keys["weight"]))}
	if keys["where"].IsBlank() {
		// Taking it for no condition would make friends of everyone who has asked.
		l.Fail(keys["where"], "must not be empty; to take every row, leave the key out")
	}
	for _, column := range l.List(keys["columns"]) {
		p.Columns = append(p.Columns, unquoted(l.trimmed(l.Require(column))))
	}
	if len(p.Columns) == 0 {
		l.Fail(keys["columns"], "must name the two ends, such as [user_id, friend_id]")
	}
	if err := p.check(); err != nil {
		l.Fail(keys["columns"], "%v", err)
	}
	return p
}

// condition takes SQL, or a filter of MongoDB as text or as a mapping.
func (l loader) condition(n yamlfile.Node) string {
	if n.Given() && n.YAML.Kind == yaml.MappingNode {
		return jsonOf(n.YAML)
	}
	return strings.TrimRight(l.trimmed(n), ";")
}

// jsonOf keeps the order of keys, which matters to MongoDB.
func jsonOf(y *yaml.Node) string {
	y = cmp.Or(y.Alias, y)
	var items []string
	switch y.Kind {
	case yaml.MappingNode:
		for i := 0; i < len(y.Content); i += 2 {
			items = append(items, jsonString(y.Content[i].Value)+": "+jsonOf(y.Content[i+1]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	case yaml.SequenceNode:
		for _, item := range y.Content {
			items = append(items, jsonOf(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	switch tag := y.ShortTag(); {
	case tag == "!!null":
		return "null"
	case tag == "!!bool":
		return strings.ToLower(y.Value)
	case tag != "!!str" && json.Valid([]byte(y.Value)):
		return y.Value
	}
	return jsonString(y.Value)
}

func jsonString(text string) string {
	encoded, _ := json.Marshal(text) // a string always can be
	return string(encoded)
}
