package main

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// sprintf groups the digits of large numbers.
var sprintf = message.NewPrinter(language.English).Sprintf

// A table is Markdown, with every column but the first aligned to the right.
// In its header and its rows, " | " separates the cells.
type table struct{ strings.Builder }

func newTable(header string) *table {
	t := new(table)
	t.row("%s", header)
	t.row("---%s", strings.Repeat(" | --:", strings.Count(header, " | ")))
	return t
}

func (t *table) row(format string, args ...any) {
	t.WriteString("| " + sprintf(format, args...) + " |\n")
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func megabytes(bytes int64) float64 { return float64(bytes) / 1e6 }

// percentile sorts the values, of which there is at least one.
func percentile[T ~int64](values []T, percent int) T {
	slices.Sort(values)
	return values[min(len(values)*percent/100, len(values)-1)]
}

// latencyCells returns two cells: the 50th and 99th percentiles in milliseconds.
func latencyCells(times []time.Duration) string {
	if len(times) == 0 {
		return " | "
	}
	return sprintf("%.2f | %.2f", milliseconds(percentile(times, 50)), milliseconds(percentile(times, 99)))
}
