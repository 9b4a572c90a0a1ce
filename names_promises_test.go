package tsute_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// These tests hold name fields to what the manual promises. They use the plain scan's
// generator but not its answers, so a rule that is wrong in both still fails them.

// withNamesAsText returns a corpus whose schema has text fields in place of name fields.
func withNamesAsText(t *testing.T, c *plainscan.Corpus) *plainscan.Corpus {
	t.Helper()
	c, err := c.With("synonyms", nil)
	check(t, err)
	asText, err := plainscan.NewCorpus(json.RawMessage(strings.ReplaceAll(string(c.SchemaFile), `"type":"name"`, `"type":"text"`)))
	check(t, err)
	asText.Documents, asText.Edges = c.Documents, c.Edges
	return asText
}

// allIDs returns, in order, the ids of all that a request finds in a small index.
func allIDs(t *testing.T, ask engine, r plainscan.Request) (ids []string) {
	t.Helper()
	r.Offset, r.Limit, r.Fields, r.Sort = 0, new(1000), []string{}, []plainscan.SortKey{{Field: "id"}}
	for _, hit := range mustSearch(t, ask, r.Text()).Hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

func without(ids, others []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(others, id) })
}

func quoted(query []plainscan.Clause) (all []plainscan.Clause) {
	for _, clause := range query {
		clause = slices.Clone(clause)
		for i := range clause {
			clause[i].Quoted = !clause[i].Exclude
		}
		all = append(all, clause)
	}
	return all
}

func TestNameFieldsOnlyAddToText(t *testing.T) {
	t.Parallel()
	forgiven := 0
	for seed := range uint64(4) {
		g := plainscan.NewGenerator(200 + seed)
		c := randomCorpus(t, g, plainscan.Size{Documents: 200, Words: 3})
		asNames, asText := newEngine(t, c, 2), newEngine(t, withNamesAsText(t, c), 1)
		for range 100 {
			r := g.Request(c)
			r.Match = ""
			want := mustSearch(t, asText, r.Text())
			strict, inQuotes := r, r
			strict.Match, inQuotes.Query = search.Strict, quoted(r.Query)
			for _, unforgiven := range []plainscan.Request{strict, inQuotes} {
				if err := plainscan.Same(mustSearch(t, asNames, unforgiven.Text()), want); err != nil {
					t.Fatalf("seed %d: %s differs from text fields: %v", seed, plainscan.JSON(unforgiven), err)
				}
			}

			found, foundAsText := allIDs(t, asNames, r), allIDs(t, asText, r)
			if lost := without(foundAsText, found); len(lost) > 0 {
				t.Fatalf("seed %d: %s finds %q only in text fields", seed, plainscan.JSON(r), lost)
			}
			forgiven += len(found) - len(foundAsText)

			word := g.NameQuery(g.Name())[0][0].Text
			only, excluding := r, r
			only.Query = plainscan.Terms(word)
			excluding.Query = slices.Concat([]plainscan.Clause{{{Text: word, Exclude: true}}}, r.Query)
			if got, want := allIDs(t, asNames, excluding), without(found, allIDs(t, asText, only)); !slices.Equal(got, want) {
				t.Fatalf("seed %d: %s finds %q, want %q", seed, plainscan.JSON(excluding), got, want)
			}
		}
	}
	if forgiven < 100 {
		t.Errorf("only %d hits were forgiven", forgiven)
	}
}

// People whom the viewer may not see get names that fit the requests better than anyone's.
// An engine that forgave less when it had a good match would then answer differently.
func TestHiddenNamesChangeNoAnswer(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		g := plainscan.NewGenerator(300 + seed)
		c, err := randomCorpus(t, g, plainscan.Size{Documents: 300, Words: 3}).WithRule(plainscan.Not(plainscan.Where("active", "=", false)))
		check(t, err)
		viewer := c.Edges[0].From
		for range 60 {
			c.Blocks = append(c.Blocks, [2]string{c.Documents[g.IntN(len(c.Documents))].ID, viewer})
		}
		before := newEngine(t, c, 1)
		shown := append(allIDs(t, before, plainscan.Request{Request: search.Request{Viewer: viewer}}), viewer)
		var requests []search.Request
		for range 100 {
			r := g.Request(c).Text()
			r.Viewer, r.Explain, r.Highlight = viewer, true, true
			requests = append(requests, r)
		}

		renamed := *c
		renamed.Documents = slices.Clone(c.Documents)
		for i, d := range c.Documents {
			if slices.Contains(shown, d.ID) {
				continue
			}
			renamed.Documents[i].Values = slices.Clone(d.Values)
			for field, f := range c.Schema.Fields {
				if f.Type == schema.Name {
					renamed.Documents[i].Values[field] = []any{requests[g.IntN(len(requests))].Query}
				}
			}
		}
		after, tempting := newEngine(t, &renamed, 1), 0
		for _, r := range requests {
			if err := plainscan.Same(mustSearch(t, after, r), mustSearch(t, before, r)); err != nil {
				t.Fatalf("seed %d: %s: %v", seed, plainscan.JSON(r), err)
			}
			r.Unrestricted = true
			if mustSearch(t, after, r).Total > mustSearch(t, before, r).Total {
				tempting++
			}
		}
		if tempting < len(requests)/4 {
			t.Errorf("seed %d: the new names fit only %d requests", seed, tempting)
		}
	}
}

// namesCorpus returns people whose ids are their names.
func namesCorpus(t *testing.T, names []string) *plainscan.Corpus {
	t.Helper()
	c, err := plainscan.NewCorpus(object{"name": "people", "id": "id", "fields": object{"name": object{"type": "name"}}})
	check(t, err)
	for _, name := range names {
		c.Add(name, object{"name": name})
	}
	return c
}

func finds(t *testing.T, ask engine, query, id string) bool {
	t.Helper()
	return mustSearch(t, ask, search.Request{Query: query, Filter: fmt.Sprintf("id = %q", id), Limit: new(0)}).Total > 0
}

// slipsOf returns all that one slip makes of a word, where a wrong or extra letter is one of some.
func slipsOf(word, letters string) (typed []string) {
	w := []rune(word)
	for i := range len(w) + 1 {
		before := string(w[:i])
		for _, r := range letters {
			typed = append(typed, before+string(r)+string(w[i:]))
			if i < len(w) {
				typed = append(typed, before+string(r)+string(w[i+1:]))
			}
		}
		if i < len(w) {
			typed = append(typed, before+string(w[i+1:]))
		}
		if i+1 < len(w) {
			typed = append(typed, before+string(w[i+1])+string(w[i])+string(w[i+2:]))
		}
	}
	slices.Sort(typed)
	return slices.Compact(typed)
}

func TestEverySlipIsForgiven(t *testing.T) {
	t.Parallel()
	words := strings.Fields("smith aaron hanna ababa müller guðrún michael takahashi elizabeth alexandra mississippi featherstone иванов фёдорович たかはしや")
	var people []string
	for _, word := range words {
		people = append(people, word+" quill")
	}
	// With these the index's lists of parts and of keys have more than one window.
	g := plainscan.NewGenerator(1)
	for range 9000 {
		name := make([]byte, 8*7-1)
		for i := range name {
			if name[i] = byte('a' + g.IntN(12)); i%7 == 6 {
				name[i] = ' '
			}
		}
		people = append(people, string(name))
	}
	ask := newEngine(t, namesCorpus(t, people), 1)
	for _, word := range words {
		id, stranger := word+" quill", "x"
		if first := []rune(word)[0]; first > 'z' {
			stranger = string(first + 1) // of the word's own script
		}
		var missed []string
		for _, typed := range slipsOf(word, word+stranger) {
			for _, query := range []string{typed, typed + " quill"} {
				if !finds(t, ask, query, id) {
					missed = append(missed, query)
				}
			}
		}
		for _, once := range slipsOf(word, stranger) {
			for _, twice := range slipsOf(once, stranger) {
				if len([]rune(twice)) >= 9 && !finds(t, ask, twice, id) {
					missed = append(missed, twice)
				}
			}
		}
		if len(missed) > 0 {
			t.Errorf("%s is not found by %d slips, such as %q", word, len(missed), missed[:min(len(missed), 20)])
		}
	}
}

func TestNoSlipsInDigitsKanjiOrThreeLetters(t *testing.T) {
	t.Parallel()
	// Each slip is made in word, with some letters, and tried if it leaves no more than most.
	cases := []struct {
		before, word, letters string
		most                  int
	}{
		{"", "19845", "07", 99}, {"", "5550123987", "46", 99}, {"wren", "42", "7", 99}, {"featherstone", "19845", "07", 99},
		{"", "山田太郎", "中子", 99}, {"", "勅使河原三郎", "中子", 99}, {"", "国立研究開発法人理化学研究所", "中子", 99}, {"", "남궁민준서", "이수", 99},
		{"", "ted", "xa", 3}, {"", "mark", "xe", 3}, {"", "ひろみ", "かた", 3}, {"", "ива", "ж", 3},
	}
	var people []string
	for _, c := range cases {
		people = append(people, c.before+c.word)
	}
	ask := newEngine(t, namesCorpus(t, people), 1)
	for _, c := range cases {
		id := c.before + c.word
		for _, typed := range slipsOf(c.word, c.letters) {
			if strings.Contains(id, c.before+typed) || len([]rune(typed)) > c.most {
				continue
			}
			if finds(t, ask, c.before+typed, id) {
				t.Errorf("%s finds %s", c.before+typed, id)
			}
		}
		if !finds(t, ask, id, id) {
			t.Errorf("%s does not find itself", id)
		}
	}
}

// contest is a query, and two names of which the first must score higher.
type contest struct{ query, winner, loser string }

var (
	amongEquals = []contest{
		{"josé", "José Quill", "Jose Quill"},
		{"jose", "Jose Quill", "José Quill"},
		{"jose quill", "Jose Quill", "José Quill"},
		{"marta quill", "Marta Quill", "Quill Marta"},
		{"marta quill", "Marta Quill Holt", "Quill Marta Holt"},
		{"山田 太郎", "山田 太郎", "太郎 山田"},
		{"mueller", "Hans Mueller", "Hans Müller"},
		{"mueller", "Hans Müller", "Hans Mualler"},
		{"obrien", "Pat Obrien", "Pat O'Brien"},
		{"obrien", "Pat O'Brien", "Pat Obrian"},
		{"pat obrien", "Pat O'Brien", "Pat Obrian"},
		{"takahashi", "Ken Takahashi", "ケン タカハシ"},
		{"takahashi", "ケン タカハシ", "Ken Takanashi"},
		{"micheal", "Micheal Quill", "Michael Quill"},
		{"やまだ", "ヤマダ ハナコ", "山田 花子"},
		{"yamada", "ヤマダ ハナコ", "山田 花子"},
		{"sato", "サトウ ハナコ", "佐藤 花子"},
	}
	strangerOverFriend = []contest{
		{"micheal", "Micheal", "Michael"},
		{"marta quill", "Marta Quill", "Martha Quill"},
		{"quill marta", "Marta Quill", "Quill Martha"},
		{"hans mueller", "Hans Müller", "Hans Mualler"},
		{"pat obrien", "Pat O'Brien", "Pat Obrian"},
		{"takahashi ken", "タカハシ ケン", "Takanashi Ken"},
		{"mary ann van holten", "Mary Ann van Holten", "Mary Ann van Holton"},
	}
	friendOverStranger = []contest{
		{"dan", "Daniel Quill", "Dan Lee"},
		{"dan", "Daniel", "Lee Dan"},
		{"marta qui", "Marta Quill", "Marta Qui Holt"},
		{"ゆう", "ユウスケ タナカ", "ユウ タナカ"},
	}
)

func TestRankingOfNames(t *testing.T) {
	t.Parallel()
	c, err := plainscan.NewCorpus(object{
		"name": "people", "id": "id",
		"fields":  object{"name": object{"type": "name"}, "karma": object{"type": "int"}},
		"ranking": object{"signals": []object{{"field": "karma", "half": 100}}},
	})
	check(t, err)
	// These give static scores of 0, a half and nearly 1.
	karmas := []int64{0, 100, 1e9}
	id := func(name string, karma int64) string { return fmt.Sprint(name, "/", karma) }
	// A viewer is named after their friends and the number of their other friends, which sets the closeness.
	others := []int{0, 30, 1500}
	viewer := func(others int, friends ...string) string { return fmt.Sprint(friends, others) }
	befriend := func(friends ...string) {
		for _, n := range others {
			v := viewer(n, friends...)
			for _, friend := range friends {
				c.Edges = append(c.Edges, plainscan.Edge{From: v, To: friend})
			}
			for i := range n {
				c.Edges = append(c.Edges, plainscan.Edge{From: v, To: fmt.Sprint("other", i)})
			}
		}
	}
	type trial struct {
		contest
		friends []string
	}
	var trials []trial
	try := func(x contest, winnerKarma, loserKarma int64, winnerIsFriend, loserIsFriend bool) {
		c.Add(id(x.winner, winnerKarma), object{"name": x.winner, "karma": winnerKarma})
		c.Add(id(x.loser, loserKarma), object{"name": x.loser, "karma": loserKarma})
		next := trial{contest: contest{x.query, id(x.winner, winnerKarma), id(x.loser, loserKarma)}}
		if winnerIsFriend {
			next.friends = append(next.friends, next.winner)
		}
		if loserIsFriend {
			next.friends = append(next.friends, next.loser)
		}
		befriend(next.friends...)
		trials = append(trials, next)
	}
	for _, karma := range karmas {
		for _, x := range amongEquals {
			try(x, karma, karma, false, false)
			try(x, karma, karma, true, true)
		}
		for _, x := range friendOverStranger {
			try(x, karma, karma, true, false)
		}
		for _, x := range strangerOverFriend {
			try(x, 0, karma, false, true)
		}
	}
	// With edges that point one way, one viewer's friends lead to no other's.
	c, err = c.With("graph", object{"directed": true})
	check(t, err)
	ask := newEngine(t, c, 2)
	for _, x := range trials {
		for _, n := range others {
			r := search.Request{Query: x.query, Viewer: viewer(n, x.friends...), Filter: fmt.Sprintf("id IN [%q, %q]", x.winner, x.loser), Explain: true}
			hits := mustSearch(t, ask, r).Hits
			if len(hits) != 2 || hits[0].ID != x.winner || hits[0].Score <= hits[1].Score {
				t.Errorf("%s should find %s and then %s, but finds %s", plainscan.JSON(r), x.winner, x.loser, plainscan.JSON(hits))
			}
		}
	}
}
