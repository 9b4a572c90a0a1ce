package main

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

const (
	// gap is the space between two columns.
	gap = 2
	// A column that may shrink stays within these widths, unless its contents
	// are narrower.
	narrowest, widest = 16, 72
	// leadIn is how much of a clipped text is kept before its first highlight.
	leadIn   = 4
	ellipsis = "…"
)

// glyph is one character as a reader sees it.
type glyph struct {
	text, style string
	width       int
}

// cell is a line of printable, styled text.
type cell []glyph

func plainCell(text string) cell { return cell{}.add("", text) }

func (c cell) add(style, text string) cell {
	for g := uniseg.NewGraphemes(printable(text)); g.Next(); {
		c = append(c, glyph{g.Str(), style, textWidth(g.Str())})
	}
	return c
}

func (c cell) width() (width int) {
	for _, g := range c {
		width += g.width
	}
	return width
}

// clip shortens c to width, keeping its first highlight in view.
func (c cell) clip(width int) cell {
	if c.width() <= width {
		return c
	}
	first := slices.IndexFunc(c, func(g glyph) bool { return g.style == matched })
	if first > leadIn && c[:first].width() > width/2 {
		c = append(plainCell(ellipsis), c[first-leadIn:]...)
		if c.width() <= width {
			return c
		}
	}
	n := 0
	for used := textWidth(ellipsis); used+c[n].width <= width; n++ {
		used += c[n].width
	}
	return slices.Clone(c[:n]).add("", ellipsis)
}

func (c cell) String() string { return c.render(&screen{}) }

func (c cell) render(s *screen) string {
	var line, run strings.Builder
	for i, g := range c {
		run.WriteString(g.text)
		if i+1 == len(c) || c[i+1].style != g.style {
			line.WriteString(s.styled(g.style, run.String()))
			run.Reset()
		}
	}
	return line.String()
}

// column is a heading and the cells below it.
type column struct {
	title string
	cells []cell
	right bool // aligned as numbers are
	// elastic lets the column be clipped or left out to fit the screen.
	elastic bool
	width   int
}

// addRow adds a plain text to each column.
func addRow(columns []*column, texts ...string) {
	for i, text := range texts {
		columns[i].cells = append(columns[i].cells, plainCell(text))
	}
}

// printTable prints the columns that hold anything, and returns the titles of
// those that found no room.
func (s *screen) printTable(columns []*column) (omitted []string) {
	columns = slices.DeleteFunc(slices.Clone(columns), func(c *column) bool {
		return !slices.ContainsFunc(c.cells, func(c cell) bool { return len(c) > 0 })
	})
	if len(columns) == 0 {
		return nil
	}
	for _, c := range columns {
		c.cells = slices.Insert(c.cells, 0, cell{}.add(bold, c.title))
		for _, cell := range c.cells {
			c.width = max(c.width, cell.width())
		}
		if c.elastic {
			c.width = min(c.width, widest)
		}
	}
	if s.width > 0 {
		columns, omitted = fit(columns, s.width)
	}
	for row := range columns[0].cells {
		var line strings.Builder
		for _, c := range columns {
			cell := c.cells[row].clip(c.width)
			before, after := 0, c.width-cell.width()
			if c.right {
				before, after = after, before
			}
			line.WriteString(strings.Repeat(" ", before) + cell.render(s) + strings.Repeat(" ", after+gap))
		}
		s.printf("%s\n", strings.TrimRight(line.String(), " "))
	}
	return omitted
}

// fit leaves out the last elastic columns until the rest can fit, and then
// narrows the widest until they do.
func fit(columns []*column, width int) (kept []*column, omitted []string) {
	least := func(c *column) int {
		if c.elastic {
			return min(c.width, narrowest)
		}
		return c.width
	}
	excess := -gap - width // by how much the table is too wide
	slack := 0             // by how much its columns can be narrowed
	for _, c := range columns {
		excess += c.width + gap
		slack += c.width - least(c)
	}
	first := slices.IndexFunc(columns, func(c *column) bool { return c.elastic })
	for i := len(columns) - 1; i > first && excess > slack; i-- {
		if c := columns[i]; c.elastic {
			excess -= c.width + gap
			slack -= c.width - least(c)
			omitted = slices.Insert(omitted, 0, c.title)
			columns = slices.Delete(columns, i, i+1)
		}
	}
	for range min(excess, slack) {
		slices.MaxFunc(columns, func(a, b *column) int { return a.width - least(a) - (b.width - least(b)) }).width--
	}
	return columns, omitted
}
