// Package sourcefile reads a source file, which says where in one database an index's
// documents, edges and blocks are, and which documents a changed row touches.
package sourcefile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// Source is the contents of a source file. A part that is left out is zero. In SQL the name
// of a table may start with its schema and a dot, and is taken as if quoted.
type Source struct {
	Docs          Docs
	Edges, Blocks Pairs
	// WholeTables is set if the source comes from Tables, and not from a file.
	WholeTables bool
}

// Docs says where the documents are: in a whole table, or in the result of a query.
type Docs struct {
	Table string
	// Query is a SELECT or, for MongoDB, a collection and then a filter or a pipeline.
	Query string
	// Watch covers every table that Query reads. A table may have several entries.
	Watch []Watch
}

// Watch says which documents a changed row of a table touches: the one whose id is in
// Column, or else those whose ids Query gives. That query names the row's columns as :name.
type Watch struct {
	Table, Column, Query string
}

// Pairs says where the edges or the blocks are.
type Pairs struct {
	Table string
	// Columns hold the two ends. Only Tables leaves them out, for the first two of an SQL table.
	Columns []string
	// Where is an SQL condition or a MongoDB filter on the table's rows. It may be empty.
	Where string
	// Weight is the column of an edge's weight. It may be empty.
	Weight string
}

// Given reports whether the source has documents.
func (d Docs) Given() bool { return d.Table != "" || d.Query != "" }

// Given reports whether the source has such pairs.
func (p Pairs) Given() bool { return p.Table != "" }

// IsPositional reports whether the ends are whichever columns come first.
func (p Pairs) IsPositional() bool { return p.Given() && len(p.Columns) == 0 }

func (p Pairs) check() error {
	switch {
	case !p.Given() || p.IsPositional():
		return nil
	case len(p.Columns) != 2 || p.Columns[0] == p.Columns[1]:
		return fmt.Errorf("%s needs two different columns for its ends, not %q", p.Table, p.Columns)
	case slices.Contains(p.Columns, p.Weight):
		return fmt.Errorf("%q cannot be both the weight and an end of the edges in %s", p.Weight, p.Table)
	}
	return nil
}

// Digest differs between any two sources that could give or follow different rows. Comments in
// the file and the order of its keys do not change it.
func (s Source) Digest() string {
	s.Docs.Watch = slices.SortedFunc(slices.Values(s.Docs.Watch), func(a, b Watch) int {
		return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
	})
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintf("%q %q %q", s.Docs, s.Edges, s.Blocks)))
}

// Tables is the simplest source, which needs no file: each part is a whole table or collection.
type Tables struct {
	Docs, Edges, Blocks string
	// EdgeColumns default in SQL to the first two, and BlockColumns to from and to.
	EdgeColumns, BlockColumns []string
	EdgeWeight                string
}

var defaultBlockColumns = []string{"from", "to"}

// Source returns the source that reads the tables.
func (t Tables) Source() (Source, error) {
	if t.Docs == "" && t.Edges == "" && t.Blocks == "" {
		return Source{}, errors.New("name a table or collection to follow, with the option Tables.Docs, the option Tables.Edges or the option Tables.Blocks")
	}
	s := Source{Docs: Docs{Table: t.Docs}, WholeTables: true}
	if t.Edges != "" {
		s.Edges = Pairs{Table: t.Edges, Columns: t.EdgeColumns, Weight: t.EdgeWeight}
	}
	if t.Blocks != "" {
		s.Blocks = Pairs{Table: t.Blocks, Columns: t.BlockColumns}
		if len(t.BlockColumns) == 0 {
			s.Blocks.Columns = defaultBlockColumns
		}
	}
	return s, errors.Join(s.Edges.check(), s.Blocks.check())
}
