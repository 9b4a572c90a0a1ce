package main

import (
	"context"
	"fmt"
	"time"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/internal/community"
	"github.com/tsute-search/tsute/internal/engine/search"
)

const indexName = "people"

// staticOnly ranks as the peers do, by a score that no query changes.
var staticOnly = map[string]float64{"text": 0, "exact": 0}

// tsuteEngine searches through the public Go API.
type tsuteEngine struct {
	// personal uses the default ranking and the query's viewer.
	personal bool
	// claims and unrestricted are for an index that has a visibility rule.
	claims       map[string]any
	unrestricted bool
	store        *tsute.Store
}

func (*tsuteEngine) build(ctx context.Context, dir string, files community.Files) (cost, error) {
	start := time.Now()
	if _, err := builder.Build(ctx, builder.Options{Store: dir, Schema: files.Schema, Docs: []string{files.Docs}}); err != nil {
		return cost{}, err
	}
	spent, err := costSince(ctx, start, dir)
	if err != nil {
		return cost{}, err
	}
	// Both inputs again, so that documents are laid out knowing their degrees.
	_, err = builder.Build(ctx, builder.Options{
		Store: dir, Schema: files.Schema, Docs: []string{files.Docs}, Edges: []string{files.Edges},
	})
	return spent, err
}

func (e *tsuteEngine) open(ctx context.Context, dir string) (err error) {
	e.store, err = tsute.Open(ctx, dir)
	return err
}

func (q query) request(personal bool) tsute.Request {
	r := tsute.Request{Query: q.Words, Facets: q.Facets, Limit: new(topHits), Weights: staticOnly}
	if personal {
		r.Viewer, r.Weights = q.Viewer, nil
	}
	if f := q.Filter; f != nil {
		r.Filter = fmt.Sprintf("age %d TO %d AND gender = %s", f.MinAge, f.MaxAge, f.Gender)
	}
	if q.Recent {
		r.Sort = []string{"last_login:desc"}
	}
	return r
}

// forMerger is the query's personal request, for the measurements that call a merger directly.
func (q query) forMerger() *search.Request {
	r := q.request(true)
	return &search.Request{Query: r.Query, Viewer: r.Viewer, Filter: r.Filter, Sort: r.Sort, Facets: r.Facets, Limit: r.Limit}
}

func (e *tsuteEngine) search(ctx context.Context, queries []query) ([]answer, error) {
	answers := make([]answer, len(queries))
	for i, q := range queries {
		r := q.request(e.personal)
		r.Claims, r.Unrestricted = e.claims, e.unrestricted
		start := time.Now()
		result, err := e.store.Search(ctx, indexName, r)
		took := time.Since(start)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", q, err)
		}
		answers[i] = answer{total: result.Total, hits: len(result.Hits), facets: len(result.Facets), took: took}
	}
	return answers, nil
}

func (e *tsuteEngine) close() error { return e.store.Close() }
