package api

import (
	"fmt"
	"net/http"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/shardfmt"
)

const builtInScorer = "/scorer.wasm"

// description is an index as one caller sees it. With it a page knows what to
// offer, and a key's holder can repeat the ranking.
type description struct {
	Index
	Caller  standing        `json:"caller,omitzero"`
	Shares  shardfmt.Shares `json:"shares,omitempty"`
	Weights *schema.Weights `json:"weights,omitempty"`
	Graph   *graphSettings  `json:"graph,omitempty"`
	// Visibility is the schema's rule, which names hidden fields.
	Visibility string `json:"visibility,omitempty"`
}

// uncounted is a description whose outer fields hide the size of the index.
type uncounted struct {
	description
	Documents struct{} `json:"documents,omitzero"`
	Shards    struct{} `json:"shards,omitzero"`
	Nodes     struct{} `json:"nodes,omitzero"`
	Edges     struct{} `json:"edges,omitzero"`
}

// shownTo keeps a browser from counting the people whom it may not see.
func (d description) shownTo(c access.Caller, m *shardfmt.Manifest) any {
	if c.IsServer() || m.Schema.Visibility == "" && m.Blocks == nil {
		return d
	}
	return uncounted{description: d}
}

// standing is what a caller counts as on an index.
type standing struct {
	Kind         string `json:"kind"`
	Viewer       string `json:"viewer,omitempty"`
	Unrestricted bool   `json:"unrestricted,omitempty"`
}

type graphSettings struct {
	Directed  bool     `json:"directed"`
	Alpha     uint32   `json:"alpha"`
	Keep      []uint32 `json:"keep"`
	MaxFanout uint32   `json:"max_fanout"`
	Scorer    string   `json:"scorer"` // the path that serves it
}

func descriptionForm(r *search.Request) form { return form{"viewer": (*id)(&r.Viewer)} }

func (s *server) describe(r *http.Request, x *exchange) (any, error) {
	var as search.Request
	if err := descriptionForm(&as).read(r); err != nil {
		return nil, fmt.Errorf("%w; a search goes to the path that ends in /search", err)
	}
	if err := x.caller.Confine(&as); err != nil {
		return nil, err
	}
	name := r.PathValue("index")
	m, err := s.backend.Resolve(r.Context(), name, as.Viewer)
	if err != nil {
		return nil, err
	}
	d := description{Index: summarize(name, m), Caller: standingOf(x.caller)}
	if !x.caller.IsServer() {
		return d.shownTo(x.caller, m.Manifest), nil
	}
	d.Shares, d.Weights, d.Visibility = m.Shares, &m.Schema.Ranking.Weights, m.Schema.Visibility
	if g := m.Schema.Graph; m.Graph != nil {
		d.Graph = &graphSettings{g.Directed, g.Alpha, append([]uint32{}, g.Keep...), g.MaxFanout, builtInScorer}
		if m.Scorer != nil {
			d.Graph.Scorer = "/v1/indexes/" + name + "/scorer.wasm?generation=" + d.Generation
		}
	}
	return d, nil
}

func standingOf(c access.Caller) standing {
	switch {
	case c.IsServer():
		return standing{Kind: "key", Unrestricted: c.IsUnrestricted()}
	case c.Kind == access.KindJWT:
		return standing{Kind: "token", Viewer: c.Viewer()}
	}
	return standing{Kind: "public"}
}
