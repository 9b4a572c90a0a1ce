package main

import (
	"cmp"
	"slices"

	"github.com/tsute-search/tsute/bench/internal/table"
)

// The targets of relevance, in percent and in points.
const (
	leastOverall = 92
	leastInAForm = 70
	mostBehind   = 3
)

// A tally counts one engine's searches by how they turned out.
type tally struct {
	searches int
	// first counts the person meant, and nobody else. sameName also counts a namesake in first place.
	first, sameName, onPage int
}

// add counts a search, and says whether the person meant came first.
func (t *tally) add(meant person, hits []hit) bool {
	place := slices.IndexFunc(hits, func(h hit) bool { return h.ID == meant.ID })
	t.searches++
	if place == 0 {
		t.first++
	}
	if place >= 0 {
		t.onPage++
	}
	if len(hits) > 0 && hits[0].Name == meant.Name {
		t.sameName++
	}
	return place == 0
}

func (t tally) plus(u tally) tally {
	return tally{t.searches + u.searches, t.first + u.first, t.sameName + u.sameName, t.onPage + u.onPage}
}

func (t tally) percent(count int) float64 { return 100 * float64(count) / float64(t.searches) }

func (t tally) rate() float64 { return t.percent(t.first) }

// totals are the numbers of matches of one search.
type totals struct{ forgiving, strict int }

type formResult struct {
	form
	ours, strict, peer tally
	totals             []totals
}

// lead is in points, and negative if tsute is behind.
func (r formResult) lead() float64 { return r.ours.percent(r.ours.first - r.peer.first) }

func relevanceReport(results []formResult) string {
	t := table.New("form | searches | tsute | Meilisearch | `match=strict` | tsute, in the first ten")
	row := func(title string, r formResult) {
		t.Row("%s | %d | %.1f%% | %.1f%% | %.1f%% | %.1f%%", title, r.ours.searches, r.ours.rate(), r.peer.rate(), r.strict.rate(), r.ours.percent(r.ours.onPage))
	}
	var all formResult
	var counted []formResult
	for _, r := range results {
		if r.class != unpromised {
			row(r.title, r)
			counted = append(counted, r)
			all.ours = all.ours.plus(r.ours)
			all.strict = all.strict.plus(r.strict)
			all.peer = all.peer.plus(r.peer)
		}
	}
	var rest string
	if len(counted) > 0 {
		row("**all**", all)
		t.Row("all, if a namesake counts | | %.1f%% | %.1f%% | %.1f%% | ",
			all.ours.percent(all.ours.sameName), all.peer.percent(all.peer.sameName), all.strict.percent(all.strict.sameName))
		rest = "\n" + targetTable(all, counted) + inflationTable(counted)
	}
	for _, r := range results {
		if r.class == unpromised {
			row("not counted: "+r.title, r)
		}
	}
	return t.String() + rest
}

func targetTable(all formResult, results []formResult) string {
	worst := slices.MinFunc(results, func(a, b formResult) int { return cmp.Compare(a.ours.rate(), b.ours.rate()) })
	closest := slices.MinFunc(results, func(a, b formResult) int { return cmp.Compare(a.lead(), b.lead()) })
	t := table.New("target | measured | ")
	t.Row("at least %d%% over all forms | %.1f%% | %s", leastOverall, all.ours.rate(), table.Verdict(all.ours.rate() >= leastOverall))
	t.Row("no form under %d%% | %.1f%% (%s) | %s", leastInAForm, worst.ours.rate(), worst.title, table.Verdict(worst.ours.rate() >= leastInAForm))
	t.Row("no form more than %d points behind Meilisearch | %+.1f (%s) | %s", mostBehind, closest.lead(), closest.title, table.Verdict(closest.lead() >= -mostBehind))
	return t.String()
}

// inflationTable compares the totals of rightly typed names with those under match=strict.
func inflationTable(results []formResult) string {
	t := table.New("total ÷ strict total | median | mean | p99 | unchanged")
	shown := false
	for _, r := range results {
		var ratios []float64
		unchanged := 0
		for _, total := range r.totals {
			// A name with a word such as "-x" in it excludes itself, and has no ratio.
			if total.strict > 0 {
				ratios = append(ratios, float64(total.forgiving)/float64(total.strict))
			}
			if total.forgiving == total.strict {
				unchanged++
			}
		}
		if r.class == rightlyTyped && len(ratios) > 0 {
			shown = true
			t.Row("%s | %.2f× | %.2f× | %.1f× | %.1f%%", r.title, table.Percentile(ratios, 50), mean(ratios), table.Percentile(ratios, 99), r.ours.percent(unchanged))
		}
	}
	return when(shown, "\n"+t.String())
}

func mean[T ~int64 | ~float64](values []T) T {
	var sum T
	for _, v := range values {
		sum += v
	}
	return sum / T(len(values))
}
