package guard

import (
	"context"
	"errors"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/builder/graph"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// SetAlias points a name at published indexes, and returns the shares that it
// replaced, if any. Unless exposure is allowed, it refuses to move viewers to an
// index that lacks the rule, a hidden field or a block of the one that they leave.
func SetAlias(ctx context.Context, s store.Store, name string, shares shardfmt.Shares, allowExposure bool) (before shardfmt.Shares, err error) {
	if allowExposure {
		return catalog.SetAlias(ctx, s, name, shares, nil)
	}
	cache, closeCache := workspace.TemporaryCache(s)
	defer closeCache()
	c := switchChecker{s, cache}
	if before, err = catalog.SetAlias(ctx, s, name, shares, c.check); err != nil {
		return nil, err
	}
	// A block that was sent to the alias during the check has not reached an index that was
	// not in it yet. So such an index is checked once more, now that it gets every batch.
	isNew := func(index string) bool { return !slices.Contains(before.Indexes(), index) }
	if !slices.ContainsFunc(shares.Indexes(), isNew) {
		return before, nil
	}
	if err := c.check(ctx, before, shares); err != nil {
		_, undoErr := catalog.SetAlias(context.WithoutCancel(ctx), s, name, before, nil)
		return nil, errors.Join(err, undoErr)
	}
	return before, nil
}

type switchChecker struct {
	store store.Store
	cache *blobs.Cache
}

// check compares each index that gains viewers with each that loses some.
func (c switchChecker) check(ctx context.Context, before, after shardfmt.Shares) error {
	for _, from := range before {
		for _, to := range after {
			if after.Percent(from.Index) >= from.Percent || before.Percent(to.Index) >= to.Percent {
				continue
			}
			if err := c.checkMove(ctx, from.Index, to.Index); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c switchChecker) checkMove(ctx context.Context, fromName, toName string) error {
	from, err := catalog.HeadIfAny(ctx, c.store, fromName)
	if err != nil || from == nil {
		return err
	}
	to, err := catalog.HeadIfAny(ctx, c.store, toName)
	if err != nil || to == nil {
		return err
	}
	if err := CheckHidesAsMuch(to.Schema, toName, from.Schema, fromName); err != nil {
		return err
	}
	if err := CheckValuesKept(ctx, c.cache, from, to, query.HidingFields(to.Schema)); err != nil {
		return err
	}
	lacking := 0
	err = graph.EachBlocks(ctx, workspace.Blobs{Cache: c.cache, IndexName: fromName}, from.Blocks, func(blocks []shardfmt.Change) error {
		n, err := graph.CountEffective(ctx, workspace.Blobs{Cache: c.cache, IndexName: toName}, graph.Blocks, to.Blocks, blocks)
		lacking += n
		return err
	})
	if err == nil && lacking > 0 {
		return RefuseExposure("%s lacks %s of %s, which `tsute export` and `tsute build` with the option Blocks can bring over", toName, english.Plural(lacking, "block", ""), fromName)
	}
	return err
}
