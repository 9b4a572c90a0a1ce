package promises

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
	"github.com/tsute-search/tsute/shardfmt"
)

type object = map[string]any

// history is what happens to an index before it is frozen, and next after.
type history struct {
	first  *plainscan.Corpus
	shards int
	// inPieces has a job build it, with so many ends of edges to a piece of the graph.
	inPieces int
	batches  [][]plainscan.Change
	next     []plainscan.Change
}

func (h history) states() map[string]*plainscan.Corpus {
	now := h.first.Apply(slices.Concat(h.batches...))
	later := now.Apply(h.next)
	return map[string]*plainscan.Corpus{built: h.first, frozen: now, settled: now.Compacted(), changed: later, changedSettled: later.Compacted()}
}

var asOf = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

// frozenRule is the visibility rule of the index people, in every frozen format.
var frozenRule = plainscan.Or(plainscan.Where("region", "=", plainscan.Claim("region")), plainscan.Where("active", "=", true), plainscan.IsFriend, plainscan.IsViewer)

func histories() map[string]history {
	g := plainscan.NewGenerator(1)
	people := varied(g, object{
		"name": "people", "graph": object{"keep": []int{5, 12}, "max_fanout": 12},
	}, plainscan.Size{Documents: 50, Words: 4, LongTexts: 1, Weighted: true})
	// rebuildAsNames looks for this text.
	people.first.Documents[20].Values[people.first.Schema.FieldIndex("name")] = []any{"かかか"}
	people.first = sure(people.first.WithRule(frozenRule))
	people.first.Blocks = g.Blocks(people.first)
	people.batches[0] = append(people.batches[0], g.BlockChanges(people.first)...)
	follows := varied(g, object{
		"name": "follows", "graph": object{"directed": true, "alpha": 3, "scorer": "scorer.wasm"}, "partition": object{"by": "active"},
	}, plainscan.Size{Documents: 30, Words: 3})
	// The generator may leave a field empty, and this one has to make three partitions.
	for i, active := range [][]any{{true}, {false}, nil} {
		follows.first.Documents[10+i].Values[follows.first.Schema.FieldIndex("active")] = active
	}
	return map[string]history{"people": people, "follows": follows, "crowd": crowd(g)}
}

// varied has every type of field, signal and change.
func varied(g plainscan.Generator, schema object, size plainscan.Size) history {
	schema["id"], schema["as_of"] = "id", asOf
	schema["fields"] = object{
		"name": object{"type": "text", "weight": 3}, "bio": object{"type": "text"}, "legal_name": object{"type": "name", "weight": 2},
		"region": object{"type": "keyword"}, "tags": object{"type": "keyword", "many": true, "searchable": true},
		"age": object{"type": "int"}, "karma": object{"type": "int", "hidden": true},
		"rating": object{"type": "float"}, "active": object{"type": "bool"}, "seen": object{"type": "time"},
		"home": object{"type": "place"},
	}
	schema["synonyms"] = [][]string{{"peggy", "Margaret"}, {"lee", "ヤマダ"}}
	schema["ranking"] = object{
		"signals": []object{
			{"field": "karma", "half": 500}, {"field": "_degree", "half": 4}, {"field": "seen", "half_life": "30d"},
			{"field": "region", "values": object{"tokyo": 1, "大阪": 0.5}, "weight": 2},
		},
		"boosts": []object{{"same": "region", "weight": 0.3}, {"near": "home", "half": "20km"}},
	}
	c := g.Refill(sure(plainscan.NewCorpus(schema)), size)
	// The deletes come alone, since a put would have its small segment rewritten.
	batches := [][]plainscan.Change{g.WithPatches(g.Changes(c, 12)), deletes(c.Documents[3:7])}
	// A follower would not count a link from someone to themselves.
	next := slices.DeleteFunc(g.Changes(c, 10), func(c plainscan.Change) bool { return c.ID == c.To })
	return history{first: c, shards: 2, batches: batches, next: next}
}

func deletes(docs []plainscan.Document) (changes []plainscan.Change) {
	for _, d := range docs {
		changes = append(changes, plainscan.Change{Op: "delete", Document: plainscan.Document{ID: d.ID}})
	}
	return changes
}

// crowd is just large enough for a segment of two windows, a delta segment, codes of
// two bytes, bitmaps as posting lists and as deletions, and a graph in clustered order.
func crowd(g plainscan.Generator) history {
	const inOneMonth, deleted, linked = 66_000, 4400, 600
	c := sure(plainscan.NewCorpus(object{
		"name": "crowd", "id": "id", "as_of": asOf, "partition": object{"by": "joined", "every": "month"},
		"fields":  object{"name": object{"type": "text"}, "number": object{"type": "int"}, "joined": object{"type": "time"}},
		"ranking": object{"signals": []object{{"field": "number", "half": 100}}},
	}))
	add := func(n, month int) {
		name := "Ann 山田" + []string{"", "", "", " ann", " Lee", "中"}[g.IntN(6)]
		c.Add(fmt.Sprint(n), object{"name": name, "number": int64(n % 300), "joined": asOf.AddDate(0, month, 0)})
	}
	for n := range inOneMonth + 10 {
		add(n, n/inOneMonth)
	}
	for n := range linked {
		c.Edges = append(c.Edges, plainscan.Edge{From: fmt.Sprint(inOneMonth - n), To: fmt.Sprint(inOneMonth - n*7%linked)})
	}
	for n := range 20 {
		c.Edges = append(c.Edges, plainscan.Edge{From: fmt.Sprint(inOneMonth - n), To: fmt.Sprint(inOneMonth - n/3)})
	}
	first := *c
	for n := range 16 {
		add(inOneMonth-20+3*n, 0) // some are replaced, some change their month and some are new
	}
	var puts []plainscan.Change
	for _, d := range c.Documents[len(first.Documents):] {
		puts = append(puts, plainscan.Change{Op: "put", Document: d})
	}
	return history{first: &first, shards: 1, inPieces: linked, batches: [][]plainscan.Change{puts[:12], deletes(first.Documents[:deleted])}, next: puts[12:]}
}

// exchanges asks a plain scan, never the engine.
func exchanges(all map[string]history, shares shardfmt.Shares) (list []exchange, allTrees []trees) {
	g := plainscan.NewGenerator(2)
	ask := func(state, name string, scan *plainscan.Scanner, r plainscan.Request) bool {
		if !r.Unrestricted {
			r.Claims = object{"region": "tokyo"}
		}
		a := scanAnswer(scan, r)
		if a.Total > 0 {
			list = append(list, exchange{state, name, sure(json.Marshal(r)), a})
			allTrees = append(allTrees, trees{r.Query, r.Filter, r.Sort})
		}
		return a.Total > 0
	}
	noFields := []string{}
	for _, name := range frozenIndexes {
		states := all[name].states()
		for _, state := range slices.Sorted(maps.Keys(states)) {
			c, wanted := states[state], 6
			scan := plainscan.New(c)
			everyone := search.Request{Unrestricted: true, Viewer: c.Edges[len(c.Edges)-1].From, Limit: new(12), Fields: noFields}
			if state == frozen {
				everyone.Limit, everyone.Fields, wanted = new(70), nil, 30
			}
			ask(state, name, scan, plainscan.Request{Request: everyone})
			for _, block := range c.Blocks[max(0, len(c.Blocks)-6):] {
				ask(state, name, scan, plainscan.Request{Request: search.Request{Viewer: block[g.IntN(2)], Limit: new(0)}})
			}
			for wanted > 0 {
				r := g.Request(c)
				r.Limit, r.Offset, r.Fields, r.Highlight, r.FacetLimit = new(3), min(r.Offset, 2), noFields, false, new(3)
				if ask(state, name, scan, r) {
					wanted--
				}
			}
		}
	}
	for _, d := range all["follows"].first.Documents[:10] {
		scan := plainscan.New(all[shares.Serving(d.ID)].states()[frozen])
		ask(frozen, frozenAlias, scan, plainscan.Request{Request: search.Request{Viewer: d.ID, Limit: new(1), Fields: noFields}})
	}
	return list, allTrees
}
