package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// EmitEdge is given the ids of an edge, which last until it returns, and its weight of 1 or more.
type EmitEdge = func(from, to []byte, weight uint16) error

// ReadEdges calls emit for each edge of the locations, repeats and self-loops included.
//
// An edge list need not have a header, and "a,b" may be either. A first row is an edge if
// one of its ids is a document's, or turns up again in a later row. It is held back until
// that is known, and so may come out of order.
//
// isDocument is asked about few ids: those of a first row, and those that look
// miswritten.
func ReadEdges(ctx context.Context, locations []string, o Options, isDocument func(id string) (bool, error), emit EmitEdge) error {
	if n := len(o.EdgeColumns); n != 0 && (n != 2 || o.EdgeColumns[0] == o.EdgeColumns[1]) {
		return fmt.Errorf("an edge needs two different columns, not %s", rowfmt.QuoteAll(o.EdgeColumns))
	}
	if o.Kind != Blocks {
		o.Kind = Edges
	} else if len(o.EdgeColumns) == 0 {
		o.EdgeColumns = []string{"from", "to"}
	}
	if o.EdgeWeight != "" && slices.Contains(o.EdgeColumns, o.EdgeWeight) {
		return weightIsEnd(o.EdgeWeight)
	}
	var columns weightColumns
	err := o.eachInput(ctx, locations, func(in *input) error {
		e := edgeReader{Options: o, in: in, isDocument: isDocument, emit: emit, columns: &columns, at: firstTwo, weight: 1}
		e.setNames(o.EdgeColumns, o.weightColumn(in))
		if o.Reject != nil {
			e.Reject = func(fault *rowfmt.Error) error { return e.setAside(fault, o.Reject) }
		}
		return e.read(ctx)
	})
	if err != nil {
		return err
	}
	return columns.check(&o)
}

func weightIsEnd(column string) error {
	return fmt.Errorf("%s cannot be both the option EdgeWeight and one of the option EdgeColumns", rowfmt.Quote(column))
}

// edgeReader reads one input of edges or blocks.
type edgeReader struct {
	Options
	in         *input
	isDocument func(id string) (bool, error)
	emit       EmitEdge
	columns    *weightColumns
	// names are the columns of an edge's ends; none means the first two.
	names []string
	// weightName is the column of its weight, if it has one. hasWeights is set once a row has had that.
	weightName string
	hasWeights bool
	paths      *rowfmt.Paths
	// at is where the same columns are in a row without names.
	at positions
	// ends and weight are those of the current row, and rows counts those that fit.
	ends   [2][]byte
	weight uint16
	rows   int
	// atStart is set until the row that may be a header has been read.
	atStart bool
	// heldBack is the first row, for as long as it may be a header.
	heldBack [][]byte
	// floats counts the ids met that end in .0.
	floats int
	// metNull is set once an id has been NULL.
	metNull bool
}

func (e *edgeReader) setNames(ends []string, weight string) {
	e.names = ends
	e.weightName = weight
	e.paths = rowfmt.NewPaths(append(slices.Clip(ends), weight))
}

// setAside passes a fault on to reject, unless the row may be a block. Leaving out a block
// would show someone to a person whom they have blocked.
func (e *edgeReader) setAside(fault *rowfmt.Error, reject func(*rowfmt.Error) error) error {
	if e.Kind == Blocks && !errors.Is(fault, rowfmt.ErrNoID) && !errors.Is(fault, rowfmt.ErrLongID) {
		return fmt.Errorf("%w; the row may be a block, so it cannot be set aside", fault)
	}
	if fault.Layout.Ends == nil {
		fault.Layout.Ends = e.names
	}
	fault.Layout.Weight = cmp.Or(fault.Layout.Weight, e.weightName)
	return reject(fault)
}

func (e *edgeReader) read(ctx context.Context) (err error) {
	var list *rowfmt.EdgeList
	if table, ok := e.in.rows.(*rowfmt.Table); ok {
		if list, err = e.startTable(table); err != nil {
			return err
		}
	}
	byPosition := list != nil || e.in.IsHeader
	// The cell of a weight has already told whether the first row is a header. And a header
	// that is taken for a block harms nobody, unlike a block that is taken for a header.
	e.atStart = byPosition && e.at.weight == noWeight && e.Kind != Blocks
	pick := e.pickByName
	if _, isCorrected := e.in.rows.(*rowfmt.Corrected); isCorrected {
		pick = e.pickAsBefore
	} else if byPosition {
		pick = e.pickByPosition
	}
	if err := e.eachRow(ctx, e.in, pick, e.use); err != nil {
		return err
	}
	e.noteWeights()
	if e.heldBack != nil {
		header := [2]string{string(e.heldBack[0]), string(e.heldBack[1])}
		e.notice("%s: took the first row (%s) as a header", e.in.Name, rowfmt.QuoteAll(header[:]))
		if e.Origin != nil && !slices.Contains(e.Origin.Headers, header) {
			e.Origin.Headers = append(e.Origin.Headers, header)
		}
	}
	if list != nil && list.DoubtfulComments {
		e.notice("%s: took the lines that start with # as comments, unless with a document's id", e.in.Name)
	}
	return nil
}

// use emits the edge in e.ends, and before it the first row if this one shares an id with it.
func (e *edgeReader) use(r *rowfmt.Row) error {
	e.rows++
	e.noticeUnusedWeight(r)
	if err := e.trimEnds(); err != nil {
		return err
	}
	if err := e.noticeFloats(); err != nil {
		return err
	}
	if err := e.noticeNull(); err != nil {
		return err
	}
	if e.atStart {
		return e.useFirst()
	}
	from, to := e.ends[0], e.ends[1]
	if slices.ContainsFunc(e.heldBack, func(id []byte) bool { return bytes.Equal(id, from) || bytes.Equal(id, to) }) {
		if err := e.emit(e.heldBack[0], e.heldBack[1], 1); err != nil {
			return err
		}
		e.heldBack = nil
	}
	return e.emit(from, to, e.weight)
}

// useFirst emits the first row if it names a document, and otherwise holds it back.
func (e *edgeReader) useFirst() error {
	e.atStart = false
	for _, id := range e.ends {
		if known, err := e.isDocument(string(id)); err != nil {
			return err
		} else if known {
			return e.emit(e.ends[0], e.ends[1], e.weight)
		}
	}
	e.heldBack = [][]byte{bytes.Clone(e.ends[0]), bytes.Clone(e.ends[1])}
	return nil
}

// trimEnds drops the space around an id, unless a document's id has it too.
// It would otherwise make a second node that looks just like the first.
func (e *edgeReader) trimEnds() error {
	for end, id := range &e.ends {
		bare := bytes.TrimSpace(id)
		if len(bare) == len(id) {
			continue
		}
		if known, err := e.isDocument(string(id)); err != nil {
			return err
		} else if !known {
			e.ends[end] = bare
		}
	}
	return nil
}

// noticeFloats warns of ids such as 7.0, which is how pandas writes a column of
// whole numbers that has had a gap. It looks up only a file's first few.
func (e *edgeReader) noticeFloats() error {
	const mostLookups = 100
	for _, id := range &e.ends {
		whole, float := bytes.CutSuffix(id, []byte(".0"))
		if !float || e.floats >= mostLookups {
			continue
		}
		e.floats++
		asWritten, err := e.isDocument(string(id))
		asWhole, wholeErr := e.isDocument(string(whole))
		if err := errors.Join(err, wholeErr); err != nil {
			return err
		}
		if asWhole && !asWritten {
			e.floats = mostLookups
			e.notice("warning: %s: ids are compared as text, so %s is not the document %s", e.in.Name, rowfmt.Quote(string(id)), rowfmt.Quote(string(whole)))
		}
	}
	return nil
}

// noticeNull warns of what mysql writes for a missing value. As an id it makes
// everyone who lacks a friend a friend of the same node.
func (e *edgeReader) noticeNull() error {
	const null = "NULL"
	if e.metNull || string(e.ends[0]) != null && string(e.ends[1]) != null {
		return nil
	}
	e.metNull = true
	known, err := e.isDocument(null)
	if err == nil && !known {
		e.notice("warning: %s: took %s as an id, which no document has; if it means no value, leave those rows out", e.in.Name, null)
	}
	return err
}

var errOneColumn = errors.New("an edge needs two columns, but the row has one")

// checkEnd returns why a cell of a row cannot be one of an edge's ids.
func checkEnd(c *rowfmt.Cell, r *rowfmt.Row) error {
	return cmp.Or(c.CheckID(), r.Layout.CheckSheetValue(c.Text, false))
}

// pickByName sets e.ends from the cells called e.names, and e.weight.
func (e *edgeReader) pickByName(r *rowfmt.Row) *rowfmt.Error {
	if fault := e.paths.Expand(r); fault != nil {
		return fault
	}
	// Objects may order their members freely, so the first one fixes the names.
	if len(e.names) == 0 {
		cells := e.besideWeight(r)
		if len(cells) < 2 {
			return &rowfmt.Error{Cause: errOneColumn}
		}
		if len(cells) > 2 && string(cells[0].Name) == "_id" {
			cells = cells[1:] // that is MongoDB's id of the edge itself
		}
		e.names = []string{string(cells[0].Name), string(cells[1].Name)}
		if e.in.Origin == nil {
			e.notice("%s: took %s as the ends of an edge", e.in.Name, rowfmt.QuoteAll(e.names))
		}
	}
	for end, name := range e.names {
		e.ends[end] = nil
		for i := range r.Cells {
			c := &r.Cells[i]
			if string(c.Name) != name {
				continue
			}
			if e.ends[end] != nil {
				return c.Fault(name, rowfmt.ErrRepeated)
			}
			if err := checkEnd(c, r); err != nil {
				return c.Fault(name, err)
			}
			e.ends[end] = c.Text
		}
		if e.ends[end] == nil {
			return r.LacksID(name)
		}
	}
	return e.pickWeight(r)
}

// pickAsBefore reads a corrected row as its own file was read.
func (e *edgeReader) pickAsBefore(r *rowfmt.Row) *rowfmt.Error {
	ends := r.Layout.Ends
	if len(ends) != len(e.ends) {
		ends = nil
	}
	e.setNames(ends, cmp.Or(r.Layout.Weight, e.EdgeWeight))
	hasNoHeader := r.IsTabular() && r.Layout.Columns == nil
	if !hasNoHeader && (ends != nil || e.weightName != "") {
		return e.pickByName(r)
	}
	var ok bool
	if e.at, ok = parsePositions(ends, r.Layout.Weight); !ok {
		e.at = firstTwo
	}
	return e.pickByPosition(r)
}

// startTable works out where a table has its edges. It returns nil if its header says so.
func (e *edgeReader) startTable(table *rowfmt.Table) (*rowfmt.EdgeList, error) {
	if at, ok := parsePositions(e.names, e.weightName); ok {
		isDocument := e.isDocument
		if e.Kind == Blocks { // so that no block is taken for a title or a comment
			isDocument = func(string) (bool, error) { return true, nil }
		}
		list, err := table.AsEdgeList(isDocument, slices.Contains(at.ends[:], 0))
		if err != nil {
			return nil, err
		}
		switch areNames, err := e.numbersAreNames(list.First); {
		case err != nil:
			return nil, err
		case !areNames:
			e.at = at
			e.in.rows = list
			return list, e.skipWeightHeader(list)
		}
	}
	err := e.findColumns(table)
	e.in.mayBeEmpty = err == nil
	return nil, err
}

// findColumns reads a header, and respells e.names and e.weightName as it has them.
func (e *edgeReader) findColumns(table *rowfmt.Table) error {
	wanted := e.givenColumns()
	// A number would also be found in the rows of data.
	if names := slices.DeleteFunc(slices.Clone(wanted), isPosition); len(names) > 0 {
		wanted = names
	}
	if err := table.ReadEdgeHeader(wanted); err != nil {
		return err
	}
	e.namePositions(table.Columns())
	if e.weightName != "" {
		if err := e.findWeight(table); err != nil {
			return err
		}
	}
	advice := "without the option EdgeColumns the first two hold the ids"
	if e.Kind == Blocks {
		advice = "blocks need the header from,to, or else the option BlockColumns"
	}
	from, err := table.RequireColumn(e.names[0], advice)
	if err != nil {
		return err
	}
	to, err := table.RequireColumn(e.names[1], advice)
	e.names = []string{from, to}
	if err == nil && from == to {
		return fmt.Errorf("%s: an edge needs two different columns, but both are %s", e.in.Name, rowfmt.Quote(from))
	}
	if err == nil && slices.Contains(e.names, e.weightName) {
		return weightIsEnd(e.weightName)
	}
	return err
}
