package builder

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/builder/compact"
	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/builder/rollback"
	"github.com/tsute-search/tsute/internal/ingest/export"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/shardfmt"
)

// ties is the weight of each edge, by its ends. An undirected one is there both ways.
type ties map[[2]string]int

// storedTies reads every list of the index's graph.
func (s *site) storedTies() ties {
	cache := blobs.NewCache(s.store, blobs.Options{})
	defer cache.Close()
	var all ties
	s.ok(cache.ReadGraph(s.Context(), "people", s.head().Graph, func(r *shardfmt.Reader, g *shardfmt.Graph) {
		all = ties{}
		for node := range uint32(g.Len()) {
			friends, weights := g.Friends(r, node), g.FriendList(r, node).Weights
			if g.Degree(r, node) != len(friends) || weights != nil && (len(weights) != len(friends) || !g.Weighted()) {
				s.Errorf("node %d has the degree %d, the friends %v and the weights %v", node, g.Degree(r, node), friends, weights)
			}
			for i, friend := range friends {
				ends := [2]string{strings.Clone(g.ID(r, node)), strings.Clone(g.ID(r, friend))}
				all[ends] = 1
				if weights != nil {
					all[ends] = int(weights[i])
				}
				if !slices.Contains(g.Followers(r, friend), node) {
					s.Errorf("%v is not among the followers", ends)
				}
			}
		}
	}))
	return all
}

// weighing is an index with a random history, and a plain model of its edges.
type weighing struct {
	*site
	rng      *rand.Rand
	directed bool
	want     ties
	// beforeBuild is what a rollback of the last build would give, or nil if that is not known.
	beforeBuild ties
}

func (w *weighing) schema() string {
	return fmt.Sprintf("%sgraph: {directed: %t}\n", openSchema, w.directed)
}

func (w *weighing) id() string { return strconv.Itoa(w.rng.IntN(1 + w.rng.IntN(40))) }

// weight returns one as it is written, and as it counts.
func (w *weighing) weight() (text string, counts int) {
	switch n := w.rng.IntN(9); n {
	case 0:
		return "", 1
	case 1:
		return "0", 1
	case 2:
		return "70000", 65535
	default:
		return strconv.Itoa(n * n * n * n), n * n * n * n
	}
}

// set gives an edge a weight, or removes it for 0.
func (w *weighing) set(all ties, from, to string, weight int) {
	if all == nil || from == to {
		return
	}
	all[[2]string{from, to}] = weight
	if !w.directed {
		all[[2]string{to, from}] = weight
	}
	maps.DeleteFunc(all, func(_ [2]string, weight int) bool { return weight == 0 })
}

// buildInPieces has a job make many batches and pieces of a small graph.
func (w *weighing) buildInPieces(p *pipeline.Proposal, meanwhile func()) {
	p.Limits = pipeline.Limits{ChunkBytes: 2000, EntriesPerRange: 200}
	w.ok(w.run(p, nil, meanwhile))
}

func (w *weighing) buildFrom(o Options, meanwhile func()) {
	if w.rng.IntN(2) == 0 {
		w.buildInPieces(must(pipeline.ProposeBuild(w.Context(), w.writers.Store(), pipeline.Options(o))), meanwhile)
	} else {
		w.ok(w.buildWhile(o, meanwhile))
	}
}

func (w *weighing) buildEdges() {
	o := w.input(w.schema(), "id,name\n1,Ann\n")
	o.EdgeColumns = []string{"a", "b"}
	if w.rng.IntN(4) > 0 {
		o.EdgeWeight = "w"
	}
	w.beforeBuild, w.want = w.want, ties{}
	// One file has no weights, one has few, and one has many.
	for _, share := range []int{0, 5, 100} {
		rows := "w,a,b\n"
		for range 1 + w.rng.IntN(200) {
			from, to := w.id(), w.id()
			text, weight := w.weight()
			if w.rng.IntN(100) >= share {
				text, weight = "", 1
			} else if o.EdgeWeight == "" {
				weight = 1
			}
			rows += text + "," + from + "," + to + "\n"
			w.set(w.want, from, to, max(weight, w.want[[2]string{from, to}]))
		}
		o.Edges = append(o.Edges, file(w.T, "edges.csv", rows))
	}
	if w.beforeBuild == nil {
		w.buildFrom(o, func() {})
	} else {
		w.buildFrom(o, w.change)
	}
}

func (w *weighing) change() {
	var lines []string
	for range 1 + w.rng.IntN(1+w.rng.IntN(30)) {
		from, to := w.id(), w.id()
		text, weight := w.weight()
		switch kind := w.rng.IntN(20); {
		case kind == 0 && from != "1":
			lines = append(lines, fmt.Sprintf(`{"op":"delete","id":%s}`, from))
			for _, all := range []ties{w.want, w.beforeBuild} {
				maps.DeleteFunc(all, func(ends [2]string, _ int) bool { return slices.Contains(ends[:], from) })
			}
			continue
		case kind < 5:
			weight = 0
			lines = append(lines, fmt.Sprintf(`{"op":"unlink","from":%s,"to":%s}`, from, to))
		case text == "":
			lines = append(lines, fmt.Sprintf(`{"op":"link","from":%s,"to":%s}`, from, to))
		default:
			lines = append(lines, fmt.Sprintf(`{"op":"link","from":%s,"to":%s,"weight":%s}`, from, to, text))
		}
		w.set(w.want, from, to, weight)
		w.set(w.beforeBuild, from, to, weight)
	}
	w.apply(lines...)
	once := w.head().Graph.Sum()
	w.apply(lines...)
	if w.head().Graph.Sum() != once {
		w.Errorf("repeating %q changed the graph", lines)
	}
}

// compact also checks that the graph is then, to the byte, that of a build from its export.
func (w *weighing) compact() {
	w.beforeBuild = nil
	exported := w.TempDir()
	must(export.Run(w.Context(), must(folder.Open(exported)), export.Options{Index: w.index(), ChunkRows: 50}))
	layered := len(w.head().Graph.Layers) > 0
	must(compact.Run(w.Context(), w.index(), compact.Options{}))
	fresh := newSite(w.T)
	o := fresh.input(w.schema(), "")
	o.Docs, o.Edges = []string{exported}, []string{exported}
	fresh.asJob = !layered
	fresh.ok(fresh.build(o))
	if diff := cmp.Diff(w.want, fresh.storedTies()); diff != "" {
		w.Errorf("built from an export (-want +got):\n%s", diff)
	}
	if layered && w.head().Graph.Sum() != fresh.head().Graph.Sum() {
		w.Error("the compacted graph differs from a build's")
	}
}

func (w *weighing) buildDocuments() {
	w.beforeBuild = maps.Clone(w.want)
	w.buildFrom(w.input(w.schema(), "id,name\n1,Ann\n2,Bo\n"), w.change)
}

func (w *weighing) rebuildShards() {
	w.beforeBuild = nil
	o := pipeline.RebuildOptions{Schema: file(w.T, "schema.yaml", w.schema()), Shards: 1 + len(w.head().Shards)%3}
	w.buildInPieces(must(pipeline.ProposeRebuild(w.Context(), w.writers.Store(), o)), w.change)
}

func (w *weighing) rollBack() {
	if w.beforeBuild != nil {
		w.ok(w.rollback(rollback.Options{}))
		w.want, w.beforeBuild = w.beforeBuild, nil
	}
}

func TestWeightsEqualAMapOfEdges(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := &weighing{site: newSite(t), rng: rand.New(rand.NewPCG(seed, 0)), directed: seed%2 == 1}
			w.buildEdges()
			events := []func(){w.buildEdges, w.compact, w.buildDocuments, w.rebuildShards, w.rollBack, w.rollBack}
			for step := range 40 {
				event := w.change
				if i := w.rng.IntN(3 * len(events)); i < len(events) {
					event = events[i]
				}
				event()
				if diff := cmp.Diff(w.want, w.storedTies()); diff != "" {
					t.Fatalf("step %d, after %q (-want +got):\n%s", step, w.head().Cause, diff)
				}
			}
		})
	}
}

func TestWeightsOfOneTakeNoRoom(t *testing.T) {
	bothWays(t, func(s *site) {
		o := s.input(openSchema, members)
		o.Edges = s.files("edges.csv", "a,b,w\nann,bo,1\nbo,cy,\ncy,cy,9\n")
		s.ok(s.build(o))
		plain := s.head().Graph.Sum()
		o.EdgeWeight = "w"
		s.ok(s.build(o))
		if s.head().Graph.Sum() != plain {
			s.Error("weights of 1 changed the graph")
		}
		for _, weight := range []int{5, 1} {
			s.apply(fmt.Sprintf(`{"op":"link","from":"bo","to":"ann","weight":%d}`, weight))
			must(compact.Run(s.Context(), s.index(), compact.Options{}))
			if isPlain := s.head().Graph.Sum() == plain; isPlain != (weight == 1) {
				s.Errorf("with a link of %d, the graph is as without weights: %t", weight, isPlain)
			}
		}
	})
}

func TestMissingWeightsAreNotPassedOver(t *testing.T) {
	bothWays(t, func(s *site) {
		o := s.input(openSchema, members)
		o.Edges = slices.Concat(s.files("1.jsonl", `{"a":"ann","b":"bo"}`), s.files("2.jsonl", ""), s.files("3.jsonl", `{"a":"cy","b":"bo","w":3}`))
		o.EdgeWeight = "v"
		s.refused(s.build(o), `no row has the column "v"`)
		o.EdgeWeight = "w"
		s.ok(s.build(o))
		if got := s.storedTies(); got[[2]string{"bo", "cy"}] != 3 || got[[2]string{"bo", "ann"}] != 1 {
			s.Errorf("got %v", got)
		}
		o.EdgeWeight = ""
		s.ok(s.build(o))
		s.noticed("the index's edges had weights")
	})
}
