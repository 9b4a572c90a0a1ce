package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/base/suggest"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// Listing is the names in a store, each kind in order.
type Listing struct {
	Indexes, Aliases []string
}

// All returns both kinds in one order.
func (l Listing) All() []string {
	return slices.Sorted(slices.Values(slices.Concat(l.Indexes, l.Aliases)))
}

// List finds the published indexes of a store, and its aliases.
func List(ctx context.Context, s store.Store) (l Listing, err error) {
	folders, err := s.Folders(ctx)
	if err != nil {
		return l, err
	}
	for _, name := range folders {
		x, err := Open(s, name)
		if err != nil {
			continue // someone else's folder, such as lost+found
		}
		switch data, version, err := s.Get(ctx, x.headKey()); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return Listing{}, err
		case !shardfmt.IsAlias(data):
			l.Indexes = append(l.Indexes, name)
		default:
			// A damaged alias is listed too, so that whoever uses it is told what is wrong.
			if t, err := x.decodeAlias(data, version); err != nil || !t.free() {
				l.Aliases = append(l.Aliases, name)
			}
		}
	}
	return l, nil
}

// Names lists the published indexes of a store, in order.
func Names(ctx context.Context, s store.Store) ([]string, error) {
	l, err := List(ctx, s)
	return l.Indexes, err
}

// Pick returns a published index: the named one, or for an empty name the only
// one that the store has. It refuses the name of an alias.
func Pick(ctx context.Context, s store.Store, name string) (*Index, error) {
	l, err := List(ctx, s)
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(l.Aliases, name):
		x := &Index{store: s, name: name}
		if _, err := x.Head(ctx); err != nil {
			return nil, err
		}
		return x, nil // it has just become an index
	case len(l.Indexes) == 0:
		return nil, fmt.Errorf("%w in %s: make one with `tsute build`", ErrNoIndex, s)
	case name == "" && len(l.Indexes) > 1:
		return nil, fmt.Errorf("%s has several indexes, so name one: %s", s, strings.Join(l.All(), ", "))
	case name == "":
		name = l.Indexes[0]
	case !slices.Contains(l.Indexes, name):
		return nil, fmt.Errorf("%w %q in %s; did you mean %q?", ErrNoIndex, name, s, suggest.Nearest(name, l.All()))
	}
	return Open(s, name)
}

// HeadIfAny returns the current generation of an index, or nil if the name is not that of one.
func HeadIfAny(ctx context.Context, s store.Store, name string) (*shardfmt.Manifest, error) {
	x, err := Open(s, name)
	if err != nil {
		return nil, err
	}
	t, err := x.lookup(ctx)
	if errors.Is(err, ErrNoIndex) {
		return nil, nil
	}
	return t.Manifest, err
}
