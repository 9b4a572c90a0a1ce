package source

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
func (d *delimited) delimiters() []byte {
	switch {
	case d.declared:
		return []byte{d.delimiter}
	case d.extension == ".csv":
		return []byte(";,\t|")
	}
	return []byte("\t;,|")
}

// takeDeclaration consumes the line with which Excel is told the delimiter.
func (d *delimited) takeDeclaration() error {
	line, err := d.peekLine()
	if err != nil {
		return atFirstRow(err)
	}
	text := bytes.Trim(trimLineEnd(line), `"`)
	const prefix = "sep="
	if n := len(prefix); len(text) > n && bytes.EqualFold(text[:n], []byte(prefix)) && len(bytes.Trim(text[n+1:], string(text[n:n+1])+" ")) == 0 {
		d.delimiter, d.declared = text[n], true
		d.takeLine(line)
	}
	return nil
}

// skipEmpty consumes comments and rows of empty cells, which could fill a sample.
func (d *delimited) skipEmpty() error {
	for {
		line, err := d.peekLine()
		if err != nil {
			return err
		}
		empty := len(bytes.Trim(line, space+`,;|"`+string(rune(d.delimiter)))) == 0
		if line[0] == '#' && d.skip != nil {
			empty, err = d.skip(line)
		}
		if !empty || err != nil {
			return err
		}
		d.takeLine(line)
	}
}

// sample returns the first rows as they split at a delimiter, consuming nothing.
func (d *delimited) sample(delimiter byte) []row {
	w := *d.window
	size := len(w.data)
	if size > sampleBytes {
		if n := bytes.IndexByte(w.data[sampleBytes:], w.newline); n >= 0 {
			size = sampleBytes + n + 1
		}
	}
	w.data, w.last = w.data[:size], true
	trial := delimited{window: &w, delimiter: delimiter, spaced: d.spaced, skip: d.skip}
	var rows []row
	for len(rows) < sampleRows {
		if line, err := w.peekLine(); err == nil && trial.width < 2 {
			trial.measure(line)
		}
		var r row
		if trial.read(&r) != nil {
			break
		}
		rows = append(rows, r)
	}
	return rows
}

// chooseDelimiter takes the delimiter under which the sample has the most
// merit, or failing that splits the most rows. It returns that sample.
func (d *delimited) chooseDelimiter(merit func([]row) int) ([]row, error) {
	if err := d.takeDeclaration(); err != nil {
		return nil, err
	}
	if err := d.skipEmpty(); err != nil {
		return nil, atFirstRow(err)
	}
	var chosen []row
	var best []int
	for _, delimiter := range d.delimiters() {
		rows, usual := d.sample(delimiter), 0
		if delimiter == ',' && d.extension != ".tsv" || delimiter == '\t' && d.extension == ".tsv" {
			usual = 1
		}
		split := splitRows(rows)
		if split > 0 {
			usual = 0
		}
		if score := []int{merit(rows), split, usual}; slices.Compare(score, best) > 0 {
			d.delimiter, chosen, best = delimiter, rows, score
		}
	}
	if len(chosen) == 0 {
		return nil, d.errorf("no cell near the start of the file holds anything")
	}
	return chosen, nil
}

// splitRows counts the rows of several cells, unless they are the lesser part.
func splitRows(rows []row) int {
	n := countRows(rows, func(r *row) bool { return len(r.cells) > 1 })
	if 2*n < len(rows) {
		return 0
	}
	return n
}

func countRows(rows []row, test func(*row) bool) (n int) {
	for i := range rows {
		if rows[i].fault == nil && test(&rows[i]) {
			n++
		}
	}
	return n
}

// usualWidth returns the most common number of cells, favouring later rows.
func usualWidth(rows []row) (width int) {
	counts := map[int]int{}
	for i := range rows {
		n := len(rows[i].cells)
		if counts[n]++; counts[n] >= counts[width] {
			width = n
		}
	}
	return width
}

// measure learns from the first line of a table how wide it is, and whether it
// has a space after every delimiter.
func (d *delimited) measure(line []byte) {
	d.width = bytes.Count(line, []byte{d.delimiter}) + 1
	d.padded = d.width > 1 && bytes.Count(line, []byte{d.delimiter, ' '}) == d.width-1
}

// startAt skips to the row of a sample with which the table starts, and says
// what it passed over.
func (o *Options) startAt(d *delimited, rows []row, first int) error {
	if first > 0 {
		o.notice("%s: the table starts on line %d, so skipped what is above it: %s", d.path, rows[first].line, quote(string(rows[0].raw)))
	}
	for {
		line, err := d.peekLine()
		if err != nil {
			return atFirstRow(err)
		}
		if d.line >= rows[first].line {
			d.measure(line)
			d.layout = &layout{Delimiter: string(rune(d.delimiter)), Padded: d.padded, Spaced: d.spaced}
			return nil
		}
		d.takeLine(line)
	}
}

// filled counts the cells that are not blank.
func (r *row) filled() (n int) {
	for i := range r.cells {
		if !isBlank(r.cells[i].text) {
			n++
		}
	}
	return n
}
