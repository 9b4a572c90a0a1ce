//go:build e2e && linux

package e2e

import (
	"fmt"
	"path/filepath"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// audit checks the index at rest: its bytes once all garbage is gone, and every
// document, edge and block.
func (s *soak) audit(a actor) {
	run(a.T, s.args("gc", "--keep", "0", "--expire-cursors")...)
	generation := a.number(generationNamed, run(a.T, s.args("verify")...))
	want := s.ledger.latest()
	r := plainscan.Request{Sort: []plainscan.SortKey{{Field: "id"}}}
	r.Request = search.Request{Unrestricted: true, Explain: true, Limit: new(1000), MinGeneration: fmt.Sprint(generation)}
	for total := 1; r.Offset < total; r.Offset += *r.Limit {
		p := s.search(a, s.lasting, r)
		if p == nil {
			a.Fatal("a search failed after the last fault")
		}
		must(a.T, want.scanner().Check(r, p.result))
		total = p.result.Total
	}

	folder := filepath.Join(a.dir, "export")
	run(a.T, s.args("export", "--to", folder)...)
	for kind, edges := range map[string][]plainscan.Edge{"edges": want.corpus.Edges, "blocks": plainscan.Unweighted(want.corpus.Blocks)} {
		directed := kind == "blocks" || want.corpus.Schema.Graph.Directed
		if diff := cmp.Diff(plainscan.Friends(edges, directed), plainscan.Friends(exported[plainscan.Edge](a.T, folder, kind), directed)); diff != "" {
			a.Errorf("the %s differ from the model's:\n%s", kind, diff)
		}
	}
}
