package writer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tsute-search/tsute/builder/journal"
	"github.com/tsute-search/tsute/builder/progress"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// Apply reads changes as JSON Lines, and applies all of them or none. They are
// durable when it returns. Every error is a *tsute.Error.
//
// Changes to an alias must fit each of its indexes, and go to them all. If one
// then fails, the error says which have the batch, and it is safe to send again.
func (s *Writers) Apply(ctx context.Context, name string, changes io.Reader) (*search.Applied, error) {
	return s.apply(ctx, name, nil, func(schemas []*schema.Schema, o source.Options, emit source.EmitChange) error {
		return source.ReadChangeStream(ctx, "changes", changes, schemas, o, emit)
	})
}

// ChangeFiles is a batch of changes that has yet to be read.
type ChangeFiles struct {
	// Locations and Encoding are as Docs and Encoding are for a build.
	Locations []string
	Encoding  string
	// Notice and Progress may be nil.
	Notice   func(string)
	Progress func(progress.Report)
}

// ApplyFiles is Apply for changes in files.
func (s *Writers) ApplyFiles(ctx context.Context, name string, f ChangeFiles) (*search.Applied, error) {
	return s.apply(ctx, name, f.Progress, func(schemas []*schema.Schema, o source.Options, emit source.EmitChange) error {
		o.Encoding = f.Encoding
		o.Notice = f.Notice
		return source.ReadChanges(ctx, f.Locations, schemas, o, emit)
	})
}

// delivery is a batch on its way to one index.
type delivery struct {
	Batch
	writer  *Writer
	size    int
	applied *search.Applied
	err     error
}

type changeReader func([]*schema.Schema, source.Options, source.EmitChange) error

func (s *Writers) apply(ctx context.Context, name string, report func(progress.Report), read changeReader) (*search.Applied, error) {
	deliveries, err := s.address(ctx, name)
	if err == nil {
		err = fill(ctx, deliveries, report, read)
	}
	if err != nil {
		return nil, classify(name, err)
	}
	var commits sync.WaitGroup
	for _, d := range deliveries {
		commits.Go(func() { d.applied, d.err = d.writer.Commit(ctx, d.Batch) })
	}
	commits.Wait()
	switch first := deliveries[0]; {
	case first.writer.index.Name() != name:
		return s.combine(ctx, name, deliveries)
	case first.err != nil:
		return nil, classify(name, first.err)
	default:
		return first.applied, nil
	}
}

// classify gives an error a code, unless it has one.
func classify(name string, err error) *search.Error {
	if known, ok := errors.AsType[*search.Error](err); ok {
		return known
	}
	if errors.Is(err, catalog.ErrNoIndex) {
		return search.Errorf(search.NotFound, "there is no index named %q", name)
	}
	return search.Errorf(search.Unavailable, "%w", err)
}

// address returns an empty delivery for each index that a name stands for.
func (s *Writers) address(ctx context.Context, name string) ([]*delivery, error) {
	target, err := catalog.Lookup(ctx, s.store, name)
	if err != nil {
		return nil, err
	}
	if target.Alias == nil {
		w, err := s.Writer(ctx, name)
		return []*delivery{{Batch: Batch{Schema: target.Manifest.Schema}, writer: w}}, err
	}
	deliveries := make([]*delivery, len(target.Alias.Shares))
	for i, share := range target.Alias.Shares {
		if deliveries[i], err = s.newDelivery(ctx, share.Index); err != nil {
			cause := classify(share.Index, err)
			return nil, search.Errorf(cause.Code, "no index of %s took the batch, because %s failed: %w", name, share.Index, cause)
		}
	}
	return deliveries, nil
}

func (s *Writers) newDelivery(ctx context.Context, index string) (*delivery, error) {
	w, err := s.Writer(ctx, index)
	if err != nil {
		return nil, err
	}
	head, err := w.Head(ctx)
	if err != nil {
		return nil, err
	}
	return &delivery{Batch: Batch{Schema: head.Schema}, writer: w}, nil
}

// maxLineBytes bounds the lines that are kept with the puts and patches of a batch, for journal.Reread.
const maxLineBytes = 64 << 20

// fill reads the changes once, for each delivery by its own schema.
func fill(ctx context.Context, deliveries []*delivery, report func(progress.Report), read changeReader) error {
	// A small batch is done before there is any progress to speak of.
	const quietChanges = 50_000
	show := func(stage string) {
		if n := len(deliveries[0].Changes); n > quietChanges && report != nil {
			report(progress.Report{Stage: stage, Done: int64(n), Unit: "changes"})
		}
	}
	schemas := make([]*schema.Schema, len(deliveries))
	for i, d := range deliveries {
		schemas[i] = d.Schema
	}
	lineBytes := 0
	o := source.Options{DeadLetter: func(at time.Time) {
		for _, d := range deliveries {
			if d.oldestLetter == nil || at.Before(*d.oldestLetter) {
				d.oldestLetter = &at
			}
		}
	}}
	err := read(schemas, o, func(i int, c shardfmt.Change) error {
		d := deliveries[i]
		lineBytes += len(c.Line)
		if lineBytes <= maxLineBytes {
			c.Line = bytes.Clone(c.Line)
		} else {
			c.Line = nil
		}
		d.size += c.Size()
		if d.size > journal.MaxBatchBytes {
			return search.Errorf(search.LimitExceeded, "change %d takes the batch past the limit of %d MiB; split it, or use `tsute follow` with the option UntilCaughtUp", len(d.Changes)+1, journal.MaxBatchBytes>>20)
		}
		// Left to itself, append grows a large slice by a quarter, and leaves four times its size as garbage.
		if n := len(d.Changes); n == cap(d.Changes) {
			d.Changes = append(make([]shardfmt.Change, 0, 2*n+1), d.Changes...)
		}
		d.Changes = append(d.Changes, c)
		show("reading")
		return nil
	})
	if _, known := errors.AsType[*search.Error](err); known || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	} else if err != nil {
		return search.Errorf(search.BadChange, "%w", err)
	}
	show("applying")
	return nil
}

// combine makes one answer of those from the indexes of an alias.
func (s *Writers) combine(ctx context.Context, alias string, deliveries []*delivery) (*search.Applied, error) {
	applied := &search.Applied{Index: alias, Changes: len(deliveries[0].Changes), Unchanged: true}
	var took, generations []string
	var failures []error
	for _, d := range deliveries {
		if index := d.writer.index.Name(); d.err != nil {
			failures = append(failures, fmt.Errorf("%s failed: %w", index, d.err))
		} else {
			took = append(took, index)
			generations = append(generations, search.Qualify(index, d.applied.Generation))
			applied.Unchanged = applied.Unchanged && d.applied.Unchanged
		}
	}
	if failures == nil {
		if err := s.checkReached(ctx, alias, took); err != nil {
			failures = append(failures, err)
		}
	}
	if failures != nil {
		if took == nil {
			took = []string{"no index of " + alias}
		}
		return nil, search.Errorf(search.Unavailable, "%s took the batch, and it is safe to send again; %w", strings.Join(took, " and "), errors.Join(failures...))
	}
	applied.Generation = strings.Join(generations, ",")
	return applied, nil
}

// checkReached looks at the alias again. A batch that was under way during a switch
// is thus not acknowledged without the new index.
func (s *Writers) checkReached(ctx context.Context, alias string, took []string) error {
	shares, err := catalog.ReadAlias(ctx, s.store, alias)
	if err != nil {
		return fmt.Errorf("the alias may have other indexes by now: %w", err)
	}
	for _, share := range shares {
		if !slices.Contains(took, share.Index) {
			return fmt.Errorf("%s did not, because it joined %s meanwhile", share.Index, alias)
		}
	}
	return nil
}
