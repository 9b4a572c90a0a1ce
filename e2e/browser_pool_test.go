//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/community"
	"github.com/tsute-search/tsute/internal/engine/scorer"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/testkit/wasmtest"
	"github.com/tsute-search/tsute/shardfmt"
	"github.com/tsute-search/tsute/wasm/wasmhost"
)

// drawnPools runs what the picture runs, worker and all, and takes the last score of everyone in it.
const drawnPools = `(async (script, viewers) => {
	const { Client } = await import("/web/client.js");
	const { NetworkSource } = await import(script);
	const client = new Client();
	const source = new NetworkSource(client, await client.index("people"));
	const pools = [];
	for (const viewer of viewers) {
		const { people } = await source.layOut(viewer, undefined, { signal: new AbortController().signal, onRound() {} });
		pools.push(Object.fromEntries(people.map(({ node, scores }) => [node, scores.at(-1)]).filter(([, score]) => score > 0)));
	}
	return pools;
})(%s, %s)`

// scores holds a pool's scores by node, but for zeros, which rank as outsiders do.
type scores map[uint32]uint32

func TestPagePoolsEqualTheServers(t *testing.T) {
	for name, graph := range map[string]string{"defaults": "{}", "tight cuts": "{alpha: 3, keep: [40, 150], max_fanout: 60}"} {
		t.Run(name, func(t *testing.T) {
			comparePools(t, buildCrowd(t, "graph: "+graph+"\n"), wasmhost.New(t.Context()), 50)
		})
		t.Run(name+" with weights", func(t *testing.T) {
			comparePools(t, buildWeightedCrowd(t, "graph: "+graph+"\n"), wasmhost.New(t.Context()), 50)
		})
	}
	first, err := os.ReadFile("../testdata/frozen/scorer-1/builtin.wasm")
	must(t, err)
	for name, module := range map[string][]byte{"plug-in": wasmtest.Example(t), "plug-in of ABI 1": first} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "plugin.wasm")
			must(t, os.WriteFile(path, module, 0o600))
			compiled, err := wasmhost.NewPlugin(t.Context(), module)
			must(t, err)
			comparePools(t, buildWeightedCrowd(t, fmt.Sprintf("graph: {scorer: %q}\n", path)), compiled, 5)
		})
	}
}

// buildWeightedCrowd is like buildCrowd, with weights on the friendships.
func buildWeightedCrowd(t *testing.T, schema string) store {
	t.Helper()
	s := store(t.TempDir())
	files, err := community.Write(t.Context(), t.TempDir(), community.Options{People: crowd, Seed: 1, Weights: true})
	must(t, err)
	usual, err := os.ReadFile(files.Schema)
	must(t, err)
	must(t, os.WriteFile(files.Schema, append(usual, schema...), 0o600))
	run(t, s.args("build", "--schema", files.Schema, "--docs", files.Docs, "--edges", files.Edges, "--edge-weight", community.WeightColumn)...)
	return s
}

// changedPools makes changes around a viewer. Before the first and after each, it gives the
// closeness of the viewer's closest people by a search, and by the page's pool.
const changedPools = `(async (script, viewer) => {
	const { Client } = await import("/web/client.js");
	const { NetworkSource } = await import(script);
	const { closeness } = await import("/web/scorer.js");
	const client = new Client();
	const signal = new AbortController().signal;
	const closest = async (filter) => (await client.search("people", { viewer, filter, sort: ["_closeness:desc"], explain: true, limit: 1000 })).hits;
	const compare = async () => {
		const hits = await closest("id != " + viewer);
		const source = new NetworkSource(client, await client.index("people"));
		const { people } = await source.layOut(viewer, undefined, { signal, onRound() {} });
		const nodes = await source.nodes(hits.map((hit) => hit.id), signal);
		const drawn = (hit) => closeness(people.find(({ node }) => node === nodes.get(hit.id))?.scores.at(-1) ?? 0);
		return [hits.map((hit) => hit.explain.closeness), hits.map(drawn)];
	};
	const [first, second] = await closest("_friend");
	const stages = [await compare()];
	for (const changes of [
		[{ op: "block", from: first.id, to: viewer }],
		[{ op: "link", from: viewer, to: second.id, weight: 300 }, { op: "link", from: second.id, to: "newcomer", weight: 65535 }],
		[{ op: "link", from: second.id, to: "newcomer" }],
		[{ op: "unblock", from: first.id, to: viewer }],
	]) {
		await client.apply("people", changes);
		stages.push(await compare());
	}
	return stages;
})(%s, %s)`

func TestThePagesPoolFollowsBlocksAndWeights(t *testing.T) {
	inEachBrowser(t, testThePagesPoolFollowsBlocksAndWeights)
}

func testThePagesPoolFollowsBlocksAndWeights(t *testing.T, br *browser) {
	for name, build := range map[string]func(*testing.T, string) store{"built without weights": buildCrowd, "built with them": buildWeightedCrowd} {
		t.Run(name, func(t *testing.T) {
			const viewer = "7"
			b := br.open(t, build(t, "").serve(t).base+"/?q=&viewer="+viewer)
			b.expectVisible(picture, true)
			var before []float64
			for i, stage := range evaluate[[][2][]float64](b, script(changedPools, asset(t, "network"), viewer)) {
				server, page := stage[0], stage[1]
				if diff := cmp.Diff(server, page); diff != "" {
					t.Fatalf("after %d changes, -server +page:\n%s", i, diff)
				}
				if slices.Equal(server, before) {
					t.Errorf("change %d left the pool as it was", i)
				}
				before = server
			}
		})
	}
}

func comparePools(t *testing.T, s store, compiled *wasmhost.Scorer, count int) {
	defer compiled.Close(t.Context())
	viewers, want := serverPools(t, s, compiled, count)
	server := s.serve(t)
	inEachBrowser(t, func(t *testing.T, br *browser) {
		b := br.open(t, server.base+"/?q=&viewer="+viewers[0])
		b.expectVisible(picture, true)
		got := evaluate[[]scores](b, script(drawnPools, asset(t, "network"), viewers))
		for i, viewer := range viewers {
			if len(want[i]) < 2 {
				t.Errorf("viewer %s has nobody to compare", viewer)
			}
			if diff := cmp.Diff(want[i], got[i]); diff != "" {
				t.Fatalf("viewer %s, -server +page:\n%s", viewer, diff)
			}
		}
	})
}

// serverPools reads the graph from the store itself, for viewers from all over it.
func serverPools(t *testing.T, s store, compiled *wasmhost.Scorer, count int) (viewers []string, pools []scores) {
	ctx := t.Context()
	folder, err := storage.Open(ctx, string(s))
	must(t, err)
	index, err := catalog.Open(folder, "people")
	must(t, err)
	head, err := index.Head(ctx)
	must(t, err)
	cache := blobs.NewCache(folder, blobs.Options{})
	defer cache.Close()

	graph := make(friendLists, head.Graph.Nodes)
	ids := make([]string, len(graph))
	must(t, cache.WithGraph(ctx, "people", head.Graph, func(g *shardfmt.Graph) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) {
			for node := range graph {
				ids[node] = strings.Clone(g.ID(r, uint32(node)))
				list := g.FriendList(r, uint32(node))
				graph[node] = scorer.List{Friends: slices.Clone(list.Nodes), Weights: slices.Clone(list.Weights)}
			}
		})
	}))

	settings := head.Schema.Graph
	for i := range count {
		viewer := i * len(graph) / count
		pool, err := compiled.Pool(ctx, graph, uint32(viewer), scorer.Params{Alpha: settings.Alpha, MaxFanout: settings.MaxFanout, Keep: settings.Keep})
		must(t, err)
		byNode := scores{}
		for i, score := range pool.Scores {
			if score > 0 {
				byNode[pool.Nodes[i]] = score
			}
		}
		viewers, pools = append(viewers, ids[viewer]), append(pools, byNode)
	}
	return viewers, pools
}

type friendLists []scorer.List

func (f friendLists) Len() uint32 { return uint32(len(f)) }

func (f friendLists) Friends(_ context.Context, nodes []uint32) ([]scorer.List, error) {
	lists := make([]scorer.List, len(nodes))
	for i, node := range nodes {
		lists[i] = f[node]
	}
	return lists, nil
}
