package plainscan

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// These are the cases of the graph and the map that Scanner.Saw is told of.
const (
	weightedPool     = "graph: a viewer's friendships differ in weight"
	cappedWeight     = "graph: a viewer has the heaviest weight"
	shareOfNothing   = "graph: a friendship is too light to pass anything on"
	viaByCloseness   = "graph: via is not the smallest ids"
	viaTie           = "graph: a tie decides who is in via"
	viaPeople        = "graph: via_fields shows someone"
	outsidePool      = "graph: a hit of the second degree outside the pool, by _hops or _mutual"
	hiddenMutual     = "graph: a hidden friend is left out of _hops or _mutual"
	graphFacet       = "graph: a facet of _mutual has three values"
	closenessSort    = "graph: a hit in the pool, sorted by _closeness"
	graphCursor      = "graph: a later generation changes _hops or _mutual under a cursor"
	insideEdge       = "place: a centimetre or less inside a circle"
	outsideEdge      = "place: a centimetre or less outside a circle"
	acrossMeridian   = "place: in a circle across the 180th meridian"
	acrossPole       = "place: in a circle across a pole"
	antipode         = "place: a distance to the antipode"
	equalPlaces      = "place: equal places, sorted by distance"
	equalDistances   = "place: other places at one distance, sorted by it"
	missingPlace     = "place: a missing one, sorted by distance"
	nearBoost        = "place: a boost"
	hiddenPlaceBoost = "place: a boost by a hidden one"

	pathTooLong           = "path: none, for five hops"
	pathToHidden          = "path: none, to someone near who is hidden"
	pathToNoDocument      = "path: none, to an id that has no document"
	pathAroundHidden      = "path: longer, around someone who is hidden"
	pathCutByHidden       = "path: none, but through someone who is hidden"
	pathThroughNoDocument = "path: through an id that has no document"
)

// GraphCases lists what Scanner.Saw can be told of the graph and the map in one generation.
func GraphCases() []string {
	cases := []string{
		weightedPool, cappedWeight, shareOfNothing, viaByCloseness, viaTie, viaPeople, outsidePool, hiddenMutual, graphFacet, closenessSort,
		insideEdge, outsideEdge, acrossMeridian, acrossPole, antipode, equalPlaces, equalDistances, missingPlace, nearBoost, hiddenPlaceBoost,
		pathTooLong, pathToHidden, pathToNoDocument, pathAroundHidden, pathCutByHidden, pathThroughNoDocument,
	}
	for hops := range maxPathHops + 1 {
		cases = append(cases, pathOf(hops))
	}
	return cases
}

// CursorCases lists what Scanner.Saw can be told of a cursor's older generation.
func CursorCases() []string { return []string{graphCursor} }

func pathOf(hops int) string { return fmt.Sprintf("path: %d hops", hops) }

// Tally returns a Scanner.Saw for parallel subtests. When they have ended it logs the
// counts and, if ranInFull says so, fails the test for each wanted case that never came up.
func Tally(t *testing.T, wanted []string, ranInFull func() bool) func(string) {
	var mu sync.Mutex
	counts := map[string]int{}
	t.Cleanup(func() {
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			t.Logf("%6d  %s", counts[name], name)
		}
		for _, name := range wanted {
			if counts[name] == 0 && ranInFull() {
				t.Errorf("this never came up: %s", name)
			}
		}
	})
	return func(name string) {
		mu.Lock()
		defer mu.Unlock()
		counts[name]++
	}
}

func (s *Scanner) sawIf(applies bool, name string) {
	if applies && s.Saw != nil {
		s.Saw(name)
	}
}

// sawAnswer tells of the cases in an answer that has passed Check.
func (s *Scanner) sawAnswer(r Request, a *answer, page []*match, got *search.Result) {
	if s.Saw == nil || len(page) == 0 {
		return
	}
	s.sawWeights(a.viewer)
	s.sawCircles(r.Filter, a.viewer)
	s.sawIf(len(got.Facets[mutualField]) >= 3, graphFacet)
	for i, m := range page {
		for _, way := range m.grade.ways() {
			s.Saw(way)
		}
		s.sawConnection(r, a.viewer, m.ID)
		s.sawPlaces(r, a, m, page[max(0, i-1)])
	}
}

func (s *Scanner) sawWeights(v viewer) {
	weights := slices.Compact(slices.Sorted(maps.Values(v.friends)))
	s.sawIf(len(weights) > 1, weightedPool)
	s.sawIf(slices.Contains(weights, maxWeight), cappedWeight)
	if p := s.schema.Graph; len(p.Keep) == 0 || len(v.friends) > int(p.MaxFanout) {
		return
	}
	for friend := range v.friends {
		theirs := slices.Sorted(maps.Values(s.friends[friend]))
		s.sawIf(len(theirs) > 0 && v.pool[friend]*theirs[0] < theirs[len(theirs)-1], shareOfNothing)
	}
}

func (s *Scanner) sawConnection(r Request, v viewer, id string) {
	named := v.nameable(id)
	if len(named) > maxVia {
		s.sawIf(slices.Max(named[:maxVia]) > slices.Min(named[maxVia:]), viaByCloseness)
		s.sawIf(v.pool[named[maxVia-1]] == v.pool[named[maxVia]], viaTie)
	}
	s.sawIf(len(named) > 0 && len(r.ViaFields) > 0, viaPeople)
	s.sawIf(r.sortsBy(closenessField) && v.closeness(id) > 0, closenessSort)
	if r.readsSecondDegree() {
		s.sawIf(v.hops(id) == 2 && v.pool[id] == 0, outsidePool)
		for friend := range v.friends {
			s.sawIf(!v.goesThrough(friend) && s.friends.has(friend, id), hiddenMutual)
		}
	}
}

func (s *Scanner) sawCircles(f Filter, v viewer) {
	for _, operand := range f.Operands {
		s.sawCircles(operand, v)
	}
	if f.Circle == nil {
		return
	}
	const centimetre = 0.01
	centre, isSmall := f.Circle.Centre, f.Circle.Radius*metresPer[f.Circle.Unit] < 1e6
	for _, d := range s.docs {
		if p, found := s.place(d, f.Field); found && v.visible[d.ID] {
			margin, apart := f.Circle.margin(p), math.Abs(p[1]-centre[1])
			s.sawIf(0 <= margin && margin < centimetre, insideEdge)
			s.sawIf(-centimetre < margin && margin < 0, outsideEdge)
			s.sawIf(isSmall && margin >= 0 && apart > 350, acrossMeridian)
			s.sawIf(isSmall && margin >= 0 && apart > 120 && apart < 240, acrossPole)
		}
	}
}

func (s *Scanner) sawPlaces(r Request, a *answer, m, previous *match) {
	for _, boost := range s.schema.Ranking.Boosts {
		_, hitHas := s.place(m.document, boost.Near)
		_, viewerHas := s.place(s.docs[a.viewer.id], boost.Near)
		if hitHas && viewerHas && m.ID != a.viewer.id {
			s.Saw(nearBoost)
			s.sawIf(s.schema.Fields[s.schema.FieldIndex(boost.Near)].Hidden, hiddenPlaceBoost)
		}
	}
	distance := s.distanceM(r, m.document)
	s.sawIf(distance != nil && *distance > math.Pi*earthRadius-1, antipode)
	if first := a.sort[0].Field; s.isPlace(first) {
		s.sawIf(distance == nil, missingPlace)
		if distance != nil && m != previous && nearKeys(m.keys[0], previous.keys[0]) {
			s.sawIf(m.keys[0].from == previous.keys[0].from, equalPlaces)
			s.sawIf(m.keys[0].from != previous.keys[0].from, equalDistances)
		}
	}
}

func (s *Scanner) sawPath(v viewer, to string, hops int, reached bool) {
	if s.Saw == nil {
		return
	}
	freeHops, reachedFreely := s.friends.walk(v.id, func(string) bool { return true })[to]
	isNear := reached && hops <= maxPathHops
	switch {
	case s.docs[to] == nil:
		s.sawIf(isNear, pathToNoDocument)
	case !v.visible[to]:
		s.sawIf(isNear, pathToHidden)
	case isNear:
		s.Saw(pathOf(hops))
		s.sawIf(freeHops < hops, pathAroundHidden)
	default:
		s.sawIf(reached && hops == maxPathHops+1, pathTooLong)
		s.sawIf(reachedFreely && freeHops <= maxPathHops, pathCutByHidden)
	}
}
