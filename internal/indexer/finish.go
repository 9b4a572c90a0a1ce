package indexer

import (
	"context"
	"errors"

	"github.com/tsute-search/tsute/internal/job"
	"github.com/tsute-search/tsute/internal/shardfmt"
	"github.com/tsute-search/tsute/internal/source"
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
	if err := w.catchUpExports(ctx, m, o.inputs); err != nil {
		return err
	}
	if err := errors.Join(m.Schema.CheckPartitions(m.Partitions()), checkShrink(base, m, o.allowed)); err != nil {
		return job.Permanent(err)
	}
	if err := w.checkValuesKept(ctx, base, m, o.doubted); err != nil {
		return err
	}
	if o.inputs.has(source.Blocks) && !o.allowed.AllowExposure {
		if err := w.checkBlockedIDs(ctx, m); err != nil {
			return err
		}
	}
	if !o.inputs.has(source.Documents) {
		if err := w.expireKept(ctx, m); err != nil {
			return err
		}
	}
	return w.publishBuild(ctx, m, func() {
		o.inputs.record(m)
		m.Positions = moved(m.Positions, o.positions)
		m.Logs = updateLogs(m, func(name string, log *shardfmt.Log) {
			if _, isSnapshot := o.positions[name]; isSnapshot && base != nil {
				*log = shardfmt.Log{Snapshot: w.draft.Base().Generation}
			}
		})
	})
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
