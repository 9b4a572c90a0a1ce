package rowfmt

import (
	"bytes"
	"slices"
)

// A table's dialect and header are chosen from a sample of its start.
const (
	sampleRows  = 50
	sampleBytes = 64 << 10
)

// delimiters lists the candidates, with the first winning a tie. A semicolon
// precedes a comma because such files have commas in their numbers.
func (t *Table) delimiters() []byte {
	switch {
	case t.declared:
		return []byte{t.delimiter}
	case t.extension == ".csv":
		return []byte(";,\t|")
	}
	return []byte("\t;,|")
}

// skipPreamble consumes what comes before the sample: a line such as sep=; with which
// Excel is told the delimiter, and then comments and rows of empty cells.
func (t *Table) skipPreamble() error {
	line, err := t.peekLine()
	if err != nil || t.isSheet {
		return err
	}
	text := bytes.Trim(trimLineEnd(line), `"`)
	const prefix = "sep="
	if n := len(prefix); len(text) > n && bytes.EqualFold(text[:n], []byte(prefix)) && len(bytes.Trim(text[n+1:], string(text[n:n+1])+" ")) == 0 {
		t.delimiter = text[n]
		t.declared = true
		t.takeLine(line)
	}
	for {
		line, err := t.peekRow()
		if err != nil || len(bytes.Trim(line, Space+`,;|"`+string(rune(t.delimiter)))) > 0 {
			return err
		}
		t.takeLine(line)
	}
}

// sample returns the first rows as they split at a delimiter, consuming nothing.
func (t *Table) sample(delimiter byte) []Row {
	w := *t.window
	w.last = true
	if len(w.data) > sampleBytes {
		if n := bytes.IndexByte(w.data[sampleBytes:], w.newline); n >= 0 {
			w.data = w.data[:sampleBytes+n+1]
		}
	}
	trial := Table{window: &w, delimiter: delimiter, spaced: t.spaced, isSheet: t.isSheet, isComment: t.isComment}
	var rows []Row
	for len(rows) < sampleRows {
		if line, err := w.peekLine(); err == nil && trial.width < 2 {
			trial.measure(line)
		}
		var r Row
		if trial.Read(&r) != nil {
			break
		}
		rows = append(rows, r)
	}
	return rows
}

// Preview returns the first rows below the header that fit it, consuming nothing.
func (t *Table) Preview() (rows []Row) {
	for _, r := range t.sample(t.delimiter) {
		r.Layout = t.layout
		if r.Fault == nil && t.nameCells(&r) == nil {
			rows = append(rows, r)
		}
	}
	return rows
}

// chooseDelimiter cuts a sample at each candidate, and returns the best. That is the one
// that score rates highest, then the one that splits the most rows, and if none splits
// them, the one that the file's name suggests.
func (t *Table) chooseDelimiter(score func([]Row) int) ([]Row, error) {
	if err := t.skipPreamble(); err != nil {
		return nil, AtFirstRow(err)
	}
	suggested := byte(',')
	if t.extension == ".tsv" {
		suggested = '\t'
	}
	var chosen []Row
	var best []int
	for _, delimiter := range t.delimiters() {
		rows := t.sample(delimiter)
		rank := []int{score(rows), splitRows(rows), 0}
		if rank[1] == 0 && delimiter == suggested {
			rank[2] = 1
		}
		if slices.Compare(rank, best) > 0 {
			t.delimiter, chosen, best = delimiter, rows, rank
		}
	}
	if len(chosen) == 0 {
		return nil, t.errorf("no cell near the start of the file holds anything")
	}
	return chosen, nil
}

// splitAtSpaces makes runs of spaces the delimiter of lines without a tab, and returns a new sample.
func (t *Table) splitAtSpaces() []Row {
	t.spaced = true
	t.delimiter = '\t'
	return t.sample(t.delimiter)
}

// splitRows counts the rows of several cells. It returns 0 if they are fewer than half.
func splitRows(rows []Row) int {
	if n := count(rows, isSplit); 2*n >= len(rows) {
		return n
	}
	return 0
}

func isSplit(r *Row) bool { return r.Fault == nil && len(r.Cells) > 1 }

// usualWidth returns the most common number of cells, favouring later rows.
func usualWidth(rows []Row) (width int) {
	counts := map[int]int{}
	for i := range rows {
		n := len(rows[i].Cells)
		counts[n]++
		if counts[n] >= counts[width] {
			width = n
		}
	}
	return width
}

// measure learns from the first line of a table how wide it is, and whether it
// has a space after every delimiter.
func (t *Table) measure(line []byte) {
	t.width = bytes.Count(line, []byte{t.delimiter}) + 1
	t.padded = t.width > 1 && bytes.Count(line, []byte{t.delimiter, ' '}) == t.width-1
}

// startAt skips to the row of a sample with which the table starts, and says
// what it passed over.
func (t *Table) startAt(rows []Row, first int) error {
	if first > 0 {
		t.notify("%s: the table starts on line %d, so skipped what is above it: %s", t.path, rows[first].Line, Quote(string(rows[0].Raw)))
	}
	// A sheet's row may have several lines, but counts as one.
	for i := 0; t.isSheet && i < first; i++ {
		if err := t.Read(new(Row)); err != nil {
			return err
		}
	}
	for {
		line, err := t.peekLine()
		if err != nil {
			return AtFirstRow(err)
		}
		if t.line >= rows[first].Line {
			t.measure(line)
			t.layout = &Layout{Delimiter: string(rune(t.delimiter)), Padded: t.padded, Spaced: t.spaced, Workbook: t.isSheet}
			return nil
		}
		t.takeLine(line)
	}
}
