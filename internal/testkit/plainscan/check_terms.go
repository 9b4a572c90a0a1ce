package plainscan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// explainNames returns each term's best match among those that start in each name field.
func (s *Scanner) explainNames(q *query, d *document) (explained []search.NameMatch) {
	for _, t := range slices.Concat(q.clauses...) {
		all := q.nameMatches(t, d)
		for _, n := range d.names {
			inField := slices.DeleteFunc(slices.Clone(all), func(m nameMatch) bool { return m.spans[0].field != n.field })
			if m, found := q.best(inField); found {
				explained = append(explained, search.NameMatch{Term: t.Text, Field: s.schema.Fields[n.field].Name, How: m.level.String(), Slips: m.slips, Whole: !m.begun})
			}
		}
	}
	return explained
}

// checkHighlights wants marks in each field where a term occurs or a match in names starts,
// and in no field that no term reaches. The marks must leave the stored text as it is.
func (s *Scanner) checkHighlights(q *query, d *document, got map[string][]search.Span) error {
	needed, allowed := map[int]bool{}, map[int]bool{}
	for _, t := range slices.Concat(q.clauses...) {
		for i, text := range d.texts {
			if !t.Exclude && q.bestOccurrence(t, d.texts[i:i+1]) > 0 {
				needed[text.field] = true
			}
		}
		for _, m := range q.nameMatches(t, d) {
			needed[m.spans[0].field] = true
			allowed[m.spans[len(m.spans)-1].field] = true
		}
	}
	for field := range needed {
		if name := s.schema.Fields[field].Name; got[name] == nil {
			return fmt.Errorf("%s matches, but the highlights are %s", name, JSON(got))
		}
	}
	for name, spans := range got {
		field := s.schema.FieldIndex(name)
		if !needed[field] && !allowed[field] {
			return differ("highlighted "+name, spans, nil)
		}
		var stored []string
		for _, value := range d.Values[field] {
			stored = append(stored, value.(string))
		}
		joined, marked := "", false
		for _, span := range spans {
			joined += span.Text
			marked = marked || span.Match && span.Text != ""
		}
		if joined != strings.Join(stored, ", ") || !marked {
			return fmt.Errorf("highlighted %s is %s, want marks in %q", name, JSON(spans), stored)
		}
	}
	return nil
}

// NameCases lists the ways in which Scanner.Saw can be told that a hit was forgiven.
func NameCases() []string {
	ways := []string{"slips: 1", "slips: 2", "begun", "begun with a slip", "jump", "jump to another field", "shared", "accents factor", "reordered", "same part", "whole name"}
	for level := range levelQualities {
		ways = append(ways, fmt.Sprintf("level %d, %[1]v", level))
	}
	return ways
}

// ways lists the rules of names that had a part in a grade.
func (g grade) ways() (ways []string) {
	add := func(way string, applies bool) {
		if applies {
			ways = append(ways, way)
		}
	}
	add("accents factor", g.accents < 1)
	add("reordered", g.order == reorderedFactor)
	add("same part", g.order == samePartFactor)
	add("whole name", 0 < g.exact && g.exact < 1)
	for _, m := range g.forgiven {
		add(fmt.Sprintf("level %d, %[1]v", m.level), true)
		add(fmt.Sprint("slips: ", m.slips), m.slips > 0)
		add("begun", m.begun)
		add("begun with a slip", m.begun && m.slips > 0)
		add("jump", len(m.spans) > 1)
		add("jump to another field", m.spans[0].field != m.spans[len(m.spans)-1].field)
		add("shared", m.shared)
	}
	return ways
}
