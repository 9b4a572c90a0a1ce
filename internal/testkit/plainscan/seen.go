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

// These are the features of the graph and the map that Scanner.Saw is told of.
const (
	WeightedPool  = "graph: a viewer's friendships differ in weight"
	hopsFilter    = "graph: a hit of the second degree, filtered by _hops"
	mutualFilter  = "graph: a hit of the second degree, filtered by _mutual"
	hopsSort      = "graph: a hit of the second degree, sorted by _hops"
	mutualSort    = "graph: a hit of the second degree, sorted by _mutual"
	closenessSort = "graph: a hit in the pool, sorted by _closeness"
	hopsFacet     = "graph: a facet of _hops has both values"
	mutualFacet   = "graph: a facet of _mutual has three values"
	viaPeople     = "graph: via_fields shows someone"
	insideCircle  = "place: someone in a circle"
	DistanceSort  = "place: a hit sorted by distance"
	NearBoost     = "place: a boost"
)

// These are the cases that only changes bring about.
const (
	weightChanged = "changes: a viewer's friendship has another weight than in the last build"
	firstWeight   = "changes: a viewer has a weight, and the last build had none"
	graphCursor   = "changes: a later generation changes _hops or _mutual under a cursor"
)

// These are the corners of the features.
const (
	cappedWeight     = "graph: a viewer has the heaviest weight"
	shareOfNothing   = "graph: a friendship is too light to pass anything on"
	viaByCloseness   = "graph: via is not the smallest ids"
	viaTie           = "graph: a tie decides who is in via"
	outsidePool      = "graph: a hit of the second degree outside the pool, by _hops or _mutual"
	hiddenMutual     = "graph: a hidden friend is left out of _hops or _mutual"
	insideEdge       = "place: a centimetre or less inside a circle"
	outsideEdge      = "place: a centimetre or less outside a circle"
	acrossMeridian   = "place: in a circle across the 180th meridian"
	acrossPole       = "place: in a circle across a pole"
	antipode         = "place: a distance to the antipode"
	equalPlaces      = "place: equal places, sorted by distance"
	equalDistances   = "place: other places at one distance, sorted by it"
	missingPlace     = "place: a missing one, sorted by distance"
	hiddenPlaceBoost = "place: a boost by a hidden one"

	pathTooLong           = "path: none, for five hops"
	pathToHidden          = "path: none, to someone near who is hidden"
	pathToNoDocument      = "path: none, to an id that has no document"
	pathAroundHidden      = "path: longer, around someone who is hidden"
	pathCutByHidden       = "path: none, but through someone who is hidden"
	pathChoiceOfFriend    = "path: a choice of the viewer's friends"
	pathChoiceFurtherOn   = "path: a choice further on"
	pathThroughNoDocument = "path: through an id that has no document"
)

// GraphFeatures lists each way to ask the graph and the map, as Scanner.Saw is told of it.
func GraphFeatures() []string {
	features := []string{
		WeightedPool, hopsFilter, mutualFilter, hopsSort, mutualSort, closenessSort, hopsFacet, mutualFacet, viaPeople,
		insideCircle, DistanceSort, NearBoost,
	}
	for hops := range maxPathHops + 1 {
		features = append(features, pathOf(hops))
	}
	return features
}

// GraphCases lists GraphFeatures and their corners, all of which can come up in one generation.
func GraphCases() []string {
	return append(GraphFeatures(),
		cappedWeight, shareOfNothing, viaByCloseness, viaTie, outsidePool, hiddenMutual,
		insideEdge, outsideEdge, acrossMeridian, acrossPole, antipode, equalPlaces, equalDistances, missingPlace, hiddenPlaceBoost,
		pathTooLong, pathToHidden, pathToNoDocument, pathAroundHidden, pathCutByHidden,
		pathChoiceOfFriend, pathChoiceFurtherOn, pathThroughNoDocument,
	)
}

// LinkCases lists what Scanner.Saw can be told of the weights that links have given.
func LinkCases() []string { return []string{weightChanged, firstWeight} }

// GuardedCases lists what Scanner.Saw can be told of people who are hidden, from a cursor too.
func GuardedCases() []string {
	return []string{hiddenMutual, pathToHidden, pathAroundHidden, pathCutByHidden, graphCursor}
}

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
	s.sawIf(len(got.Facets[hopsField]) == 2, hopsFacet)
	s.sawIf(len(got.Facets[mutualField]) >= 3, mutualFacet)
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
	s.sawIf(len(weights) > 1, WeightedPool)
	s.sawIf(slices.Contains(weights, maxWeight), cappedWeight)
	s.sawIf(len(weights) > 1 && !s.degrees.isWeighted(), firstWeight)
	for friend, weight := range v.friends {
		s.sawIf(s.degrees.has(v.id, friend) && s.degrees[v.id][friend] != weight, weightChanged)
	}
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
	if v.hops(id) == 2 {
		s.sawIf(r.Filter.reads(hopsField), hopsFilter)
		s.sawIf(r.Filter.reads(mutualField), mutualFilter)
		s.sawIf(r.sortsBy(hopsField), hopsSort)
		s.sawIf(r.sortsBy(mutualField), mutualSort)
	}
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
			s.sawIf(0 <= margin, insideCircle)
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
			s.Saw(NearBoost)
			s.sawIf(s.schema.Fields[s.schema.FieldIndex(boost.Near)].Hidden, hiddenPlaceBoost)
		}
	}
	distance := s.distanceM(r, m.document)
	s.sawIf(distance != nil && *distance > math.Pi*earthRadius-1, antipode)
	if first := a.sort[0].Field; s.isPlace(first) {
		s.sawIf(distance != nil, DistanceSort)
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
