package mergerfunc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

// warm fills the caches for one index, for the indexes behind an alias, or for all
// indexes if the name is empty.
// An index that fails does not keep the others cold.
func (f *Function) warm(ctx context.Context, index string) (_ []byte, err error) {
	var names []string
	if index == "" {
		names, err = catalog.Names(ctx, f.base.Store)
	} else {
		names, err = catalog.Behind(ctx, f.base.Store, index)
	}
	if err != nil {
		return nil, err
	}
	plan := f.base.Blobs.Plan() // searchers are deployed with the same cache as the merger
	var shards []searcher.Shard
	var failures []error
	for _, name := range names {
		itsShards, err := f.warmIndex(ctx, plan, name)
		shards = append(shards, itsShards...)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	warmed := lambdaenv.Warmed{Indexes: names, ColdBytes: plan.Cold()}
	f.searchers.WarmReplicas(ctx, plan, shards)
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	return json.Marshal(warmed)
}

// warmIndex warms the merger and the first searcher of each shard, and returns the shards.
func (f *Function) warmIndex(ctx context.Context, plan *blobs.Plan, name string) (shards []searcher.Shard, err error) {
	if err := f.backend.Warm(ctx, plan, name, nil); err != nil {
		return nil, err
	}
	current, err := f.backend.Resolve(ctx, name, "")
	if err != nil {
		return nil, err
	}
	return searcher.Shards(name, current.Manifest), nil
}
