package merger

import (
	"context"
	"crypto/cipher"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// alias is an alias made ready for searching. It is cached in place of the
// generation that its name would have, and comes as the error of looking for
// that, so a search of an index does nothing on account of aliases.
type alias struct {
	name   string
	shares shardfmt.Shares
	joined map[string]uint64
	sealer cipher.AEAD
}

func newAlias(found *catalog.AliasError) (*alias, error) {
	sealer, err := newSealer(found.CursorKey)
	return &alias{found.Name, found.Shares, found.Joined, sealer}, err
}

func (a *alias) Error() string { return a.name + " is an alias" }

// explain is for an error from one of the alias's indexes. It does not name the
// index, which a caller who was not served by it has no right to know.
func (a *alias) explain(err error) error {
	_, chained := errors.AsType[*alias](err)
	if chained || errors.Is(err, catalog.ErrNoIndex) {
		return search.Errorf(search.NotFound, "the alias %q points at an index that no longer exists; `tsute alias` shows which", a.name)
	}
	return err
}

// Resolve returns the current generation that serves a viewer under a name. It
// must not be changed. Every error is a *search.Error.
func (m *Merger) Resolve(ctx context.Context, name, viewer string) (catalog.Resolved, error) {
	var shares shardfmt.Shares
	g, err := m.current(ctx, name)
	if a, ok := errors.AsType[*alias](err); ok {
		g, err = m.current(ctx, a.shares.Serving(viewer))
		shares, err = a.shares, a.explain(err)
	}
	if err != nil {
		return catalog.Resolved{}, classify(err)
	}
	return catalog.Resolved{Index: g.index, Manifest: g.Manifest, Shares: shares}, nil
}

func (m *Merger) searchAlias(ctx context.Context, a *alias, r *search.Request, start time.Time) (*search.Result, error) {
	a, at, err := m.place(ctx, a, r)
	if err != nil {
		return nil, err
	}
	direct := *r
	direct.Cursor = at.cursor
	if direct.MinGeneration, err = a.least(at.index, r.MinGeneration); err != nil {
		return nil, err
	}
	result, err := m.searchIndex(ctx, at.index, &direct, start)
	if r.Cursor != "" && errors.Is(err, catalog.ErrNoIndex) {
		return nil, errGenerationGone
	} else if err != nil {
		return nil, a.explain(err)
	}
	result.Generation = search.Qualify(at.index, result.Generation)
	if at.cursor = result.Next; at.cursor != "" {
		result.Next = a.seal(at)
	}
	return result, nil
}

// place finds the index for a request, and the alias that says so.
func (m *Merger) place(ctx context.Context, a *alias, r *search.Request) (_ *alias, at aliasCursor, err error) {
	if r.Cursor != "" {
		at, err = m.resumeThrough(ctx, a, r)
		return a, at, err
	}
	if _, named := search.GenerationOf(a.shares.Serving(r.Viewer), r.MinGeneration); !named {
		// The generation may be from after a switch that this copy of the alias lacks.
		if a, err = m.afresh(ctx, a); err != nil {
			return nil, at, err
		}
	}
	index := a.shares.Serving(r.Viewer)
	return a, aliasCursor{index: index, joined: a.joined[index], expires: m.config.Now().Add(search.CursorLifetime)}, nil
}

var errAliasMoved = search.Errorf(search.CursorExpired, "the alias has moved to another index since the cursor was made; start again from the first page")

// resumeThrough opens a cursor, if its index still hides all that the alias does.
func (m *Merger) resumeThrough(ctx context.Context, a *alias, r *search.Request) (aliasCursor, error) {
	now := m.config.Now()
	at, err := a.unseal(r.Cursor, now)
	if err != nil {
		return at, err
	}
	// An index hears of deletes and blocks only while it is in the alias.
	if !slices.Contains(a.shares.Indexes(), at.index) || a.joined[at.index] != at.joined {
		return at, errAliasMoved
	}
	serving := a.shares.Serving(r.Viewer)
	if at.index == serving {
		at.expires = now.Add(search.CursorLifetime)
		return at, nil
	}
	// The cursor runs out as on a replaced generation, and ends at once if the index
	// that took over is stricter.
	old, err := m.current(ctx, at.index)
	if err != nil {
		return at, nil // the search will say why
	}
	current, err := m.current(ctx, serving)
	if err != nil {
		return at, a.explain(err)
	}
	if hidesMore(old.Schema, current.Schema) || !query.HidesAsMuch(old.Schema, current.Schema) {
		return at, errAliasMoved
	}
	return at, nil
}

// afresh reads an alias in the next catchUpPeriod, along with whoever else asks.
func (m *Merger) afresh(ctx context.Context, a *alias) (*alias, error) {
	period := m.config.Now().Truncate(catchUpPeriod).Add(catchUpPeriod)
	if err := m.await(ctx, period); err != nil {
		return nil, err
	}
	_, err := m.cached(ctx, generationKey{index: a.name, period: period.UnixNano()})
	if fresh, ok := errors.AsType[*alias](err); ok {
		return fresh, nil
	}
	return a, err
}

var qualified = regexp.MustCompile(`^[\w.-]+:\d+(,[\w.-]+:\d+)*$`)

// least returns what a min_generation asks of an index: nothing, if it names only others.
func (a *alias) least(index, generation string) (string, error) {
	if generation != "" && !qualified.MatchString(generation) && (len(a.shares) > 1 || search.IsQualified(generation)) {
		return "", search.Errorf(search.BadRequest, "min_generation must be the generation of an earlier answer from the alias %q, as INDEX:NUMBER, not %.60q", a.name, generation)
	}
	number, _ := search.GenerationOf(index, generation)
	return number, nil
}

// namedThrough returns a generation of the alias's indexes: the one that a request
// names, or else the current one of the index that serves no viewer.
func (m *Merger) namedThrough(ctx context.Context, a *alias, name string) (*generation, error) {
	if name == "" {
		return m.namedIn(ctx, a.shares.Serving(""), "")
	}
	if !qualified.MatchString(name) {
		return nil, search.Errorf(search.BadRequest, "generation must be that of an earlier answer from the alias %q, as INDEX:NUMBER, not %.60q", a.name, name)
	}
	for _, share := range a.shares {
		if number, ok := search.GenerationOf(share.Index, name); ok {
			return m.namedIn(ctx, share.Index, number)
		}
	}
	return nil, errGenerationGone
}
