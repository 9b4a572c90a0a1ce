// Package backup copies a store that may be in use, to make a backup or to restore one.
//
// A copy of an index must have every file that its manifest says is kept. If it lacked a
// batch of the journal, for one, a later build could skip a delete. So Copy works in rounds:
// it lists the files of the current manifest, and copies those that it does not have yet. If
// garbage collection takes one of them meanwhile, it starts another round, which is shorter.
// The manifests are written last, byte for byte, so an interrupted copy has no broken index.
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
	"io/fs"

	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// Copy copies the indexes and aliases of a store to a place that has no store, along
// with the file at accessKey if there is one. It writes nothing to the source.
func Copy(ctx context.Context, from, to store.Store, accessKey string) error {
	// Aliases are read before the indexes are listed, so that none points to an index that is missing.
	manifests, err := catalog.AliasFiles(ctx, from)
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
	isUsed, err := hasStore(ctx, to, names, accessKey)
	if err != nil {
		return err
	}
	if isUsed {
		return fmt.Errorf("%s already has a store, or part of one; copy to a new folder or prefix", to)
	}
	for _, name := range names {
		if manifests[name], err = copyIndex(ctx, from, to, name); err != nil {
			return fmt.Errorf("copying %s: %w", name, err)
		}
	}
	// This comes before the manifests, since a server on loopback trusts everyone in a store without it.
	if err := copyWhole(ctx, from, to, accessKey); err != nil && !errors.Is(err, errGone) {
		return err
	}
	for name, manifest := range manifests {
		if err := to.Swap(ctx, catalog.ManifestKey(name), manifest, ""); err != nil {
			return err
		}
	}
	return nil
}

// hasStore reports whether a place has a store, or what an interrupted copy of some indexes has left.
func hasStore(ctx context.Context, s store.Store, indexes []string, accessKey string) (bool, error) {
	listing, err := catalog.List(ctx, s)
	if err != nil || len(listing.All()) > 0 {
		return true, err
	}
	for _, name := range indexes {
		objects, err := s.List(ctx, name+"/")
		if err != nil || len(objects) > 0 {
			return true, err
		}
	}
	_, _, err = s.Get(ctx, accessKey)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, err
}
