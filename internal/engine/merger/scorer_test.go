package merger

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/builder/rollback"
	"github.com/tsute-search/tsute/internal/engine/scorer"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/testkit/wasmtest"
	"github.com/tsute-search/tsute/wasm"
)

// chain joins people 000 to 009 in a row, so that each one's node is their number.
const chain = "000,001\n001,002\n002,003\n003,004\n004,005\n005,006\n006,007\n007,008\n008,009\n"

func (f *fixture) publishWith(plugin []byte, edges string) {
	f.plugin = plugin
	f.publish(1, people(10), edges)
}

// closeTo describes the hits that are in a viewer's pool or connected to them.
func (f *fixture) closeTo(viewer string) string {
	f.t.Helper()
	var list []string
	for _, hit := range f.search(search.Request{Viewer: viewer, Explain: true}).Hits {
		if hit.Graph != nil {
			list = append(list, fmt.Sprintf("%s=%.3f/%d/%d", hit.ID, hit.Explain.Closeness, hit.Graph.Hops, hit.Graph.Mutual))
		} else if hit.Explain.Closeness > 0 {
			list = append(list, fmt.Sprintf("%s=%.3f", hit.ID, hit.Explain.Closeness))
		}
	}
	return strings.Join(list, " ")
}

func TestExamplePluginRanksASearch(t *testing.T) {
	f := newFixture(t, 1, people(10), "")
	module := wasmtest.Example(t)
	// With alpha, friend 001 gives a third of a point to each friend, and 002 a fifth.
	f.publishWith(module, "000,001\n000,002\n001,005\n002,003\n002,004\n002,005\n005,006\n")
	want := "001=1.000/1/0 002=1.000/1/0 005=0.533/2/2 003=0.200/2/1 004=0.200/2/1"
	if got := f.closeTo("000"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !bytes.Equal(must(f.Scorer(t.Context(), "people", "")), module) {
		t.Error("the index's scorer is not the plug-in")
	}
}

func only(nodes ...uint32) []byte {
	return wasmtest.Script{Nodes: nodes, Scores: slices.Repeat([]uint32{1 << 22}, len(nodes))}.Module()
}

func TestPoolsFollowTheScorerAndHopsTheGraph(t *testing.T) {
	f := newFixture(t, 1, people(10), chain)
	builtIn := f.closeTo("000")
	for _, c := range []struct {
		plugin []byte
		want   string
	}{
		{only(), "001=0.000/1/0 002=0.000/2/1"},
		{only(2, 3, 4, 7), "002=1.000/2/1 003=1.000/3/0 004=1.000 007=1.000 001=0.000/1/0"},
		{nil, builtIn},
	} {
		f.publishWith(c.plugin, chain)
		if got := f.closeTo("000"); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if !bytes.Equal(must(f.Scorer(t.Context(), "people", "")), wasm.Module) {
		t.Error("the index's scorer is not the built-in one")
	}
	if !bytes.Equal(must(f.Scorer(t.Context(), "people", "2")), only()) {
		t.Error("the scorer of generation 2 is not its plug-in")
	}

	must(rollback.Run(t.Context(), must(catalog.Open(f.folder, "people")), rollback.Options{To: 2}))
	f.now = f.now.Add(refreshPeriod)
	if got, want := f.closeTo("009"), "007=0.000/2/1 008=0.000/1/0"; got != want {
		t.Errorf("after a rollback: got %s, want %s", got, want)
	}
}

func TestFailingPluginMakesTheGraphUnavailable(t *testing.T) {
	// The build's trial has no node 9.
	code := wasmtest.Argument + wasmtest.Const(9) + wasmtest.Equal + wasmtest.If(wasmtest.Trap) + wasmtest.Const(wasmtest.FinalAt)
	f := newFixture(t, 1, people(10), "")
	f.publishWith(wasmtest.Script{Funcs: map[string]wasmtest.Func{"tsute_start": {Params: 6, Results: 1, Code: code}}}.Module(), chain)
	f.refuse(search.Request{Viewer: "009"}, search.Unavailable, "the graph scorer failed: wasm error: unreachable")
	if r := f.search(search.Request{Viewer: "009", AllowPartial: true}); r.Total != 10 || !slices.Equal(r.Missing, []string{"graph"}) {
		t.Errorf("got %d hits and %v missing", r.Total, r.Missing)
	}
	f.search(search.Request{Viewer: "008"})

	f.publishWith(only(7), "000,001\n")
	f.refuse(search.Request{Viewer: "000"}, search.Unavailable, "node 7, which is not in the graph")
}

func TestDamagedPluginIsNotRun(t *testing.T) {
	f := newFixture(t, 1, people(10), "")
	f.publishWith(only(1), chain)
	ref := *must(f.Resolve(t.Context(), "people", "")).Scorer
	path := filepath.Join(f.folder.String(), catalog.BlobKey("people", ref))
	if err := os.WriteFile(path, bytes.Replace(must(os.ReadFile(path)), only(1), only(2), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	f.refuse(search.Request{Viewer: "000"}, search.Unavailable, ref.Name)
}

func TestPluginIsCompiledOnceAndFreedWhenIdle(t *testing.T) {
	f := newFixture(t, 1, people(10), "")
	f.publishWith(only(1), chain)
	var done, total int64
	if err := f.Warm(t.Context(), f.config.Blobs.(*blobs.Cache).Plan(), "people", func(d, n int64) { done, total = d, n }); err != nil || done != total {
		t.Fatalf("warmed %d of %d bytes: %v", done, total, err)
	}
	sum := must(f.Resolve(t.Context(), "people", "")).Scorer.Sum
	compiled := f.plugins.bySum[sum].scorer

	f.publishWith(only(1), chain+"000,005\n")
	f.now = f.now.Add(pluginIdleTime)
	f.closeTo("000")
	if len(f.plugins.bySum) != 1 || f.plugins.bySum[sum].scorer != compiled {
		t.Error("the next generation compiled the same module again")
	}

	f.publishWith(nil, chain)
	f.now = f.now.Add(pluginIdleTime)
	f.closeTo("000")
	if _, err := compiled.Pool(t.Context(), nil, 0, scorer.Params{}); len(f.plugins.bySum) != 0 || err == nil || !strings.Contains(err.Error(), "closed") {
		t.Errorf("%d plug-ins are held, and the old one gives %v", len(f.plugins.bySum), err)
	}
}
