package postgres

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// view is a repeatable-read transaction on the monitor's session.
type view struct {
	cdc.SQLView
	transactions
	monitor *monitor
	offset  uint64
}

func (v *view) Offset() uint64 { return v.offset }

func (v *view) Sees(commit any) bool { return v.sees(commit.(uint32)) }

func (v *view) Close() {
	v.monitor.session.end()
	v.monitor.mu.Unlock()
}

// View takes snapshots until one sees the commits. That can take long: a commit is streamed
// at once, but is hidden from others for as long as it waits for a synchronous standby.
func (l *logReader) View(ctx context.Context, commits []any) (cdc.View, error) {
	v := &view{monitor: l.monitor}
	err := poll(ctx, func() (bool, error) {
		v.monitor.mu.Lock()
		isOpen, err := v.open(ctx, commits)
		if !isOpen {
			v.Close()
		}
		if hasCode(err, lockTimeout) {
			return false, nil
		}
		return isOpen, err
	})
	if err != nil {
		return nil, l.likeliestCause(err)
	}
	l.await(v.offset)
	return v, nil
}

// viewState is what a view learns as it opens.
type viewState struct {
	walState
	transactions
	Fingerprint string
}

const viewQuery = `SELECT pg_snapshot_xmax(s)::xid::text::int8 AS xmax, array(SELECT pg_snapshot_xip(s)::xid::text::int8) AS running,
	` + walColumns + `, ` + fingerprintColumn + ` FROM pg_current_snapshot() s`

// open reports false if it is too early, or fails.
func (v *view) open(ctx context.Context, commits []any) (bool, error) {
	s, found := v.monitor.session, v.monitor.found.Load()
	state, err := found.beginView(ctx, s)
	if hasCode(err, lastingFaults...) || err == nil && state.Fingerprint != found.fingerprint {
		s.end()
		// An inspection says better than a failed query what has changed.
		return false, cmp.Or(v.monitor.check(ctx), err)
	}
	v.transactions = state.transactions
	if err != nil || slices.ContainsFunc(commits, func(commit any) bool { return !v.Sees(commit) }) {
		return false, err
	}
	v.SQLView = cdc.SQLView{Conn: s, Plan: found.plan}
	if v.offset, err = state.endOfCommits(ctx, s); err != nil {
		return false, err
	}
	err = s.mark(ctx)
	return err == nil, err
}

// beginView first locks all that the source reads, so that what it then learns holds to the end.
func (found *inspection) beginView(ctx context.Context, s *session) (viewState, error) {
	if err := s.begin(ctx); err != nil {
		return viewState{}, err
	}
	var locking []string
	for _, query := range found.queries() {
		if query != "" {
			locking = append(locking, "(SELECT 1 FROM "+database.Subquery(query)+" LIMIT 0)")
		}
	}
	if _, err := queryText(ctx, s.conn, "SELECT "+strings.Join(locking, ", ")); err != nil {
		return viewState{}, err
	}
	return queryOne[viewState](ctx, s, viewQuery, found.fingerprintArguments()...)
}

// transactions says which had not ended when a snapshot was taken: all from XMax on, and those Running.
type transactions struct {
	XMax    uint32
	Running []uint32
}

// sees takes the id of a committed transaction. Ids wrap around, and the server keeps those in use within half their range.
func (t transactions) sees(xid uint32) bool {
	return int32(xid-t.XMax) < 0 && !slices.Contains(t.Running, xid)
}
