package builder

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/testkit/wasmtest"
)

func withScorer(t *testing.T, module []byte) Options {
	o := people(t, peopleSchema+"graph: {scorer: mine.wasm}\n")
	if err := os.WriteFile(filepath.Join(filepath.Dir(o.Schema), "mine.wasm"), module, 0o600); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestScorerIsStoredWithoutItsPath(t *testing.T) {
	o := withScorer(t, wasmtest.Script{}.Module())
	must(Build(t.Context(), o))
	if m := published(t, o); m.Scorer == nil || !slices.Contains(m.Blobs(), *m.Scorer) {
		t.Errorf("the scorer %v is not among the generation's blobs", m.Scorer)
	}
	if manifest := must(os.ReadFile(filepath.Join(o.Store, "people", "manifest.json"))); bytes.Contains(manifest, []byte("mine.wasm")) {
		t.Errorf("the manifest names the file:\n%s", manifest)
	}
}

func TestBadScorerIsRefusedBeforeAnyRowIsRead(t *testing.T) {
	for says, o := range map[string]Options{
		"absent.wasm":                       people(t, peopleSchema+"graph: {scorer: absent.wasm}\n"),
		"mine.wasm: it is not a Web":        withScorer(t, nil),
		"larger than the limit of 4 MiB":    withScorer(t, make([]byte, 5<<20)),
		"mine.wasm: in a trial on 8 people": withScorer(t, wasmtest.Script{Nodes: []uint32{2, 1}}.Module()),
	} {
		o.Docs = []string{file(t, "bad.csv", "id,name,age\n1,a,old\n")}
		if _, err := Build(t.Context(), o); err == nil || !strings.HasPrefix(err.Error(), "graph.scorer: ") || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want an error about graph.scorer that says %q", err, says)
		}
	}
}
