package cdc

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
)

// Part is a part of a source.
type Part uint8

// The parts.
const (
	Documents Part = iota
	Edges
	Blocks
)

// Plan is a source as it is followed into one index.
type Plan struct {
	sourcefile.Source
	// Index is the index's name, and ID the column of a document's id.
	Index, ID string
	// Directed is set if the rows (a, b) and (b, a) are two edges.
	Directed bool
	// Watches are what the log must report. A table may have several.
	Watches []Watch
	// Notice is told of what the user should know, such as a slot that was made.
	Notice func(string)

	protocol string
	// fields are the columns, or paths into them, that the schema reads. guarded are those
	// of them that decide who is shown.
	fields, guarded []string
}

// Watch names some columns that the log must give for each changed row of a table.
type Watch struct {
	Table string
	Part  Part
	// Columns are the two ends of an edge or a block, or the parameters of Query, or else the
	// one that holds a document's id. In MongoDB they are dotted paths. The ends of positional
	// edges are missing until ResolveSQL has found them.
	Columns []string
	// Query, unless it is empty, gives the ids of the documents that a row touches.
	Query string
}

// NewPlan returns the plan for following a source into an index with a schema.
func NewPlan(protocol string, source sourcefile.Source, s *schema.Schema, notice func(string)) Plan {
	p := Plan{Source: source, Index: s.Name, ID: s.ID, Directed: s.Graph.Directed, Notice: notice, protocol: protocol}
	ruled := query.RuleFields(s)
	for i, field := range s.Fields {
		p.fields = append(p.fields, field.Columns()...)
		if slices.Contains(ruled, i) || s.Retention != nil && s.Retention.Field == field.Name {
			p.guarded = append(p.guarded, field.Columns()...)
		}
	}
	p.listWatches()
	return p
}

func (p *Plan) listWatches() {
	p.Watches = nil
	if p.Docs.Table != "" {
		p.Watches = append(p.Watches, Watch{Table: p.Docs.Table, Columns: []string{p.ID}})
	}
	for _, w := range p.Docs.Watch {
		columns := []string{w.Column}
		if w.Query != "" {
			columns = parameterNames(p.protocol, w.Query)
		}
		p.Watches = append(p.Watches, Watch{Table: w.Table, Columns: columns, Query: w.Query})
	}
	for _, part := range []Part{Edges, Blocks} {
		if pairs := p.Pairs(part); pairs.Given() {
			p.Watches = append(p.Watches, Watch{Table: pairs.Table, Part: part, Columns: pairs.Columns})
		}
	}
}

// Pairs returns the source's Edges or Blocks.
func (p *Plan) Pairs(part Part) sourcefile.Pairs {
	if part == Blocks {
		return p.Blocks
	}
	return p.Edges
}

// Reads reports whether a column of a watch's table may have a bearing on the index. A change to
// its definition then calls for a snapshot. It goes by names, and so errs towards true.
func (p *Plan) Reads(w Watch, column string) bool {
	if slices.Contains(w.Columns, column) {
		return true
	}
	if w.Part != Documents {
		pairs := p.Pairs(w.Part)
		return column == pairs.Weight || Mentions(pairs.Where, column)
	}
	// The schema may read a column that the query selects with a *, or inside a whole row as JSON.
	isField := slices.ContainsFunc(p.fields, func(path string) bool {
		return FindColumn([]string{column}, path) >= 0 || p.Docs.Query != "" && Mentions(path, column)
	})
	return isField || Mentions(p.Docs.Query, column)
}

// Mentions reports whether some SQL has a name as a whole word.
func Mentions(sql, name string) bool {
	const boundary = `[^\pL\pN_]`
	return regexp.MustCompile(`(?i)` + boundary + regexp.QuoteMeta(name) + boundary).MatchString(" " + sql + " ")
}

// FindColumn returns the index of the column that a schema's path names or leads into,
// or -1. As in a build, another spelling counts where the exact one is absent.
func FindColumn(names []string, path string) int {
	if i := slices.Index(names, path); i >= 0 {
		return i
	}
	if i := slices.IndexFunc(names, func(name string) bool { return isInside(path, name) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(name string) bool { return schema.LooseName(name) == schema.LooseName(path) })
}

// isInside reports whether a dotted path leads into a column.
func isInside(path, column string) bool { return strings.HasPrefix(path, column+".") }

// Queries returns the queries that read all of a source, or "" for a part that is left out.
func Queries(protocol string, s sourcefile.Source) (docs, edges, blocks string) {
	return docsQuery(protocol, s.Docs), pairsQuery(protocol, s.Edges), pairsQuery(protocol, s.Blocks)
}

func docsQuery(protocol string, d sourcefile.Docs) string {
	switch {
	case d.Table == "":
		return d.Query
	case protocol == database.MongoDB:
		return d.Table
	}
	return "SELECT * FROM " + QuoteTable(protocol, d.Table)
}

func pairsQuery(protocol string, p sourcefile.Pairs) string {
	if !p.Given() || protocol == database.MongoDB {
		return strings.TrimSpace(p.Table + " " + p.Where)
	}
	selected := "*"
	if !p.IsPositional() {
		selected = quote(protocol, p.Columns[0]) + ", " + quote(protocol, p.Columns[1])
		if p.Weight != "" {
			selected += ", " + quote(protocol, p.Weight)
		}
	}
	sql := "SELECT " + selected + " FROM " + QuoteTable(protocol, p.Table)
	if p.Where != "" {
		// The line break ends a comment at the end of the condition.
		sql += " WHERE (" + p.Where + "\n)"
	}
	return sql
}

func quote(protocol, name string) string {
	mark := `"`
	if protocol == database.MySQL {
		mark = "`"
	}
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

// QuoteTable quotes the name of a table, and that of its schema if it begins with one.
func QuoteTable(protocol, name string) string {
	if schema, rest, ok := strings.Cut(name, "."); ok {
		return quote(protocol, schema) + "." + quote(protocol, rest)
	}
	return quote(protocol, name)
}
