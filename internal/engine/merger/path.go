package merger

import (
	"context"

	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// Path finds a shortest chain of friends from a viewer to someone, in an index or an alias.
// It is routed, checked and queued as the viewer's search would be. Every error is a *search.Error.
func (m *Merger) Path(ctx context.Context, name string, r *search.PathRequest) (path *search.Path, err error) {
	switch {
	case r.Viewer == "":
		return nil, search.Errorf(search.BadRequest, "viewer is missing: give the id of the person at whom the path starts")
	case r.To == "":
		return nil, search.Errorf(search.BadRequest, "to is missing: give the id of the person at whom the path ends")
	}
	c, err := m.newCall(ctx, name, r.AsSearch())
	if err != nil {
		return nil, classify(err)
	}
	tally.From(ctx).Search = &c.timing
	err = c.inTurn(ctx, func() (err error) {
		path, err = c.path(ctx, r)
		return err
	})
	if err != nil {
		return nil, classify(err)
	}
	return path, nil
}

// path runs the phases of a request for a path.
//
// A hidden target must read as an unknown one does. Nothing that depends on the target is
// therefore done until its shard has said that the viewer may see it.
func (c *call) path(ctx context.Context, r *search.PathRequest) (*search.Path, error) {
	none := &search.Path{People: []search.Person{}}
	c.begin(tally.Viewer)
	viewer, err := c.pool(ctx, c.generation)
	if err != nil {
		return nil, c.tolerate(ctx, "graph", err)
	}
	c.begin(tally.Shards)
	sight := c.sightOf(viewer)
	switch visible, err := sight.seesID(ctx, r.To); {
	case err != nil:
		return nil, err
	case !visible:
		return none, nil
	case r.To == r.Viewer:
		return &search.Path{Hops: new(0), People: []search.Person{}}, nil
	case viewer == nil:
		return none, nil
	}
	c.begin(tally.Mutual)
	w := &pathWalk{sight: sight, budget: c.merger.maxPathFriendships}
	hops, meeting, err := w.meet(ctx, r.To)
	if err != nil || hops == noChain {
		return none, err
	}
	shown := hops - 1
	if r.FirstOnly {
		shown = min(shown, 1)
	}
	between, err := w.choose(ctx, meeting, shown)
	if err != nil {
		return nil, err
	}
	c.begin(tally.Documents)
	path := &search.Path{Hops: &hops}
	if path.People, err = c.newDirectory(c.fields, between).people(ctx, between); err != nil {
		return nil, err
	}
	if jsonSize(path) > search.MaxPageBytes && len(path.People) > 1 {
		return nil, search.Errorf(search.LimitExceeded, "the documents on the path pass a page's limit of %d MB; choose fewer with fields", search.MaxPageBytes>>20)
	}
	return path, nil
}
