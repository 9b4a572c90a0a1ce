package api

import (
	"fmt"
	"net/http"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

const builtInScorer = "/scorer.wasm"

// description is an index as one caller sees it. With it a page knows what to
// offer, and a key's holder can repeat the ranking.
type description struct {
	Index
	Caller  callerDescription `json:"caller,omitzero"`
	Shares  shardfmt.Shares   `json:"shares,omitempty"`
	Weights *schema.Weights   `json:"weights,omitempty"`
	Graph   *graphSettings    `json:"graph,omitempty"`
	// Visibility is the schema's rule. Only a key is told it, since it may name hidden fields.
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

// shownTo hides the size of an index from a browser if a visibility rule or blocks
// apply, since the size would tell how many people are hidden from it.
func (d description) shownTo(c access.Caller, m *shardfmt.Manifest) any {
	if c.IsServer() || m.Schema.Visibility == "" && m.Blocks == nil {
		return d
	}
	return uncounted{description: d}
}

// callerDescription is what a caller counts as on an index.
type callerDescription struct {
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

// list answers with the indexes that the caller may read.
func (s *server) list(r *http.Request, x *exchange) (any, error) {
	readable, err := s.Gate.Readable(r.Context(), x.caller)
	if err != nil {
		return nil, err
	}
	indexes := []any{}
	err = eachIndex(r.Context(), s.backend, readable, func(name string, m catalog.Resolved) error {
		caller, err := s.Gate.Admit(r.Context(), x.caller, access.Read, name)
		indexes = append(indexes, description{Index: summarize(name, m)}.shownTo(caller, m.Manifest))
		return err
	})
	return map[string][]any{"indexes": indexes}, err
}

func descriptionForm(r *search.Request) form { return form{"viewer": (*id)(&r.Viewer)} }

func (s *server) describe(r *http.Request, x *exchange) (any, error) {
	var request search.Request
	if err := descriptionForm(&request).read(r); err != nil {
		return nil, fmt.Errorf("%w; a search goes to the path that ends in /search", err)
	}
	if err := x.caller.Confine(&request); err != nil {
		return nil, err
	}
	name := r.PathValue("index")
	m, err := s.backend.Resolve(r.Context(), name, request.Viewer)
	if err != nil {
		return nil, err
	}
	d := description{Index: summarize(name, m), Caller: describeCaller(x.caller)}
	if !x.caller.IsServer() {
		return d.shownTo(x.caller, m.Manifest), nil
	}
	d.Shares = m.Shares
	d.Weights = &m.Schema.Ranking.Weights
	d.Visibility = m.Schema.Visibility
	if m.Graph != nil {
		g := m.Schema.Graph
		d.Graph = &graphSettings{g.Directed, g.Alpha, append([]uint32{}, g.Keep...), g.MaxFanout, builtInScorer}
		if m.Scorer != nil {
			d.Graph.Scorer = "/v1/indexes/" + name + "/scorer.wasm?generation=" + d.Generation
		}
	}
	return d, nil
}

func describeCaller(c access.Caller) callerDescription {
	switch {
	case c.IsServer():
		return callerDescription{Kind: "key", Unrestricted: c.IsUnrestricted()}
	case c.Kind == access.KindJWT:
		return callerDescription{Kind: "token", Viewer: c.Viewer()}
	}
	return callerDescription{Kind: "public"}
}
