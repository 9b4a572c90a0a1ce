package api

import (
	"context"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

// Index describes the current generation of an index, without its hidden
// fields or its ranking. For an alias it describes the index named by AliasOf,
// which is the one that serves searches without a viewer.
type Index struct {
	Name       string    `json:"name"`
	AliasOf    string    `json:"alias_of,omitempty"`
	Generation string    `json:"generation"`
	Created    time.Time `json:"created"`
	Documents  int       `json:"documents"`
	Shards     int       `json:"shards"`
	// Nodes and Edges measure the graph, and are 0 without one.
	Nodes  int     `json:"nodes"`
	Edges  int64   `json:"edges"`
	Fields []Field `json:"fields"`
}

// Field is a field that a search can return.
type Field struct {
	Name string `json:"name"`
	// Type is text, keyword, int, float, bool or time.
	Type string `json:"type"`
	Many bool   `json:"many,omitempty"`
	// Weight is how much a match in a text field counts. Other fields have none.
	Weight float64 `json:"weight,omitempty"`
}

// Indexes describes every index and alias of b.
func Indexes(ctx context.Context, b Backend) ([]Index, error) {
	indexes := []Index{}
	everyIndex := func(string) bool { return true }
	err := eachIndex(ctx, b, everyIndex, func(name string, m catalog.Resolved) error {
		indexes = append(indexes, summarize(name, m))
		return nil
	})
	return indexes, err
}

// eachIndex calls use for each wanted index and alias of b.
func eachIndex(ctx context.Context, b Backend, wanted func(name string) bool, use func(string, catalog.Resolved) error) error {
	names, err := b.Names(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !wanted(name) {
			continue
		}
		m, err := b.Resolve(ctx, name, "")
		if err == nil {
			err = use(name, m)
		}
		if err != nil && codeOf(err) != search.NotFound { // an alias may have outlived its index
			return err
		}
	}
	return nil
}

// Describe describes one index of b.
func Describe(ctx context.Context, b Backend, name string) (Index, error) {
	m, err := b.Resolve(ctx, name, "")
	if err != nil {
		return Index{}, err
	}
	return summarize(name, m), nil
}

func summarize(name string, m catalog.Resolved) Index {
	index := Index{
		Name:       name,
		Generation: search.GenerationUnder(name, m.Index, m.Generation),
		Created:    m.Created,
		Documents:  m.Count(),
		Shards:     len(m.Shards),
		Fields:     []Field{},
	}
	if m.Shares != nil {
		index.AliasOf = m.Index
	}
	if m.Graph != nil {
		index.Nodes, index.Edges = m.Graph.Nodes, m.Graph.Edges
	}
	for _, f := range m.Schema.Fields {
		if !f.Hidden {
			index.Fields = append(index.Fields, Field{Name: f.Name, Type: string(f.Type), Many: f.Many, Weight: f.Weight})
		}
	}
	return index
}
