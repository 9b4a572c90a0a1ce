// Package table writes the figures of a benchmark as Markdown.
package table

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Sprintf groups the digits of large numbers.
var Sprintf = message.NewPrinter(language.English).Sprintf

// A Table is Markdown, with every column but the first aligned to the right.
// In its header and its rows, " | " separates the cells.
type Table struct{ strings.Builder }

// New starts a table.
func New(header string) *Table {
	t := new(Table)
	t.Row("%s", header)
	t.Row("---%s", strings.Repeat(" | --:", strings.Count(header, " | ")))
	return t
}

// Row adds a row, formatted by Sprintf.
func (t *Table) Row(format string, args ...any) {
	t.WriteString("| " + Sprintf(format, args...) + " |\n")
}

// Verdict is the cell that says whether a target is met.
func Verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

// Milliseconds keeps the fraction.
func Milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// Megabytes counts in millions of bytes.
func Megabytes(bytes int64) float64 { return float64(bytes) / 1e6 }

// Percentile sorts the values, of which there is at least one.
func Percentile[T cmp.Ordered](values []T, percent int) T {
	slices.Sort(values)
	return values[min(len(values)*percent/100, len(values)-1)]
}

// LatencyCells returns two cells: the 50th and 99th percentiles in milliseconds.
func LatencyCells(times []time.Duration) string {
	if len(times) == 0 {
		return " | "
	}
	return Sprintf("%.2f | %.2f", Milliseconds(Percentile(times, 50)), Milliseconds(Percentile(times, 99)))
}
