package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tsute-search/tsute"
)

// resultView says how a result is shown to a person.
type resultView struct {
	// fields orders the columns. Any others that the hits have come after.
	fields []string
	// viaFields orders what is said of each mutual friend.
	viaFields []string
	viewer    string
	// brackets marks highlights where colour cannot.
	brackets bool
}

func (v resultView) printHits(s *screen, hits []tsute.Hit) {
	each := func(c column, fill func(tsute.Hit) cell) *column {
		for _, hit := range hits {
			c.cells = append(c.cells, fill(hit))
		}
		return &c
	}
	decimal := func(title string, of func(tsute.Hit) float64) *column {
		return each(column{title: title, right: true}, func(h tsute.Hit) cell { return plainCell(fmt.Sprintf("%.3f", of(h))) })
	}

	columns := []*column{each(column{title: "id"}, func(h tsute.Hit) cell { return plainCell(h.ID) })}
	fields := v.fields
	for _, hit := range hits {
		fields = withFieldsOf(fields, hit.Doc)
	}
	for _, name := range fields {
		numeric := slices.ContainsFunc(hits, func(h tsute.Hit) bool { _, ok := h.Doc[name].(int64); return ok })
		columns = append(columns, each(column{title: name, right: numeric, elastic: true}, func(h tsute.Hit) cell { return v.fieldCell(h, name) }))
	}
	columns = append(columns,
		each(column{title: "distance", right: true}, func(h tsute.Hit) cell { return plainCell(distanceText(h.DistanceM)) }),
		each(column{title: "connection"}, func(h tsute.Hit) cell { return plainCell(v.connection(h)) }),
		each(column{title: "via"}, func(h tsute.Hit) cell { return plainCell(v.via(h)).clip(widest) }),
		decimal("score", func(h tsute.Hit) float64 { return h.Score }),
	)
	if len(hits) > 0 && hits[0].Explain != nil {
		columns = append(columns,
			decimal("static", func(h tsute.Hit) float64 { return h.Explain.Static }),
			decimal("graph", func(h tsute.Hit) float64 { return h.Explain.Graph }),
			decimal("text", func(h tsute.Hit) float64 { return h.Explain.Text }),
			decimal("exact", func(h tsute.Hit) float64 { return h.Explain.Exact }),
			decimal("boost", func(h tsute.Hit) float64 { return h.Explain.Boost }),
		)
	}
	s.printFields(columns)
}

// printFields prints a table of documents, and says which fields found no room.
func (s *screen) printFields(columns []*column) {
	if omitted := s.printTable(columns); len(omitted) > 0 {
		s.printf("No room for %s; choose with --fields\n", printable(strings.Join(omitted, ", ")))
	}
}

// withFieldsOf adds to some names those of a document's other fields.
func withFieldsOf(names []string, doc map[string]any) []string {
	for _, name := range slices.Sorted(maps.Keys(doc)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (v resultView) fieldCell(hit tsute.Hit, name string) cell {
	spans := hit.Highlights[name]
	if _, shown := hit.Doc[name]; !shown || len(spans) == 0 {
		return plainCell(valueText(hit.Doc[name]))
	}
	var c cell
	for _, span := range spans {
		switch {
		case !span.Match:
			c = c.add("", span.Text)
		case v.brackets:
			c = c.add(matched, "["+span.Text+"]")
		default:
			c = c.add(matched, span.Text)
		}
	}
	return c
}

func (v resultView) connection(hit tsute.Hit) string {
	g := hit.Graph
	switch {
	case hit.ID == v.viewer:
		return "you"
	case g == nil:
		return ""
	case g.Hops == 1 && g.Mutual == 0:
		return "friend"
	case g.Hops == 1:
		return "friend, " + count(g.Mutual, "mutual friend", "mutual friends")
	case g.Mutual > 0:
		return count(g.Mutual, "mutual friend", "mutual friends")
	}
	return "wider circle"
}

// via names a hit's closest mutual friends by their fields, or by id where they have none.
func (v resultView) via(hit tsute.Hit) string {
	if hit.Graph == nil {
		return ""
	}
	var names []string
	for _, person := range hit.Graph.People {
		var values []string
		for _, field := range v.viaFields {
			if value, ok := person.Doc[field]; ok {
				values = append(values, valueText(value))
			}
		}
		names = append(names, cmp.Or(strings.Join(values, " / "), person.ID))
	}
	return strings.Join(names, ", ")
}

func distanceText(metres *float64) string {
	switch {
	case metres == nil:
		return ""
	case math.Round(*metres) < 1000:
		return fmt.Sprintf("%.0f m", *metres)
	}
	return humanize.FormatFloat("#,###.#", *metres/1000) + " km"
}

func valueText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case []string:
		return strings.Join(value, ", ")
	case []float64: // a place
		return valueText(value[0]) + "," + valueText(value[1])
	case float64:
		// As in JSON, an exponent stands for what could be hundreds of zeros.
		if magnitude := math.Abs(value); magnitude >= 1e21 || magnitude > 0 && magnitude < 1e-6 {
			return strconv.FormatFloat(value, 'e', -1, 64)
		}
		return strconv.FormatFloat(value, 'f', -1, 64)
	case time.Time:
		return strings.TrimSuffix(value.Format(time.DateTime), " 00:00:00")
	}
	return fmt.Sprint(value)
}

// printNameMatches says how the terms matched each hit's names, if the hits are explained.
func printNameMatches(s *screen, hits []tsute.Hit) {
	columns := []*column{{title: "id"}, {title: "term", elastic: true}, {title: "field"}, {title: "matched"}}
	for _, hit := range hits {
		if hit.Explain == nil {
			continue
		}
		for _, m := range hit.Explain.Names {
			addRow(columns, hit.ID, m.Term, m.Field, howMatched(m))
		}
	}
	if len(columns[0].cells) > 0 {
		s.printf("\n")
		s.printTable(columns)
	}
}

func howMatched(m tsute.NameMatch) string {
	how := m.How
	if m.Slips > 0 {
		how += ", but for " + count(m.Slips, "slip", "slips")
	}
	if !m.Whole {
		how += ", in part"
	}
	return how
}

func printFacets(s *screen, names []string, facets map[string][]tsute.FacetCount) {
	for _, name := range names {
		columns := []*column{{title: name, elastic: true}, {title: "count", right: true}}
		for _, facet := range facets[name] {
			addRow(columns, valueText(facet.Value), number(facet.Count))
		}
		if len(facets[name]) > 0 {
			s.printf("\n")
			s.printTable(columns)
		}
	}
}

// printStats has a row for each field that was asked for, which is blank if no match has a value.
func printStats(s *screen, names []string, stats map[string]tsute.Stats) {
	if len(names) == 0 {
		return
	}
	columns := []*column{{title: "field"}, {title: "min", right: true}, {title: "max", right: true}}
	for _, name := range names {
		addRow(columns, name, valueText(stats[name].Min), valueText(stats[name].Max))
	}
	s.printf("\n")
	s.printTable(columns)
}
