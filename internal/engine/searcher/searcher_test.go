package searcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/rank"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// These tests make each part of a request twice: as text for the searcher, and as a
// plain function of a person. The expected answer comes from trying every person.

// trial is a request and its plain meaning.
type trial struct {
	Request
	clauses [][]term
	filter  func(*person) bool
	team    int
	weights schema.Weights
	// sortValue is nil for the order of scores. It gives 0 for a missing value.
	sortValue  func(*person) int
	descending bool
	// order, unless it is nil, takes the place of both.
	order func(a, b match) int
	// mutual has the number of mutual friends, by node.
	mutual map[uint32]uint32
}

type term struct {
	text    string
	exclude bool
}

func newTrial() *trial {
	return &trial{
		Request: Request{Search: &search.Request{Unrestricted: true}, Page: Page{Limit: 10}},
		filter:  func(*person) bool { return true },
		weights: testSchema.Ranking.Weights,
	}
}

// addText adds whole words, and cuts of two words: prefixes, infixes and phrases.
func (tr *trial) addText(dice *rand.Rand) {
	var clauses []string
	for range 1 + dice.IntN(2) {
		var clause []term
		var texts []string
		for range 1 + dice.IntN(4)/3 {
			text := randomWords(dice, 1+dice.IntN(2))
			if dice.IntN(2) == 0 {
				start := dice.IntN(len(text) - 1)
				text = strings.TrimSpace(text[start:min(len(text), start+2+dice.IntN(6))])
			}
			exclude := dice.IntN(6) == 0
			clause = append(clause, term{text, exclude})
			texts = append(texts, map[bool]string{true: "-"}[exclude]+`"`+text+`"`)
		}
		tr.clauses = append(tr.clauses, clause)
		clauses = append(clauses, strings.Join(texts, " OR "))
	}
	tr.Search.Query = strings.Join(clauses, " ")
}

// addLetters adds one term of one or two letters, whose total the dictionary has.
func (tr *trial) addLetters(dice *rand.Rand) {
	word := randomWords(dice, 1)
	start := dice.IntN(len(word) - 1)
	tr.Search.Query = word[start : start+1+dice.IntN(2)]
	tr.clauses = [][]term{{{text: tr.Search.Query}}}
}

// addWeights may leave a part out, or let it outweigh the rest.
func (tr *trial) addWeights(dice *rand.Rand) {
	pick := func(weights ...float64) float64 { return weights[dice.IntN(len(weights))] }
	w := &tr.weights
	w.Static, w.Graph, w.Text, w.Exact = pick(0, 1, 9), pick(0, 0.1, 2, 50), pick(0, 0.5, 1, 1), pick(0, 0.1, 5)
	tr.Search.Weights = map[string]float64{"static": w.Static, "graph": w.Graph, "text": w.Text, "exact": w.Exact}
}

// tiePool leaves the members two scores, so that many are exactly at the threshold.
func (tr *trial) tiePool(*rand.Rand) {
	for i, score := range tr.Viewer.Pool.Scores {
		tr.Viewer.Pool.Scores[i] = 1 << (10 + score%2*12)
	}
}

func (tr *trial) addFilter(dice *rand.Rand) { tr.Search.Filter, tr.filter = tr.randomFilter(dice, 3) }

func (tr *trial) randomFilter(dice *rand.Rand, depth int) (string, func(*person) bool) {
	if depth > 0 && dice.IntN(3) > 0 {
		left, l := tr.randomFilter(dice, depth-1)
		right, r := tr.randomFilter(dice, depth-1)
		switch dice.IntN(5) {
		case 0:
			return "NOT (" + left + ")", func(p *person) bool { return !l(p) }
		case 1:
			return "(NOT (" + left + ") AND NOT (" + right + "))", func(p *person) bool { return !l(p) && !r(p) }
		case 2:
			return "(" + left + " AND " + right + ")", func(p *person) bool { return l(p) && r(p) }
		}
		return "(" + left + " OR " + right + ")", func(p *person) bool { return l(p) || r(p) }
	}
	people := sample().old.people
	a, b := &people[dice.IntN(len(people))], &people[dice.IntN(len(people))]
	switch dice.IntN(8) {
	case 0:
		return fmt.Sprintf("age %d TO %d", a.age, a.age+15), func(p *person) bool { return p.age > 0 && p.age >= a.age && p.age <= a.age+15 }
	case 1:
		return fmt.Sprintf("age IN [%d, %d, 99]", a.age, b.age), func(p *person) bool { return p.age > 0 && (p.age == a.age || p.age == b.age) }
	case 2:
		return fmt.Sprintf("posts > %d", a.posts), func(p *person) bool { return p.posts > a.posts }
	case 3:
		return fmt.Sprintf("posts < %d", a.posts), func(p *person) bool { return p.posts < a.posts }
	case 4:
		return fmt.Sprintf("_id IN [%q, %q, nobody]", a.id, b.id), func(p *person) bool { return p.id == a.id || p.id == b.id }
	case 5:
		return fmt.Sprintf("_id >= %q", a.id), func(p *person) bool { return p.id >= a.id }
	case 6:
		return "_friend", tr.isFriend
	}
	tag := tags[dice.IntN(len(tags))]
	return "tags = " + tag, func(p *person) bool { return slices.Contains(p.tags, tag) }
}

// addViewer picks someone who may have blocks, and gives them a pool and a boost.
func (tr *trial) addViewer(dice *rand.Rand) {
	w := sample()
	tr.Search.Viewer = w.old.people[dice.IntN(6)].id
	tr.Viewer = Viewer{
		ID:     tr.Search.Viewer,
		Pool:   w.randomPool(dice, 1+dice.IntN(3000), 5),
		Values: [][]schema.Value{{schema.Value(tags[dice.IntN(len(tags))])}},
	}
}

// restrict applies the visibility rule and blocks.
func (tr *trial) restrict(dice *rand.Rand) {
	tr.team = dice.IntN(4)
	tr.Search.Unrestricted = false
	tr.Search.Claims = map[string]any{"team": fmt.Sprint(tr.team)}
}

func (tr *trial) addSort(dice *rand.Rand) {
	field := "age"
	tr.sortValue = func(p *person) int { return p.age }
	if dice.IntN(2) == 0 {
		field = "posts"
		tr.sortValue = func(p *person) int { return p.posts + 1 }
	}
	tr.descending = dice.IntN(2) == 0
	tr.Search.Sort = []string{field + map[bool]string{true: ":desc", false: ":asc"}[tr.descending]}
}

// addScoreSort sorts by the score in a way that the ranker cannot prune as it does the usual one.
func (tr *trial) addScoreSort(dice *rand.Rand) {
	switch dice.IntN(3) {
	case 0:
		tr.Search.Sort = []string{"_score:asc"}
		tr.order = func(a, b match) int { return cmp.Compare(a.score, b.score) }
	case 1:
		tr.Search.Sort = []string{"_score:desc", "posts:asc"}
		tr.order = func(a, b match) int { return cmp.Or(cmp.Compare(b.score, a.score), a.posts-b.posts) }
	default:
		tr.Search.Sort = []string{"team:asc", "_score:desc"}
		tr.order = func(a, b match) int { return cmp.Or(a.team-b.team, cmp.Compare(b.score, a.score)) }
	}
}

func (tr *trial) addFacets(dice *rand.Rand) {
	tr.Search.Facets = []string{"age", "posts", "tags"}
	tr.Page.FacetLimit = 1 + dice.IntN(8)
}

func (tr *trial) addPaging(dice *rand.Rand) {
	tr.Page.Offset = dice.IntN(2) * dice.IntN(300)
	tr.Page.Limit = dice.IntN(200)
}

// addCurrent makes the search one of an older generation, as through a cursor.
func (tr *trial) addCurrent(*rand.Rand) {
	tr.Current = &Current{Shard: sample().current.Shard, Pool: tr.Viewer.Pool}
}

func (tr *trial) isFriend(p *person) bool {
	if tr.Viewer.Pool == nil {
		return false
	}
	_, found := slices.BinarySearch(tr.Viewer.Pool.Friends, p.node)
	return found
}

func (tr *trial) maySee(p *person) bool {
	if p.deleted || tr.Search.Unrestricted {
		return !p.deleted
	}
	_, blocked := slices.BinarySearch(sample().blocks[tr.Viewer.ID], p.id)
	return !blocked && (p.open || p.team == tr.team || tr.isFriend(p) || p.id == tr.Viewer.ID)
}

// quality is that of a term's best occurrence in a field, by docs/reference/ranking.md.
func quality(field, term string) float64 {
	switch {
	case !strings.Contains(field, term):
		return 0
	case strings.Contains(" "+field+" ", " "+term+" "):
		return 1
	case strings.Contains(" "+field, " "+term):
		return 0.6
	}
	return 0.3
}

// parts returns the parts of a person's score, or false if the text does not match.
func (tr *trial) parts(p *person) (rank.Parts, bool) {
	parts := rank.Parts{Static: p.static, Text: 1}
	var sum, counted float64
	var whole []string
	for _, clause := range tr.clauses {
		var best float64
		var matches, counts bool
		for _, t := range clause {
			q := max(quality(p.name, t.text), quality(p.about, t.text)/2)
			matches = matches || (q > 0) != t.exclude
			if !t.exclude {
				best, counts = max(best, q), true
			}
		}
		if !matches {
			return parts, false
		}
		if counts {
			sum += best
			counted++
			parts.Text = sum / counted
		}
		if counts && len(clause) == 1 {
			whole = append(whole, clause[0].text)
		}
	}
	if len(whole) == len(tr.clauses) && strings.Join(whole, " ") == p.name {
		parts.Exact = 1
	}
	if pool := tr.Viewer.Pool; pool != nil {
		if i, member := slices.BinarySearch(pool.Nodes, p.node); member {
			parts.Graph = rank.Graph(pool.Scores[i])
		}
		if p.id != tr.Viewer.ID && slices.Contains(p.tags, string(tr.Viewer.Values[0][0])) {
			parts.Boost = 0.25
		}
	}
	return parts, true
}

type match struct {
	*person
	score float64
}

func (tr *trial) compare(a, b match) int {
	order := cmp.Compare(b.score, a.score)
	if tr.sortValue != nil {
		x, y := tr.sortValue(a.person), tr.sortValue(b.person)
		order = x - y
		if tr.descending || x == 0 || y == 0 {
			order = -order
		}
	}
	if tr.order != nil {
		order = tr.order(a, b)
	}
	if order != 0 {
		return order
	}
	return strings.Compare(a.id, b.id)
}

// expect returns all of the matches in order, and the places of the visible friends.
func (tr *trial) expect() (matches []match, friends []uint32) {
	w := sample()
	visibleNow := make([]bool, len(w.old.people))
	for i := 0; tr.Current != nil && i < len(w.current.people); i++ {
		if p := &w.current.people[i]; tr.maySee(p) {
			visibleNow[p.node] = true
		}
	}
	for i := range w.old.people {
		p := &w.old.people[i]
		if !tr.maySee(p) || tr.Current != nil && !visibleNow[p.node] {
			continue
		}
		if tr.isFriend(p) {
			friends = append(friends, uint32(slices.Index(tr.Viewer.Pool.Friends, p.node)))
		}
		if !tr.filter(p) {
			continue
		}
		if parts, ok := tr.parts(p); ok {
			matches = append(matches, match{p, rank.Score(&tr.weights, parts)})
		}
	}
	slices.SortFunc(matches, tr.compare)
	slices.Sort(friends)
	return matches, friends
}

func (tr *trial) values(p *person, field string) []schema.Value {
	switch {
	case field == "_mutual":
		return []schema.Value{schema.IntValue(int64(tr.mutual[p.node]))}
	case field != "_hops":
		return p.values(testSchema.FieldIndex(field))
	case tr.hops(p) == 0:
		return nil
	}
	return []schema.Value{schema.IntValue(int64(tr.hops(p)))}
}

func (tr *trial) commonest(matches []match, field string, limit int) (counts []Count) {
	byValue := map[schema.Value]int{}
	for _, m := range matches {
		for _, v := range tr.values(m.person, field) {
			byValue[v]++
		}
	}
	for v, n := range byValue {
		counts = append(counts, Count{v, n})
	}
	slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Value, b.Value)) })
	return counts[:min(limit, len(counts))]
}

// check holds a page, and the page after its last hit, to the expected answer.
func (tr *trial) check(ctx context.Context, s *Searcher, matches []match, friends []uint32) error {
	request := tr.Request
	rest := matches[min(request.Page.Offset, len(matches)):]
	for range 2 {
		reply, err := s.Search(ctx, sample().old.Shard, &request)
		if err != nil {
			return err
		}
		want := rest[:min(request.Page.Limit, len(rest))]
		if reply.Total != len(matches) || len(reply.Hits) != len(want) {
			return fmt.Errorf("got %d hits of %d, want %d of %d", len(reply.Hits), reply.Total, len(want), len(matches))
		}
		for i, hit := range reply.Hits {
			if hit.Key.ID != want[i].id || hit.Score != want[i].score || hit.Record != nil && hit.Record.ID() != want[i].id {
				return fmt.Errorf("hit %d is %s with %+v and score %v, want %+v with %v", i, hit.Key.ID, hit.Parts, hit.Score, *want[i].person, want[i].score)
			}
		}
		for i, name := range tr.Search.Facets {
			if want := tr.commonest(matches, name, request.Page.FacetLimit); !slices.Equal(reply.Facets[i], want) {
				return fmt.Errorf("facet %s is %v, want %v", name, reply.Facets[i], want)
			}
		}
		if got := slices.Sorted(slices.Values(reply.Friends)); !slices.Equal(got, friends) {
			return fmt.Errorf("the visible friends are %v, want %v", got, friends)
		}
		if len(want) == 0 {
			break
		}
		request.Page.After = &reply.Hits[len(want)-1].Key
		request.Page.Offset = 0
		rest = rest[len(want):]
	}
	return nil
}

type step = func(*trial, *rand.Rand)

func TestSearchAgreesWithTryingEveryone(t *testing.T) {
	// The first takes the segments in parallel, and has to estimate the scores and ids that it has
	// not fetched. The second takes the large segment first.
	cold, inPlace := New(coldBlobs{memoryBlobs{sample(), false}}), New(memoryBlobs{sample(), true})
	for _, test := range []struct {
		name              string
		trials            uint64
		always, sometimes []step
	}{
		{"deletions and top k", 3, nil, []step{(*trial).addPaging}},
		{"text", 30, []step{(*trial).addText}, []step{(*trial).addPaging}},
		{"filters", 20, []step{(*trial).addFilter}, []step{(*trial).addViewer}},
		{"pool and boosts", 12, []step{(*trial).addViewer}, []step{(*trial).addText}},
		{"letters with a pool", 14, []step{(*trial).addViewer, (*trial).addLetters}, []step{(*trial).addWeights, (*trial).tiePool, (*trial).addPaging}},
		{"weights", 10, []step{(*trial).addViewer, (*trial).addText, (*trial).addWeights}, []step{(*trial).tiePool}},
		{"visibility and blocks", 16, []step{(*trial).addViewer, (*trial).restrict}, []step{(*trial).addText}},
		{"an older generation", 8, []step{(*trial).addViewer, (*trial).addCurrent}, []step{(*trial).restrict}},
		{"sorts", 8, []step{(*trial).addSort}, []step{(*trial).addFilter, (*trial).addPaging}},
		{"sorts with the score", 6, []step{(*trial).addText, (*trial).addScoreSort}, []step{(*trial).addViewer, (*trial).addWeights, (*trial).addPaging}},
		{"graph filters", 12, []step{(*trial).addViewer, (*trial).addSecondDegree, (*trial).addGraphFilter}, []step{(*trial).addText, (*trial).addGraphFacets}},
		{"graph sorts", 16, []step{(*trial).addViewer, (*trial).addSecondDegree, (*trial).addGraphSort}, []step{(*trial).addGraphFilter, (*trial).addPaging}},
		{"everything", 16, nil, []step{
			(*trial).addText, (*trial).addFilter, (*trial).addViewer, (*trial).restrict,
			(*trial).addSort, (*trial).addFacets, (*trial).addPaging, (*trial).addCurrent,
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			for seed := range test.trials {
				dice := rand.New(rand.NewPCG(seed, uint64(len(test.name))))
				tr := newTrial()
				for _, add := range test.always {
					add(tr, dice)
				}
				for _, add := range test.sometimes {
					if dice.IntN(2) == 0 {
						add(tr, dice)
					}
				}
				if tr.Viewer.Pool != nil {
					tr.Viewer.Pool.Key = fmt.Sprint(test.name, seed)
				}
				matches, friends := tr.expect()
				// A prefetch knows no pool, so nothing that it leaves in the caches may depend on one.
				if err := cold.Prefetch(t.Context(), sample().old.Shard, tr.Search); err != nil {
					t.Fatalf("seed %d, %+v: %v", seed, *tr.Search, err)
				}
				for i, s := range []*Searcher{cold, inPlace} {
					if err := tr.check(t.Context(), s, matches, friends); err != nil {
						t.Fatalf("seed %d, searcher %d, %+v, %+v: %v", seed, i, *tr.Search, tr.Page, err)
					}
				}
			}
		})
	}
}

func TestFetchLeavesOutTheDeleted(t *testing.T) {
	w := sample()
	live := map[string]bool{}
	for _, p := range w.current.people {
		live[p.id] = live[p.id] || !p.deleted
	}
	ids := []string{"nobody"}
	for _, p := range w.old.people[:300] {
		ids = append(ids, p.id)
	}
	records := must(New(memoryBlobs{world: w}).Fetch(t.Context(), w.current.Shard, ids))
	for i, id := range ids {
		if found := len(records[i]) > 0; found != live[id] || found && records[i].ID() != id {
			t.Errorf("%s: got %q", id, records[i])
		}
	}
}

func TestCancelledSearchGivesNoAnswer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := New(memoryBlobs{world: sample()}).Search(ctx, sample().old.Shard, &newTrial().Request)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkSearch(b *testing.B) {
	w := sample()
	viewer := Viewer{ID: w.old.people[2].id, Pool: w.randomPool(rand.New(rand.NewPCG(1, 1)), 3000, 15)}
	claims := map[string]any{"team": "1"}
	for _, test := range []struct {
		name   string
		search search.Request
		// newViewer keeps the pool from being found in the cache.
		newViewer bool
	}{
		{name: "everyone"},
		{name: "word", search: search.Request{Query: "ann"}},
		{name: "phrase", search: search.Request{Query: `"new york" -tea`}},
		{name: "filter", search: search.Request{Filter: "age 20 TO 39 AND posts > 100"}},
		{name: "ids", search: search.Request{Filter: fmt.Sprintf("_id IN [%q, %q]", w.old.people[9].id, w.old.people[69000].id)}},
		{name: "sort", search: search.Request{Sort: []string{"posts:desc"}}},
		{name: "facets", search: search.Request{Facets: []string{"age", "tags"}}},
		{name: "friends", search: search.Request{Filter: "_friend", Viewer: viewer.ID}},
		{name: "visibility", search: search.Request{Viewer: viewer.ID, Claims: claims}},
		{name: "new viewer", search: search.Request{Viewer: viewer.ID, Claims: claims}, newViewer: true},
	} {
		b.Run(test.name, func(b *testing.B) {
			s := New(memoryBlobs{w, true})
			test.search.Unrestricted = test.search.Claims == nil
			request := &Request{Search: &test.search, Page: Page{Limit: 10, FacetLimit: 20}}
			if test.search.Viewer != "" {
				request.Viewer = viewer
			}
			for i := 0; b.Loop(); i++ {
				if test.newViewer {
					viewer.Pool.Key = fmt.Sprint(i)
				}
				must(s.Search(b.Context(), w.old.Shard, request))
			}
		})
	}
}
