package merger

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
)

type viewer struct {
	searcher.Viewer
	circle *circle // nil for someone who is not in the graph
}

// viewer gathers what searchers need to know of whoever is searching.
func (c *call) viewer(ctx context.Context) (v viewer, err error) {
	if c.viewerID == "" {
		return viewer{}, nil
	}
	v.ID = c.viewerID
	var profileErr error
	var fetching sync.WaitGroup
	fetch := func() { v.Values, profileErr = c.profile(ctx, v.ID) }
	if c.merger.profiles.Has(viewerKey{c.id(), v.ID}) {
		fetch()
	} else {
		fetching.Go(fetch) // while the pool is worked out
	}
	v.circle, err = c.circle(ctx, c.generation)
	fetching.Wait()
	if v.circle != nil {
		v.Pool = &v.circle.Pool
	}
	return v, cmp.Or(c.tolerateCircle(ctx, c.rule, err), c.tolerateShard(ctx, c.home(v.ID), profileErr))
}

// viewerID returns a request's viewer, or nothing if that cannot be anyone's id.
// Caches keep it, so it is a copy: the request's may be part of a long URL.
func viewerID(r *search.Request) string {
	if len(r.Viewer) > schema.MaxIDBytes {
		return ""
	}
	return strings.Clone(r.Viewer)
}

// tolerateCircle lets a partial answer do without the viewer's friends, unless a
// rule would then show more.
func (c *call) tolerateCircle(ctx context.Context, rule query.Filter, err error) error {
	if err == nil {
		return nil
	}
	if _, hurts := query.FriendUse(rule); hurts {
		return err
	}
	return c.tolerate(ctx, "graph", err)
}

// profile is the viewer's values for each boost.
type profile [][]schema.Value

// viewerKey identifies a viewer in one generation.
type viewerKey struct {
	generationID
	viewer string
}

func (c *call) profile(ctx context.Context, id string) (profile, error) {
	return c.merger.profiles.Get(ctx, viewerKey{c.id(), id}, func() (profile, int64, error) {
		boosts, shard := c.Schema.Ranking.Boosts, c.home(id)
		if len(boosts) == 0 || len(shard.Segments) == 0 {
			return nil, int64(len(id)), nil
		}
		records, err := c.merger.config.Searchers.Fetch(ctx, shard, []string{id})
		if err != nil || len(records[0]) == 0 {
			return nil, int64(len(id)), err
		}
		var d schema.Document
		if err := records[0].Decode(&d, c.Schema.Fields); err != nil {
			return nil, 0, err
		}
		p := make(profile, len(boosts))
		for i, boost := range boosts {
			p[i] = d.Values[c.Schema.FieldIndex(boost.Same)]
		}
		return p, int64(2*len(records[0]) + 16*len(d.Values)), nil
	})
}
