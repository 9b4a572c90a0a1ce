package catalog

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// Whoever replaces a generation archives its manifest: a batch in its part of a pack, and
// other work in generations/N.json. Rivals each do so, so there may be several copies.

// archive is one copy of the manifest of a replaced generation.
type archive struct {
	key string
	// deflated is the manifest if the file is a pack, and damage is set if it may have been there.
	deflated []byte
	damage   error
}

func (a archive) isPacked() bool { return a.deflated != nil || a.damage != nil }

// archives has the copies of each generation.
type archives map[uint64][]archive

// numbers lists the generations, newest first.
func (a archives) numbers() []uint64 {
	return slices.SortedFunc(maps.Keys(a), func(m, n uint64) int { return cmp.Compare(n, m) })
}

// add takes in the manifests of a pack that has been read.
func (a archives) add(p *pack) {
	for _, part := range p.parts {
		a[part.Generation] = append(a[part.Generation], archive{key: p.Key, deflated: part.manifest})
	}
	if p.damage != nil {
		for _, n := range p.replaced() {
			a[n] = append(a[n], archive{key: p.Key, damage: p.damage})
		}
	}
}

// replaced lists the generations that a pack may have a manifest of.
func (p *pack) replaced() (numbers []uint64) {
	for n := max(p.first, 1); n <= p.last; n++ {
		numbers = append(numbers, n-1)
	}
	return numbers
}

// archived finds the generations that are kept when no manifest.json says which. It also returns the
// number of the next generation. The lost one was at most one past the newest that was archived, or
// else the oldest that was kept. Its number is not used again, because running servers may remember it.
func (x *Index) archived(ctx context.Context) (found archives, next uint64, err error) {
	objects, err := x.list(ctx, x.archivePrefix(), x.blobPrefix())
	if err != nil {
		return nil, 0, err
	}
	if found, err = x.archivedAmong(ctx, objects, func(uint64) bool { return true }); err != nil {
		return nil, 0, err
	}
	oldest := markedOldest(x.markersAmong(objects))
	next = oldest + 1
	for n, copies := range found {
		next = max(next, n+2)
		hasOwnFile := slices.ContainsFunc(copies, func(a archive) bool { return !a.isPacked() })
		if n < oldest && !hasOwnFile {
			delete(found, n)
		}
	}
	return found, next, nil
}

// archivedAmong finds in a listing the copies of the generations that are wanted.
func (x *Index) archivedAmong(ctx context.Context, objects []store.Object, wanted func(uint64) bool) (archives, error) {
	packs := slices.DeleteFunc(x.packsAmong(objects), func(p *pack) bool { return !slices.ContainsFunc(p.replaced(), wanted) })
	if err := x.readPacks(ctx, packs); err != nil {
		return nil, err
	}
	found := archives{}
	for _, p := range packs {
		found.add(p)
	}
	for _, object := range objects {
		if n, ok := numberBetween(object.Key, x.archivePrefix(), ".json"); ok && object.Key == x.archiveKey(n) {
			found[n] = append(found[n], archive{key: object.Key})
		}
	}
	maps.DeleteFunc(found, func(n uint64, _ []archive) bool { return !wanted(n) })
	return found, nil
}

// findArchive reads the manifest of a replaced generation without a listing, by trying each place where it can be.
func (x *Index) findArchive(ctx context.Context, n uint64) (*shardfmt.Manifest, error) {
	shared, _ := groupPack(n + 1)
	names := []string{shared, ownPack(n + 1)}
	packs := make([]*pack, len(names))
	var reads errgroup.Group
	for i, name := range names {
		reads.Go(func() (err error) {
			if packs[i], _, err = x.getPack(ctx, x.blobPrefix()+name); errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	found := archives{n: {{key: x.archiveKey(n)}}}
	for _, p := range packs {
		found.add(p)
	}
	return x.readArchive(ctx, n, found[n])
}

// readArchive reads the manifest of generation n from its copies. They are of one generation,
// unless an older manifest.json was restored and numbers were used again. So the newest counts.
func (x *Index) readArchive(ctx context.Context, n uint64, copies []archive) (*shardfmt.Manifest, error) {
	var newest *shardfmt.Manifest
	failure := x.gone(n)
	for _, a := range copies {
		switch m, err := x.readCopy(ctx, a); {
		case errors.Is(err, fs.ErrNotExist):
		case errors.Is(err, shardfmt.ErrCorrupt):
			failure = err
		case err != nil:
			return nil, err
		case newest == nil || isNewer(m, newest):
			newest = m
		}
	}
	if newest == nil {
		return nil, failure
	}
	return newest, nil
}

func (x *Index) readCopy(ctx context.Context, a archive) (*shardfmt.Manifest, error) {
	switch {
	case a.damage != nil:
		return nil, a.damage
	case a.deflated != nil:
		return shardfmt.InflateManifest(a.key, a.deflated)
	}
	data, _, err := x.store.Get(ctx, a.key)
	if err != nil {
		return nil, err
	}
	return shardfmt.DecodeManifest(a.key, data)
}

// isNewer compares two copies. A batch that changes no answer moves a generation's journal on.
func isNewer(a, b *shardfmt.Manifest) bool {
	return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Journal.Sequence, b.Journal.Sequence)) > 0
}

// newestWhole returns the newest archived generation that can be read, or nil.
func (x *Index) newestWhole(ctx context.Context, archived archives) (*shardfmt.Manifest, error) {
	for _, n := range archived.numbers() {
		m, err := x.readArchive(ctx, n, archived[n])
		if !errors.Is(err, shardfmt.ErrCorrupt) && !errors.Is(err, ErrGone) {
			return m, err
		}
	}
	return nil, nil
}
