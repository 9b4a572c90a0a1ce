package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// columnsOf settles the dialect of a table and returns the names of its
// columns. The header is the first row with the most of the names wanted.
func (o *Options) columnsOf(d *delimited, wanted ...string) ([]string, error) {
	if len(o.Columns) > 0 && o.Kind == Documents {
		return o.Columns, o.useColumns(d)
	}
	loose := map[string]bool{}
	for _, name := range wanted {
		loose[schema.LooseName(name)] = true
	}
	rows, err := d.chooseDelimiter(func(rows []row) int { _, names := namingRow(rows, loose); return names })
	if err != nil {
		return nil, err
	}
	first, found := namingRow(rows, loose)
	if found == 0 {
		first = belowTitle(rows)
	}
	if err := o.startAt(d, rows, first); err != nil {
		return nil, err
	}
	return d.readHeader()
}

// useColumns starts a table that has no header.
func (o *Options) useColumns(d *delimited) error {
	rows, err := d.chooseDelimiter(func(rows []row) int {
		if len(o.Columns) == 1 {
			return 0
		}
		return countRows(rows, func(r *row) bool { return len(r.cells) == len(o.Columns) })
	})
	if err == nil {
		err = o.startAt(d, rows, 0)
	}
	if err == nil {
		d.setHeader(o.Columns)
	}
	return err
}

// namingRow returns the first row that has the most of some loose names.
func namingRow(rows []row, loose map[string]bool) (at, most int) {
	for i := range rows {
		found := map[string]bool{}
		for _, c := range rows[i].cells {
			if name := schema.LooseName(string(c.text)); loose[name] {
				found[name] = true
			}
		}
		if len(found) > most {
			at, most = i, len(found)
		}
	}
	return at, most
}

// belowTitle finds a header by shape alone. What lies above one starts at the
// margin and fills no more than half of the table's width.
func belowTitle(rows []row) int {
	usual, widest := usualWidth(rows), 0
	for i := range rows {
		if len(rows[i].cells) == usual {
			widest = max(widest, rows[i].filled())
		}
	}
	return max(0, slices.IndexFunc(rows, func(r row) bool {
		return r.fault != nil || isBlank(r.cells[0].text) || 2*r.filled() > widest
	}))
}

// readHeader takes the next row as the names of the columns.
func (d *delimited) readHeader() ([]string, error) {
	var r row
	if err := d.read(&r); err != nil {
		return nil, atFirstRow(err)
	}
	if d.headerLine = r.line; r.fault != nil {
		return nil, d.headerError(r.fault.Cause)
	}
	if !utf8.Valid(r.raw) {
		return nil, d.headerError(fmt.Errorf("the header is %w", withEncodingAdvice(errEncoding)))
	}
	var names []string
	for _, c := range r.cells {
		names = append(names, strings.TrimSpace(string(c.text)))
	}
	d.setHeader(names)
	return names, nil
}

func (d *delimited) setHeader(names []string) {
	d.layout.Columns, d.width = names, len(names)
	for _, name := range names {
		d.header = append(d.header, []byte(name))
	}
}

func (d *delimited) headerError(cause error) error {
	return &RowError{File: d.path, Line: max(1, d.headerLine), Cause: cause}
}

// findColumn returns the header's spelling of a name, or "" if it has none. An
// exact match wins over loose ones.
func (d *delimited) findColumn(name string) (string, error) {
	var exact, loose []string
	key := schema.LooseName(name)
	for _, column := range d.layout.Columns {
		if column == name {
			exact = append(exact, column)
		} else if column != "" && schema.LooseName(column) == key {
			loose = append(loose, column)
		}
	}
	if exact == nil {
		exact = loose
	}
	switch len(exact) {
	case 0:
		return "", nil
	case 1:
		return exact[0], nil
	}
	return "", d.headerError(fmt.Errorf("the header has two columns called %s, and either could be meant; rename one", quote(name)))
}

// requireColumn is findColumn for a column that must be there.
func (d *delimited) requireColumn(name, advice string) (string, error) {
	column, err := d.findColumn(name)
	if column == "" && err == nil {
		err = d.headerError(fmt.Errorf("the header has no column %s, only %s; %s", quote(name), quoteAll(d.layout.Columns), advice))
	}
	return column, err
}
