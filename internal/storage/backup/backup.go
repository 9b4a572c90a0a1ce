// Package backup copies a store that may be in use, to make a backup or to restore one.
//
// A copy of an index must have every file that its manifest says is kept. If it lacked a
// batch of the journal, for one, a later build could skip a delete. So Copy works in rounds:
// it lists the files of the current manifest, and copies those that it does not have yet. If
// garbage collection takes one of them meanwhile, it starts another round, which is shorter.
// The manifests are written last, byte for byte, so an interrupted copy has no broken index or alias.
//
// A lease would save those rounds, but taking one rewrites the manifest in today's format.
// The source may be read-only, or may have to stay readable for an earlier release.
//
// Jobs are left out. Their files change in step with each other and not with the
// manifest, so a job that was resumed from a copy could lack some of its work.
package backup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// Meter is told how far a copy has come. Add is called from several goroutines.
type Meter interface {
	Start(stage string, total int64, unit string)
	Add(n int64)
}

// Copy copies the indexes and aliases of a store to a place that has no store, along
// with the file at accessKey if there is one. It writes nothing to the source.
func Copy(ctx context.Context, from, to store.Store, accessKey string, meter Meter) error {
	// Aliases are read before the indexes are listed, so that none points to an index that is missing.
	aliases, err := catalog.AliasFiles(ctx, from)
	if err != nil {
		return err
	}
	names, err := catalog.Names(ctx, from)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return fmt.Errorf("%w in %s, so there is nothing to copy", catalog.ErrNoIndex, from)
	}
	if err := prepareDestination(ctx, from, to, names, accessKey); err != nil {
		return err
	}
	manifests := map[string][]byte{}
	for _, name := range names {
		delete(aliases, name) // a removed alias may just have become an index
		if manifests[name], err = copyIndex(ctx, from, to, name, meter); err != nil {
			return fmt.Errorf("copying %s: %w", name, err)
		}
	}
	// This comes before the manifests, since a server on loopback trusts everyone in a store without it.
	if err := copyWhole(ctx, from, to, accessKey); err != nil && !errors.Is(err, errGone) {
		return err
	}
	if err := publish(ctx, to, manifests); err != nil {
		return err
	}
	return publish(ctx, to, aliases)
}

// publish writes the manifests of some indexes or aliases, which it takes by name.
func publish(ctx context.Context, to store.Store, manifests map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(manifests)) {
		if err := to.Swap(ctx, catalog.ManifestKey(name), manifests[name], ""); err != nil {
			return err
		}
	}
	return nil
}
