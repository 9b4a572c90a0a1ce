package cdc

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/shardfmt"
)

// In an undirected graph the rows (a, b) and (b, a) are one edge, which has the heavier of
// their weights. A logged row thus says only half of what its edge has become. The other half
// is the opposite row, which is looked up in the table.
//
// The table may be ahead of the log. That does no harm, since the later change is yet to be
// read. It may also be behind: a server logs a transaction a moment before queries see it, so
// of two rows that were deleted together each could find the other. What the log has lately
// said of a row therefore counts before the table.

const (
	rowsPerLookup = 200
	// rememberedRows is the least number of logged rows that are kept in memory. Reading as
	// many takes far longer than a transaction needs to become visible.
	rememberedRows = 100_000
)

// Ends are the ids in a row of edges, as text.
type Ends [2]string

func (e Ends) opposite() Ends { return Ends{e[1], e[0]} }

// FoundEdge is a row of edges as a query gives it.
type FoundEdge struct {
	Ends Ends
	// Weight is text, and empty for NULL.
	Weight string
}

// JoinOpposites returns a log in which each link and unlink states what both rows of its
// edge come to. t is the table of edges.
func JoinOpposites(log Log, t Table) changelog.Log { return &joinedLog{Log: log, table: t} }

type joinedLog struct {
	Log
	table  Table
	parser rowfmt.JSONParser
	row    rowfmt.Row
	// recent becomes older once it is full.
	recent, older history
	// lines counts those that have been read.
	lines int
}

// history is what a stretch of the log has said.
type history struct {
	rows map[Ends]loggedRow
	// deletedAt has the line of each document's delete, whose rows of edges may have gone unlogged.
	deletedAt map[string]int
}

type loggedRow struct {
	// weight is 0 for a row that is gone, or that does not fit.
	weight uint16
	line   int
}

// loggedChange is a line that bears on edges. The zero value is any other.
type loggedChange struct {
	op shardfmt.Op
	// ends has the id of a delete in its first place.
	ends   Ends
	weight uint16
	// misfit is set for a link with a weight that does not fit. It is left to become a dead letter.
	misfit bool
}

func (l *joinedLog) Next(ctx context.Context) (changelog.Entry, error) {
	entry, err := l.Log.Next(ctx)
	if err != nil {
		return entry, err
	}
	if l.recent.rows == nil || len(l.recent.rows)+len(l.recent.deletedAt) >= rememberedRows {
		l.older = l.recent
		l.recent = history{map[Ends]loggedRow{}, map[string]int{}}
	}
	changes := make([]loggedChange, len(entry.Lines))
	for i, line := range entry.Lines {
		changes[i] = l.parse(line)
	}
	inTable, err := l.lookUpOpposites(ctx, changes)
	if err != nil {
		return changelog.Entry{}, fmt.Errorf("reading rows of %s: %w", l.table.Name, err)
	}
	for i, c := range changes {
		l.lines++
		switch c.op {
		case shardfmt.Delete:
			l.recent.deletedAt[c.ends[0]] = l.lines
		case shardfmt.Link, shardfmt.Unlink:
			l.recent.rows[c.ends] = loggedRow{c.weight, l.lines}
			opposite, isLogged := l.loggedWeight(c.ends.opposite())
			if !isLogged {
				opposite = inTable[c.ends.opposite()]
			}
			if opposite > c.weight && !c.misfit {
				entry.Lines[i] = linkLine(c.ends, opposite)
			}
		}
	}
	return entry, nil
}

// parse reads back a line that a Transaction has written.
func (l *joinedLog) parse(line []byte) (c loggedChange) {
	for _, op := range []shardfmt.Op{shardfmt.Link, shardfmt.Unlink, shardfmt.Delete} {
		if bytes.HasPrefix(line, lineStart(op)) {
			c.op = op
		}
	}
	if c.op == 0 {
		return c
	}
	l.parser.Parse(&l.row, 0, line)
	if l.row.Fault != nil {
		return loggedChange{}
	}
	operands := l.row.Cells[1:]
	for i := range min(len(operands), len(c.ends)) {
		if operands[i].CheckID() != nil {
			return loggedChange{}
		}
		c.ends[i] = string(operands[i].Text)
	}
	if c.op == shardfmt.Link {
		var err error
		c.weight, err = operands[len(c.ends)].Weight(nil)
		c.misfit = err != nil
	}
	return c
}

// loggedWeight returns the weight that the log has lately given a row, if it has.
func (l *joinedLog) loggedWeight(ends Ends) (weight uint16, isLogged bool) {
	row, isLogged := l.recent.rows[ends]
	if !isLogged {
		row, isLogged = l.older.rows[ends]
	}
	for _, id := range ends {
		if max(l.recent.deletedAt[id], l.older.deletedAt[id]) > row.line {
			return 0, isLogged
		}
	}
	return row.weight, isLogged
}

// lookUpOpposites returns the weights that the table has for the opposite rows of some
// changes, except those that the log has lately told of.
func (l *joinedLog) lookUpOpposites(ctx context.Context, changes []loggedChange) (map[Ends]uint16, error) {
	var wanted []Ends
	for _, c := range changes {
		if c.op != shardfmt.Link && c.op != shardfmt.Unlink {
			continue
		}
		if _, isLogged := l.loggedWeight(c.ends.opposite()); !isLogged {
			wanted = append(wanted, c.ends.opposite())
		}
	}
	weights := map[Ends]uint16{}
	for some := range slices.Chunk(wanted, rowsPerLookup) {
		found, err := l.FindEdges(ctx, l.table, some)
		if err != nil {
			return nil, err
		}
		for _, row := range found {
			cell := rowfmt.Cell{Text: []byte(row.Weight)}
			weight, _ := cell.Weight(nil) // A row that does not fit gives 0, as a snapshot leaves it out.
			weights[row.Ends] = max(weights[row.Ends], weight)
		}
	}
	return weights, nil
}

func linkLine(ends Ends, weight uint16) []byte {
	row := Row{Weight: fmt.Append(nil, weight)}
	for i, id := range ends {
		row.Key[i] = rowjson.AppendString(nil, []byte(id))
	}
	return lineOf(shardfmt.Link, &row)
}

// EdgesQuery returns the SQL that finds some rows of edges, given expressions for their two
// ends and their weight. equals returns the condition that one of the ends is an id.
func EdgesQuery(table string, selected [3]string, wanted []Ends, equals func(end int, id string) string) string {
	conditions := make([]string, len(wanted))
	for i, ends := range wanted {
		conditions[i] = "(" + equals(0, ends[0]) + " AND " + equals(1, ends[1]) + ")"
	}
	return "SELECT " + strings.Join(selected[:], ", ") + " FROM " + table + " WHERE " + strings.Join(conditions, " OR ")
}

// FoundEdges takes the result of an EdgesQuery.
func FoundEdges(rows [][]string) (found []FoundEdge) {
	for _, row := range rows {
		found = append(found, FoundEdge{Ends{row[0], row[1]}, row[2]})
	}
	return found
}
