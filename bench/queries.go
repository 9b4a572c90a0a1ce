package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"regexp"

	"github.com/tsute-search/tsute/bench/internal/try"
	"github.com/tsute-search/tsute/internal/community"
)

const (
	queriesPerKind = 100
	// Candidates are judged on this many people; those chosen, on everyone.
	sampleSize = 25_000
	maxDraws   = 20_000
)

// A query is a search in terms that every engine can translate.
type query struct {
	// Words must all occur, each in the name or the bio. Quotes make a phrase.
	Words  string
	Filter *filter
	Facets []string
	// Recent orders hits by last login instead of by score.
	Recent bool
	// Viewer is for engines that personalise.
	Viewer string
	// Total is what a plain scan finds.
	Total int
	// Condition is a further filter, Sort a sort key and Near a point, all as tsute takes them.
	// They are for the measurements of tsute alone.
	Condition, Sort string
	Near            []float64
}

type filter struct {
	MinAge, MaxAge int
	Gender         string
}

func (q query) String() string {
	if q.Filter == nil {
		return fmt.Sprintf("%q", q.Words)
	}
	return fmt.Sprintf("%q %+v", q.Words, *q.Filter)
}

type kind struct {
	name, title string
	// perMillion is the mean number of matches to aim at. Zero takes the
	// queries as they are drawn.
	perMillion float64
	draw       func(*drawer) query
}

func (k kind) String() string { return k.name }

var (
	twoFacets  = []string{"region", "tags"}
	kanji      = regexp.MustCompile(`\p{Han}`)
	surname    = regexp.MustCompile(`^\p{Han}{2} `)
	fullName   = regexp.MustCompile(`^\p{Han}.+`)
	twoLetters = regexp.MustCompile(`[a-z]{2}`)
)

var kinds = []kind{
	{"kanji", "one kanji", 17_700, func(d *drawer) query {
		return query{Words: d.excerpt(kanji, textOf)}
	}},
	{"surname", "two-kanji surname", 1_400, func(d *drawer) query {
		return query{Words: d.excerpt(surname, nameOf)}
	}},
	{"name", "Japanese full name", 0, func(d *drawer) query {
		return query{Words: `"` + d.excerpt(fullName, nameOf) + `"`}
	}},
	{"letters", "two Latin letters", 100_000, func(d *drawer) query {
		return query{Words: d.excerpt(twoLetters, textOf)}
	}},
	{"word", "English word", 15_400, func(d *drawer) query {
		return query{Words: d.word(d.English)}
	}},
	{"words", "two words", 2_200, func(d *drawer) query {
		return query{Words: d.twoWords(d.English)}
	}},
	{"filter", "Japanese word, age range and gender", 4_500, func(d *drawer) query {
		return query{Words: d.word(d.Japanese), Filter: d.filter()}
	}},
	{"facets", "Japanese word, two facets", 19_500, func(d *drawer) query {
		return query{Words: d.word(d.Japanese), Facets: twoFacets}
	}},
	{"sort", "Japanese word, sorted by a time", 18_700, func(d *drawer) query {
		return query{Words: d.word(d.Japanese), Recent: true}
	}},
	{"browse", "no words, filter and two facets", 200_000, func(d *drawer) query {
		return query{Filter: d.filter(), Facets: twoFacets}
	}},
}

// drawer draws the parts of queries, the frequent ones more often.
type drawer struct {
	*rand.Rand
	*community.Vocabulary
	people []person
}

func nameOf(p person) string { return p.name }
func textOf(p person) string { return p.text }

func (d *drawer) someone() person { return d.people[d.IntN(len(d.people))] }

func (d *drawer) excerpt(pattern *regexp.Regexp, from func(person) string) string {
	for {
		if found := pattern.FindAllString(from(d.someone()), -1); found != nil {
			return found[d.IntN(len(found))]
		}
	}
}

func (d *drawer) word(w community.Words) string {
	return w.Bio[int(math.Pow(float64(len(w.Bio)), d.Float64()))-1]
}

func (d *drawer) twoWords(w community.Words) string {
	for {
		if a, b := d.word(w), d.word(w); a < b {
			return a + " " + b
		}
	}
}

func (d *drawer) filter() *filter {
	from := 18 + d.IntN(20)
	return &filter{MinAge: from, MaxAge: from + 5 + d.IntN(20), Gender: []string{"f", "m"}[d.IntN(2)]}
}

func drawQueries(ctx context.Context, people []person, v *community.Vocabulary) map[string][]query {
	all := map[string][]query{}
	for i, k := range kinds {
		log.Printf("drawing queries and scanning for their totals: %s", k.title)
		d := &drawer{rand.New(rand.NewPCG(seed, uint64(i))), v, people}
		queries := d.queries(k)
		if len(queries) < queriesPerKind {
			try.Check(fmt.Errorf("%s: only %d different queries", k.title, len(queries)))
		}
		for j := range queries {
			try.Check(ctx.Err())
			queries[j].Total = scan(people, queries[j])
			queries[j].Viewer = d.someone().id
		}
		all[k.name] = queries
	}
	return all
}

// queries takes the first different draws, then trades some for later ones
// until their mean number of matches is within 2% of the kind's aim.
func (d *drawer) queries(k kind) []query {
	sample := d.people[:min(sampleSize, len(d.people))]
	aim := k.perMillion / 1e6 * float64(len(sample)) * queriesPerKind
	excess := -aim
	var chosen []query
	seen := map[string]bool{}
	for range maxDraws {
		q := k.draw(d)
		if seen[q.String()] {
			continue
		}
		seen[q.String()] = true
		q.Total = scan(sample, q)
		if len(chosen) < queriesPerKind {
			chosen = append(chosen, q)
			excess += float64(q.Total)
			continue
		}
		if aim == 0 || math.Abs(excess) <= 0.02*aim {
			break
		}
		without := func(old query) float64 { return excess + float64(q.Total-old.Total) }
		best := 0
		for i, old := range chosen {
			if math.Abs(without(old)) < math.Abs(without(chosen[best])) {
				best = i
			}
		}
		if after := without(chosen[best]); math.Abs(after) < math.Abs(excess) {
			chosen[best], excess = q, after
		}
	}
	return chosen
}
