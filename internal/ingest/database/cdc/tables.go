package cdc

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// Tables names the tables or collections to follow. Any may be left out, and
// one may be named twice. In SQL a name may start with its schema and a dot.
type Tables struct {
	Docs string
	// ID is the column of Docs that identifies a document.
	ID string
	// Columns are the others that the schema reads. If the log cannot report one
	// of them, following is refused.
	Columns []string
	// Guarded are those of Columns that decide who is shown. Following stops if one is
	// missing, or has been changed in a way that the log does not report.
	Guarded []string

	Edges string
	// EdgeColumns are an edge's ends. In SQL they default to the first two.
	EdgeColumns []string
	// EdgeWeight is the column of an edge's weight, if it has one. It is not one of the first two.
	EdgeWeight string
	// Directed is set if the rows (a, b) and (b, a) are two edges.
	Directed bool

	Blocks string
	// BlockColumns are who blocks, and whom. They default to from and to.
	BlockColumns []string

	// Notice is told what the log will leave out. It may be nil.
	Notice func(string)
}

// WithSchema returns t with the columns that a schema reads, and its kind of graph.
func (t Tables) WithSchema(s *schema.Schema) Tables {
	t.ID = s.ID
	t.Directed = s.Graph.Directed
	t.Columns = nil
	t.Guarded = nil
	ruled := query.RuleFields(s)
	for i, field := range s.Fields {
		t.Columns = append(t.Columns, field.Columns()...)
		if slices.Contains(ruled, i) || s.Retention != nil && s.Retention.Field == field.Name {
			t.Guarded = append(t.Guarded, field.Columns()...)
		}
	}
	return t
}

// Table is one use of a table. One that holds both edges and blocks is listed twice.
type Table struct {
	Name string
	// Add and remove are the changes for a row that appears, and one that goes.
	Add, remove shardfmt.Op
	// Keys are the id's column, or the columns of the two ends. None means the first two.
	Keys []string
	// Weight is the column of an edge's weight, if it has one.
	Weight string
	// paths are the columns, or paths into them, that the schema reads. guarded are those
	// of them that decide who is shown.
	paths, guarded []string
}

// FindColumn returns the index of the column that a schema's path names or leads into,
// or -1. As in a build, another spelling counts where the exact one is absent.
func FindColumn(names []string, path string) int {
	if i := slices.Index(names, path); i >= 0 {
		return i
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(path, name+".") }); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(name string) bool { return schema.LooseName(name) == schema.LooseName(path) })
}

func anyLeadsTo(paths []string, column string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return FindColumn([]string{column}, path) >= 0 })
}

// Reads reports whether a column has the weights, or the schema reads it or something inside it.
func (t Table) Reads(column string) bool { return column == t.Weight || anyLeadsTo(t.paths, column) }

// Guards reports whether a column is a key by name, or decides who is shown.
func (t Table) Guards(column string) bool {
	return anyLeadsTo(t.Keys, column) || anyLeadsTo(t.guarded, column)
}

// IsPositional reports whether the keys are whichever columns come first.
func (t Table) IsPositional() bool { return len(t.Keys) == 0 }

// HoldsDocuments reports whether the rows are documents, and not edges or blocks.
func (t Table) HoldsDocuments() bool { return t.Add == shardfmt.Put }

func (t Tables) blockColumns() []string {
	if len(t.BlockColumns) == 0 {
		return []string{"from", "to"}
	}
	return t.BlockColumns
}

// List returns the tables that are named, and checks their columns.
func (t Tables) List() (all []Table, err error) {
	for _, one := range []Table{
		{t.Docs, shardfmt.Put, shardfmt.Delete, []string{t.ID}, "", t.Columns, t.Guarded},
		{t.Edges, shardfmt.Link, shardfmt.Unlink, t.EdgeColumns, t.EdgeWeight, nil, nil},
		{t.Blocks, shardfmt.Block, shardfmt.Unblock, t.blockColumns(), "", nil, nil},
	} {
		if one.Name == "" {
			continue
		}
		hasTwoEnds := len(one.Keys) == 2 && one.Keys[0] != one.Keys[1]
		if !one.HoldsDocuments() && !one.IsPositional() && !hasTwoEnds {
			return nil, fmt.Errorf("%s needs two different columns for its ends, not %q", one.Name, one.Keys)
		}
		if one.Weight != "" && slices.Contains(one.Keys, one.Weight) {
			return nil, fmt.Errorf("%q cannot be both the weight and an end of the edges in %s", one.Weight, one.Name)
		}
		all = append(all, one)
	}
	if len(all) == 0 {
		return nil, errors.New("name a table or collection to follow, with the option Tables.Docs, the option Tables.Edges or the option Tables.Blocks")
	}
	return all, nil
}

// QuoteTable quotes the name of a table, and that of its schema if it begins with one.
func QuoteTable(name string, quote func(string) string) string {
	if schema, rest, ok := strings.Cut(name, "."); ok {
		return quote(schema) + "." + quote(rest)
	}
	return quote(name)
}

// Queries returns the SQL that reads each table whole, or "" for one that is left out.
func (t Tables) Queries(quote func(string) string) (docs, edges, blocks string) {
	selectFrom := func(name string, ends []string, weight string) string {
		if name == "" {
			return ""
		}
		columns := "*"
		if len(ends) == 2 {
			columns = quote(ends[0]) + ", " + quote(ends[1])
			if weight != "" {
				columns += ", " + quote(weight)
			}
		}
		return "SELECT " + columns + " FROM " + QuoteTable(name, quote)
	}
	return selectFrom(t.Docs, nil, ""), selectFrom(t.Edges, t.EdgeColumns, t.EdgeWeight), selectFrom(t.Blocks, t.blockColumns(), "")
}
