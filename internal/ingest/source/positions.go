package source

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// positions say which cells of a row hold an edge. They count from 0, and users from 1.
type positions struct {
	ends [2]int
	// weight is noWeight in a list without one.
	weight int
}

const noWeight = -1

var firstTwo = positions{ends: [2]int{0, 1}, weight: noWeight}

// position returns the cell that a column such as "3" stands for, or -1 for a name.
func position(column string) int {
	if n, err := strconv.Atoi(column); err == nil && n > 0 && strconv.Itoa(n) == column {
		return n - 1
	}
	return -1
}

func isPosition(column string) bool { return position(column) >= 0 }

// parsePositions reports false if any of the columns is given by name. Ends that are not
// given are the first two cells beside the weight.
func parsePositions(ends []string, weight string) (at positions, ok bool) {
	at = firstTwo
	if weight != "" {
		if at.weight = position(weight); at.weight < 0 {
			return at, false
		}
		at.ends = [2]int(slices.DeleteFunc([]int{0, 1, 2}, func(i int) bool { return i == at.weight }))
	}
	for i, column := range ends {
		at.ends[i] = position(column)
	}
	return at, slices.Min(at.ends[:]) >= 0
}

// givenColumns returns the columns that the options ask for.
func (e *edgeReader) givenColumns() []string {
	if e.weightName == "" {
		return e.names
	}
	return append(slices.Clip(e.names), e.weightName)
}

// numbersAreNames reports whether columns such as 2025 and 2026 are names in a table's first
// row. It fails if they could be positions too, and would then be other columns.
func (e *edgeReader) numbersAreNames(first []string) (bool, error) {
	var byName, byPosition []int
	for _, column := range e.givenColumns() {
		byName = append(byName, slices.Index(first, column))
		byPosition = append(byPosition, position(column))
	}
	slices.Sort(byName)
	slices.Sort(byPosition)
	switch {
	case len(e.names) == 0 || byName[0] < 0 || slices.Equal(byName, byPosition):
		return false, nil
	case slices.Max(byPosition) >= len(first):
		return true, nil
	}
	return false, fmt.Errorf("%s: the columns %s could be positions, or names in the first row (%s); give the file a header of words, and name the columns by those",
		e.in.Name, rowfmt.QuoteAll(e.givenColumns()), rowfmt.QuoteAll(first))
}

// namePositions replaces each column that is given by position with its name in a header.
func (e *edgeReader) namePositions(header []string) {
	nameOf := func(column string) string {
		if i := position(column); i >= 0 && i < len(header) && header[i] != "" && !slices.Contains(header, column) {
			return header[i]
		}
		return column
	}
	var ends []string
	for _, column := range e.names {
		ends = append(ends, nameOf(column))
	}
	e.names = ends
	e.weightName = nameOf(e.weightName)
}

// skipWeightHeader reads the first row of a list if it has a word where its weight would be.
func (e *edgeReader) skipWeightHeader(list *rowfmt.EdgeList) error {
	if e.at.weight == noWeight || e.at.weight >= len(list.First) {
		return nil
	}
	word := list.First[e.at.weight]
	if strings.IndexFunc(word, unicode.IsLetter) != 0 || rowfmt.SpellsNull([]byte(word)) {
		return nil
	}
	e.notice("%s: took the first row (%s) as a header", e.in.Name, rowfmt.QuoteAll(list.First))
	return list.Read(new(rowfmt.Row))
}

// pickByPosition sets e.ends and e.weight from the cells at e.at.
func (e *edgeReader) pickByPosition(r *rowfmt.Row) *rowfmt.Error {
	if len(r.Cells) < 2 {
		return &rowfmt.Error{Cause: errOneColumn}
	}
	label := func(i int) string { return "column " + strconv.Itoa(i+1) }
	for end, i := range e.at.ends {
		if i >= len(r.Cells) {
			return &rowfmt.Error{Cause: fmt.Errorf("the row has no %s, only %d cells", label(i), len(r.Cells))}
		}
		c := &r.Cells[i]
		if err := checkEnd(c, r); err != nil {
			return c.Fault(label(i), err)
		}
		e.ends[end] = c.Text
	}
	e.weight = 1
	if i := e.at.weight; i != noWeight && i < len(r.Cells) {
		e.hasWeights = true
		var err error
		if e.weight, err = r.Cells[i].Weight(r.Layout); err != nil {
			return r.Cells[i].Fault(label(i), err)
		}
	}
	return nil
}
