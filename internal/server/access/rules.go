package access

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/base/retry"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// RulesKey is where a store keeps its Rules. It begins with an underscore, which no index's name can.
	RulesKey     = "_access.json"
	rulesVersion = 1
)

// Rules is what a store says about who may use it.
type Rules struct {
	Version int   `json:"version"`
	Keys    []Key `json:"keys,omitempty"`
	// Public lists the indexes that anyone may read.
	Public []string `json:"public,omitempty"`

	// stored is the version of the file that was read, and empty if there is none.
	stored store.Version
}

// Load reads the rules of a store. A store without any lets nobody in.
func Load(ctx context.Context, s store.Store) (*Rules, error) {
	data, stored, err := s.Get(ctx, RulesKey)
	if errors.Is(err, fs.ErrNotExist) {
		return &Rules{Version: rulesVersion}, nil
	} else if err != nil {
		return nil, err
	}
	r := &Rules{stored: stored}
	err = shardfmt.DecodeVersioned(fmt.Sprintf("%s in %s", RulesKey, s), data, rulesVersion, r)
	if errors.Is(err, shardfmt.ErrCorrupt) {
		return nil, fmt.Errorf("%w; delete it and create the keys again, since a backup would bring back the keys revoked after it", err)
	} else if err != nil {
		return nil, err
	}
	return r, nil
}

// errUnchanged tells update to write nothing. Writing even empty rules would make
// the store guarded.
var errUnchanged = errors.New("the rules are as they should be")

// onConflict starts an update again when another writer has changed the rules first.
var onConflict = retry.Policy{
	FirstWait: time.Millisecond, MaxWait: 100 * time.Millisecond,
	If: func(err error) bool { return errors.Is(err, store.ErrConflict) },
}

// update reads the rules, changes them and writes them back. It may call change more than once.
func update(ctx context.Context, s store.Store, change func(*Rules) error) error {
	return onConflict.Do(ctx, func() error {
		r, err := Load(ctx, s)
		if err != nil {
			return err
		}
		if err := change(r); errors.Is(err, errUnchanged) {
			return nil
		} else if err != nil {
			return err
		}
		data, err := json.MarshalIndent(r, "", "  ")
		if err != nil {
			return err
		}
		return s.Swap(ctx, RulesKey, append(data, '\n'), r.stored)
	})
}

// SetPublic lets anyone read an index, or ends that.
func SetPublic(ctx context.Context, s store.Store, index string, public bool) error {
	if err := schema.CheckName(index); err != nil {
		return err
	}
	return update(ctx, s, func(r *Rules) error {
		if slices.Contains(r.Public, index) == public {
			return errUnchanged
		}
		r.Public = slices.DeleteFunc(r.Public, func(name string) bool { return name == index })
		if public {
			r.Public = append(r.Public, index)
			slices.Sort(r.Public)
		}
		return nil
	})
}
