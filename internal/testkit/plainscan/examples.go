package plainscan

import (
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// Examples are the worked examples of ranking in testdata/ranking.json.
type Examples struct {
	Schema   object
	Docs     []object
	Edges    [][2]string
	Pools    []PoolExample `json:"pools_of_a"`
	Searches []SearchExample
}

// PoolExample is the pool of the viewer "a" under some graph settings.
type PoolExample struct {
	Graph object
	Pool  map[string]int64
}

// SearchExample is a request and the score of each of its hits.
type SearchExample struct {
	search.Request
	Hits map[string]float64
}

// ReadExamples reads the examples from a file.
func ReadExamples(path string) (*Examples, error) {
	found, err := readJSON[Examples](path)
	if err != nil || len(found) != 1 {
		return nil, errors.Join(fmt.Errorf("%s does not hold one set of examples", path), err)
	}
	return &found[0], nil
}

// Corpus returns the examples' corpus under some graph settings.
func (e *Examples) Corpus(graph object) (*Corpus, error) {
	s := maps.Clone(e.Schema)
	s["graph"] = graph
	c, err := NewCorpus(s)
	if err != nil {
		return nil, err
	}
	c.Edges = Unweighted(e.Edges)
	return c, c.addRows(e.Docs)
}

// Check returns an error unless hits are the example's, best first.
func (e SearchExample) Check(hits []search.Hit) error {
	if len(hits) != len(e.Hits) {
		return differ("number of hits", len(hits), len(e.Hits))
	}
	best := math.Inf(1)
	for i, hit := range hits {
		want := e.Hits[hit.ID]
		if !near(hit.Score, want) || want >= best {
			return fmt.Errorf("hit %d is %q scoring %v, want %v", i, hit.ID, hit.Score, e.Hits)
		}
		best = want
	}
	return nil
}
