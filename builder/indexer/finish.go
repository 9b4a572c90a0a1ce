package indexer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/convert"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/shardfmt"
)

// outcome is what the last step of a build needs to know, whether or not it is a job.
type outcome struct {
	inputs  inputs
	allowed allowances
	// doubted is for checkValuesKept.
	doubted []string
	// positions are those in change logs that the input is a snapshot for.
	positions map[string]string
}

// finishBuild brings what a build has written up to date, checks it against the
// index as it stands, and publishes it.
func (w *work) finishBuild(ctx context.Context, m *shardfmt.Manifest, o outcome) error {
	base := w.draft.Base()
	if err := w.catchUp(ctx, m, o.inputs); err != nil {
		return err
	}
	if err := errors.Join(m.Schema.CheckPartitions(m.Partitions()), checkShrink(base, m, o.allowed)); err != nil {
		return job.Permanent(err)
	}
	if !o.allowed.AllowExposure {
		if err := w.checkBuiltHides(ctx, m, o); err != nil {
			return err
		}
	}
	unfilled := w.noticeUnfilled(m, o.inputs)
	documents, hasNewDocuments := o.inputs[source.Documents.String()]
	if hasNewDocuments {
		if err := w.checkBuildClock(m, o.allowed); err != nil {
			return err
		}
	}
	if !hasNewDocuments || documents.Since != nil {
		if err := w.expireKept(ctx, m); err != nil {
			return err
		}
	}
	return w.publishBuild(ctx, m, func() {
		o.inputs.record(m, w.draft.Base(), unfilled)
		m.Positions = moved(m.Positions, o.positions)
		m.Logs = updateLogs(m, func(name string, log *shardfmt.Log) {
			if _, isSnapshot := o.positions[name]; isSnapshot && base != nil {
				*log = shardfmt.Log{Snapshot: w.draft.Base().Generation}
			}
		})
	})
}

// checkBuiltHides refuses a build whose input has lost what the index hides people by.
func (w *work) checkBuiltHides(ctx context.Context, m *shardfmt.Manifest, o outcome) error {
	if o.inputs.has(source.Documents) {
		filled, err := wellFilled(ctx, w.cache, m.Schema, w.draft.Base())
		if err != nil {
			return err
		}
		if err := checkValuesKept(ctx, w.cache, w.draft.Base(), m, slices.Concat(o.doubted, filled)); err != nil {
			return err
		}
	}
	if o.inputs.has(source.Blocks) {
		return w.checkBlockedIDs(ctx, m)
	}
	return w.checkKeptBlocks(ctx, m)
}

// noticeUnfilled reports whether a build that kept its documents has added a field by
// which the rule hides people, so that nobody has a value in it yet.
func (w *work) noticeUnfilled(m *shardfmt.Manifest, in inputs) bool {
	base := w.draft.Base()
	if base == nil || base.Count() == 0 || in.has(source.Documents) {
		return false
	}
	unfilled := unknownHidingFields(convert.NewConversion(base.Schema, m.Schema), m.Schema)
	if len(unfilled) > 0 {
		w.notice(fmt.Sprintf("warning: the visibility rule hides people by %q, and no document has a value there until it is put or built again", unfilled))
	}
	return len(unfilled) > 0
}

// publishBuild publishes a build or a rollback. Before each try, amend changes what m
// has just taken over from the current generation.
func (w *work) publishBuild(ctx context.Context, m *shardfmt.Manifest, amend func()) error {
	undone, err := w.lastUndoneDelete(ctx, m)
	if err != nil {
		return err
	}
	err = w.publish(ctx, m, func() error {
		m.Deletes.EndCursorsBefore(undone)
		amend()
		return w.draft.Publish(ctx, m)
	})
	if err == nil {
		w.noticeWithheld()
	}
	return err
}
