package source

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// ErrNoWeights is the error of a read of edges in which no row had the column Options.EdgeWeight.
// JSON may leave out the keys that have no value, so that is known only once all has been read.
var ErrNoWeights = errors.New("no row has the column")

// weightColumns is what one read has found out about the columns of weights in its inputs.
type weightColumns struct {
	// found is set once an input has had Options.EdgeWeight, and lacking names those that have not.
	found   bool
	lacking []string
	// noticed is set once a column has been named as unused.
	noticed bool
}

// check fails if no input had the column, and otherwise names those that did not.
func (w *weightColumns) check(o *Options) error {
	if len(w.lacking) > 0 && !w.found {
		return fmt.Errorf("%s: %w %s, which the option EdgeWeight names", w.lacking[0], ErrNoWeights, rowfmt.Quote(o.EdgeWeight))
	}
	for _, name := range w.lacking {
		o.notice("%s: no row has %s, so its edges weigh 1", name, rowfmt.Quote(o.EdgeWeight))
	}
	return nil
}

// weightColumn returns the column that has an input's weights, or "". An export that has
// read its edges as edges knows for itself where it has put them.
func (o *Options) weightColumn(in *input) string {
	if in.Origin != nil && (in.Origin.Weight != "" || in.Origin.Index != nil) {
		return in.Origin.Weight
	}
	return o.EdgeWeight
}

// findWeight respells e.weightName as a table's header has it. Unless the ends have names,
// it gives them those of the first two other columns.
func (e *edgeReader) findWeight(table *rowfmt.Table) (err error) {
	const advice = "the option EdgeWeight takes a name from the header or, in a file without one, a position such as 3"
	if e.weightName, err = table.RequireColumn(e.weightName, advice); err != nil || len(e.names) > 0 {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(table.Columns()), func(name string) bool { return name == e.weightName })
	if len(others) < 2 {
		return fmt.Errorf("%s: an edge needs two columns beside its weight, but the header has only %s", e.in.Name, rowfmt.QuoteAll(table.Columns()))
	}
	e.names = others[:2]
	if slices.Contains(e.names, "") {
		return fmt.Errorf("%s: one of the first two columns has no name; say which two hold the ids with the option EdgeColumns", e.in.Name)
	}
	return nil
}

// besideWeight returns the cells of a row that may be the ends of its edge.
func (e *edgeReader) besideWeight(r *rowfmt.Row) []rowfmt.Cell {
	if e.weightName == "" {
		return r.Cells
	}
	return slices.DeleteFunc(slices.Clone(r.Cells), func(c rowfmt.Cell) bool { return string(c.Name) == e.weightName })
}

// pickWeight sets e.weight from the cell called e.weightName.
func (e *edgeReader) pickWeight(r *rowfmt.Row) *rowfmt.Error {
	e.weight = 1
	if e.weightName == "" {
		return nil
	}
	found := false
	for i := range r.Cells {
		c := &r.Cells[i]
		if string(c.Name) != e.weightName {
			continue
		}
		if found {
			return c.Fault(e.weightName, rowfmt.ErrRepeated)
		}
		found = true
		e.hasWeights = true
		var err error
		if e.weight, err = c.Weight(r.Layout); err != nil {
			return c.Fault(e.weightName, err)
		}
	}
	return nil
}

// noteWeights records whether the input, now read, had the column that was asked for.
func (e *edgeReader) noteWeights() {
	switch {
	case e.EdgeWeight == "" || e.rows == 0:
	case e.hasWeights || e.weightName == "":
		e.columns.found = true
	default:
		e.columns.lacking = append(e.columns.lacking, e.in.Name)
	}
}

// noticeUnusedWeight names a column that looks like one of weights, in a read without them.
func (e *edgeReader) noticeUnusedWeight(r *rowfmt.Row) {
	const rowsLookedAt = 100
	if e.rows > rowsLookedAt || e.weightName != "" || e.Kind == Blocks || e.columns.noticed {
		return
	}
	for i, c := range r.Cells {
		name := string(c.Name)
		// The cells of an edge list have no names, but its first row may be a header.
		if c.Name == nil && e.atStart && i >= len(e.ends) {
			name = string(bytes.TrimSpace(c.Text))
		}
		loose := schema.LooseName(name)
		if !slices.Contains(e.names, name) && (strings.Contains(loose, "weight") || strings.Contains(loose, "strength")) {
			e.columns.noticed = true
			e.notice("%s: the column %s is not used; if it has the edges' weights, name it with the option EdgeWeight", e.in.Name, rowfmt.Quote(name))
			return
		}
	}
}
