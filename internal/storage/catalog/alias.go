package catalog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// An alias lies in NAME/manifest.json, so one read tells what a name stands for,
// and one conditional write decides between an alias and an index that want the
// same name. A store cannot delete conditionally, so removing an alias swaps in an
// empty one instead.

// Target is what a name stands for: an index or an alias, never both.
type Target struct {
	// Manifest is the current generation, if the name is an index.
	Manifest *shardfmt.Manifest
	// Alias is set if the name is an alias.
	Alias *shardfmt.Alias

	// former is the shares of a removed alias that had the name.
	former shardfmt.Shares
	// version is what a swap of NAME/manifest.json must expect.
	version store.Version
}

// free reports whether the name is neither an index nor an alias.
func (t Target) free() bool { return t.Manifest == nil && t.Alias == nil }

// Lookup tells in one read what a name stands for. It gives ErrNoIndex if that is nothing.
func Lookup(ctx context.Context, s store.Store, name string) (Target, error) {
	x, err := Open(s, name)
	if err != nil {
		return Target{}, err
	}
	t, err := x.lookup(ctx)
	if err == nil && t.free() {
		err = x.notAnIndex(t)
	}
	return t, err
}

// notAnIndex is the error for someone who needs an index, and found an alias or nothing.
func (x *Index) notAnIndex(t Target) error {
	if t.Alias == nil {
		return fmt.Errorf("%w %q", ErrNoIndex, x.name)
	}
	return fmt.Errorf("%s is an alias, and this needs the name of an index, such as %s", x.name, strings.Join(t.Alias.Shares.Indexes(), " or "))
}

// decodeAlias reads a manifest.json that holds an alias, which may have been removed.
func (x *Index) decodeAlias(data []byte, version store.Version) (Target, error) {
	alias, err := shardfmt.DecodeAlias(x.headKey(), data)
	switch {
	case errors.Is(err, shardfmt.ErrCorrupt):
		return Target{}, fmt.Errorf("%w; delete that file and run `tsute alias` again", err)
	case err != nil:
		return Target{}, err
	case len(alias.Shares) == 0:
		return Target{former: alias.Former, version: version}, nil
	}
	return Target{Alias: alias, version: version}, nil
}

// Resolved is the generation that serves someone under a name.
type Resolved struct {
	*shardfmt.Manifest
	Index string
	// Shares is nil unless the name is an alias.
	Shares shardfmt.Shares
}

// Behind returns the indexes that a name stands for: those of an alias, or else
// the one that Pick finds.
func Behind(ctx context.Context, s store.Store, name string) ([]string, error) {
	if t, err := Lookup(ctx, s, name); err == nil && t.Alias != nil {
		return t.Alias.Shares.Indexes(), nil
	}
	x, err := Pick(ctx, s, name)
	if err != nil {
		return nil, err
	}
	return []string{x.name}, nil
}

// ReadAlias returns the shares of an alias.
func ReadAlias(ctx context.Context, s store.Store, name string) (shardfmt.Shares, error) {
	x, err := Open(s, name)
	if err != nil {
		return nil, err
	}
	alias, _, err := x.alias(ctx)
	if err == nil && alias.Shares == nil {
		err = fmt.Errorf("there is no alias %q in %s", name, s)
	}
	return alias.Shares, err
}

// SwitchCheck returns an error if an alias must not move from some shares to others.
type SwitchCheck func(ctx context.Context, before, after shardfmt.Shares) error

// SetAlias points a name at published indexes, all at once, unless check is given
// and refuses. It returns the shares that it replaced, if any.
func SetAlias(ctx context.Context, s store.Store, name string, shares shardfmt.Shares, check SwitchCheck) (before shardfmt.Shares, err error) {
	if err := errors.Join(schema.CheckName(name), shares.Check()); err != nil {
		return nil, err
	}
	for _, share := range shares {
		if _, err := Pick(ctx, s, share.Index); err != nil {
			return nil, err
		}
	}
	return swapAlias(ctx, s, name, shares, check)
}

// RemoveAlias frees the name of an alias, and returns the shares that it had.
func RemoveAlias(ctx context.Context, s store.Store, name string) (before shardfmt.Shares, err error) {
	if _, err := ReadAlias(ctx, s, name); err != nil {
		return nil, err
	}
	return swapAlias(ctx, s, name, nil, nil)
}

// swapAlias starts over if another writer comes between, so that racing switches
// take effect one after the other.
func swapAlias(ctx context.Context, s store.Store, name string, shares shardfmt.Shares, check SwitchCheck) (before shardfmt.Shares, err error) {
	x := &Index{store: s, name: name}
	for {
		old, version, err := x.alias(ctx)
		if err != nil || slices.Equal(old.Shares, shares) {
			return old.Shares, err
		}
		if check != nil {
			// An alias has either shares or former ones.
			if err := check(ctx, slices.Concat(old.Shares, old.Former), shares); err != nil {
				return nil, err
			}
		}
		data, err := shardfmt.EncodeAlias(switched(old, shares))
		if err != nil {
			return nil, err
		}
		if err := s.Swap(ctx, x.headKey(), data, version); !errors.Is(err, store.ErrConflict) {
			return old.Shares, err
		}
	}
}

// switched returns an alias with other shares, or with none if it is removed.
func switched(old shardfmt.Alias, shares shardfmt.Shares) *shardfmt.Alias {
	if shares == nil {
		return &shardfmt.Alias{Former: old.Shares}
	}
	next := &shardfmt.Alias{Shares: shares, CursorKey: old.CursorKey, Switches: old.Switches + 1, Joined: map[string]uint64{}}
	if old.Shares == nil {
		next.CursorKey = make([]byte, cursorKeyBytes)
		_, _ = rand.Read(next.CursorKey) // it never fails
	}
	for _, index := range shares.Indexes() {
		next.Joined[index] = next.Switches
		if slices.Contains(old.Shares.Indexes(), index) {
			next.Joined[index] = old.Joined[index]
		}
	}
	return next
}

// alias reads the name as an alias, which is empty if the name is free.
func (x *Index) alias(ctx context.Context) (shardfmt.Alias, store.Version, error) {
	t, err := x.lookup(ctx)
	switch {
	case t.Manifest != nil:
		return shardfmt.Alias{}, "", fmt.Errorf("%s is an index, not an alias, and the two cannot share a name", x.name)
	case t.Alias != nil:
		return *t.Alias, t.version, nil
	}
	return shardfmt.Alias{Former: t.former}, t.version, err
}
