package plainscan

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/search"
)

const (
	tolerance         = 1e-6
	defaultLimit      = 10
	defaultFacetLimit = 20
)

// Check returns an error that says how got differs from the right answer to a
// request without a cursor.
//
// Scores need only agree to a millionth, so hits whose scores are that close
// may come in either order, unless their scores are made of equal parts. The
// order must still follow the scores that got reports. The same goes for
// distances, which must agree to a micrometre.
func (s *Scanner) Check(r Request, got *search.Result) error {
	a, err := s.scan(r)
	if err != nil {
		return err
	}
	page := a.page(r)
	toCome := len(a.matches) - r.Offset - len(page)
	switch {
	case got.Total != len(a.matches):
		return differ("total", got.Total, len(a.matches))
	case len(got.Hits) != len(page):
		return differ("number of hits", len(got.Hits), len(page))
	case len(got.Missing) > 0:
		return differ("missing", got.Missing, nil)
	case len(page) > 0 && (got.Next != "") != (toCome > 0):
		return fmt.Errorf("next is %q with %d matches to come", got.Next, toCome)
	case len(got.Facets) != len(r.Facets):
		return differ("facets", got.Facets, r.Facets)
	}
	for name, want := range s.facets(r, a) {
		if !slices.Equal(got.Facets[name], want) {
			return differ("facet "+name, got.Facets[name], want)
		}
	}
	if want := s.stats(r, a); !reflect.DeepEqual(got.Stats, want) {
		return differ("stats", got.Stats, want)
	}
	var previous *match
	seen := map[string]bool{}
	for i, hit := range got.Hits {
		m, ok := a.interchangeable(page[i], hit.ID)
		if !ok || seen[hit.ID] {
			return fmt.Errorf("hit %d is %q scoring %v, want %q scoring %v", i, hit.ID, hit.Score, page[i].ID, page[i].score)
		}
		if err := s.checkHit(r, a, hit, m); err != nil {
			return fmt.Errorf("hit %d, %q: %w", i, hit.ID, err)
		}
		m = a.reported(m, map[string]*float64{"_score": &hit.Score, s.measured(r): hit.DistanceM})
		if i > 0 && !a.mayPrecede(previous, m) {
			return fmt.Errorf("hit %d, %q with %v, is out of order after %q with %v", i, m.ID, m.keys, previous.ID, previous.keys)
		}
		previous = m
		seen[hit.ID] = true
	}
	s.sawAnswer(r, a, page, got)
	return nil
}

// CheckAfter is Check for the page that follows a first one by cursor. It goes on from
// the keys that the last hit had then. Someone's _hops and _mutual may since have
// changed, by the hiding of a mutual friend, and put them on the other side of that.
func (s *Scanner) CheckAfter(r Request, first, got *search.Result) error {
	now, err := s.scan(r)
	if err != nil {
		return err
	}
	then := now
	if r.readsSecondDegree() {
		if then, err = s.Before(nil).scan(r); err != nil {
			return err
		}
	}
	before, shown := map[string]*match{}, map[string]bool{}
	for _, m := range then.matches {
		before[m.ID] = m
	}
	for _, hit := range first.Hits {
		shown[hit.ID] = true
	}
	for _, m := range now.matches {
		isBehind := shown[m.ID]
		if old := before[m.ID]; old == nil || now.order(old, m) != 0 {
			isBehind = now.order(m, before[first.Hits[len(first.Hits)-1].ID]) <= 0
			s.sawIf(true, graphCursor)
		}
		if isBehind {
			r.Offset++
		}
	}
	return s.Check(r, got)
}

func (s *Scanner) checkHit(r Request, a *answer, got search.Hit, want *match) error {
	if !near(got.Score, want.score) {
		return fmt.Errorf("score is %v, want %v from %+v", got.Score, want.score, want.parts)
	}
	if r.Explain != (got.Explain != nil) || r.Explain && !nearParts(*got.Explain, want.parts) {
		return differ("explain", got.Explain, want.parts)
	}
	if doc := s.project(want.Document, r.Fields); !maps.EqualFunc(got.Doc, doc, reflect.DeepEqual) {
		return differ("doc", got.Doc, doc)
	}
	if distance := s.distanceM(r, want.document); !nearDistances(got.DistanceM, distance) {
		return differ("distance_m", got.DistanceM, distance)
	}
	if c := s.connection(a.viewer, want.ID, r.ViaFields); !sameConnection(got.Graph, c) {
		return differ("graph", got.Graph, c)
	}
	if r.Explain {
		if inNames := s.explainNames(a.query, want.document); !slices.Equal(got.Explain.Names, inNames) {
			return differ("explain.names", got.Explain.Names, inNames)
		}
	}
	if r.Highlight {
		return s.checkHighlights(a.query, want.document, got.Highlights)
	}
	if len(got.Highlights) > 0 {
		return differ("highlights", got.Highlights, nil)
	}
	return nil
}

func sameConnection(a, b *search.Connection) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Hops == b.Hops && a.Mutual == b.Mutual && slices.Equal(a.Via, b.Via) && reflect.DeepEqual(a.People, b.People)
}

func nearDistances(a, b *float64) bool {
	if a == nil || b == nil {
		return a == b
	}
	return math.Abs(*a-*b) <= distanceTolerance
}

func near(a, b float64) bool { return math.Abs(a-b) <= tolerance }

func nearParts(a, b search.Explanation) bool {
	return near(a.Static, b.Static) && near(a.Graph, b.Graph) && near(a.Text, b.Text) &&
		near(a.Exact, b.Exact) && near(a.Boost, b.Boost) && near(a.Closeness, b.Closeness)
}

// Same returns an error unless two answers are equal to the last bit, apart
// from their timing, generation and cursor.
func Same(got, want *search.Result) error {
	if got.Total != want.Total || !reflect.DeepEqual(got.Facets, want.Facets) {
		return differ("total and facets", []any{got.Total, got.Facets}, []any{want.Total, want.Facets})
	}
	if !reflect.DeepEqual(got.Stats, want.Stats) {
		return differ("stats", got.Stats, want.Stats)
	}
	if len(got.Hits) != len(want.Hits) {
		return differ("number of hits", len(got.Hits), len(want.Hits))
	}
	for i := range got.Hits {
		if !reflect.DeepEqual(got.Hits[i], want.Hits[i]) {
			return differ(fmt.Sprint("hit ", i), got.Hits[i], want.Hits[i])
		}
	}
	return nil
}

// CheckPaging asks an engine for the first few pages of a request, by offset
// and by cursor, and returns an error unless each is a slice of one long page.
// That page is checked against the scan.
func (s *Scanner) CheckPaging(r Request, size, pages int, engine func(search.Request) (*search.Result, error)) error {
	r.Offset, r.Limit = 0, new(size*pages)
	long, err := engine(r.Text())
	if err != nil {
		return err
	}
	if err := s.Check(r, long); err != nil {
		return fmt.Errorf("with limit %d: %w", *r.Limit, err)
	}
	r.Limit = &size
	byCursor, byOffset := r.Text(), r.Text()
	for hits := range slices.Chunk(long.Hits, size) {
		want := &search.Result{Total: long.Total, Facets: long.Facets, Stats: long.Stats, Hits: hits}
		more := byOffset.Offset+size < long.Total
		for _, page := range []search.Request{byOffset, byCursor} {
			got, err := engine(page)
			if err == nil {
				err = Same(got, want)
			}
			if err == nil && more != (got.Next != "") {
				err = fmt.Errorf("next is %q", got.Next)
			}
			if err != nil {
				return fmt.Errorf("%d hits from %d on (by cursor: %t): %w", size, byOffset.Offset, page.Cursor != "", err)
			}
			byCursor.Cursor = got.Next
		}
		byOffset.Offset += size
	}
	return nil
}

func differ(what string, got, want any) error {
	return fmt.Errorf("%s is %.2000s, want %.2000s", what, JSON(got), JSON(want))
}

// JSON prints a value for a failure message.
func JSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprintf("%+v", value)
	}
	return string(data)
}
