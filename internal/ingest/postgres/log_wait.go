package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/tsute-search/tsute/internal/base/retry"
)

func (p *logServer) noticeLongWait() *time.Timer {
	return time.AfterFunc(5*time.Second, func() {
		p.plan.Notice("waiting for the server's open transactions to end; pg_stat_activity lists them")
	})
}

// awaitTransactions waits until every transaction that has written so far has ended. A snapshot
// does not list those at or above its xmax, but age counts from the next id to be given out.
func (p *logServer) awaitTransactions(ctx context.Context, s *session) error {
	const query = `SELECT pg_snapshot_xmin(s)::text::int8 AS oldest, pg_snapshot_xmax(s)::text::int8 + age(pg_snapshot_xmax(s)::xid) AS next
		FROM pg_current_snapshot() s`
	type ids struct{ Oldest, Next uint64 }
	first, err := queryOne[ids](ctx, s, query)
	if err != nil {
		return err
	}
	defer p.noticeLongWait().Stop()
	return poll(ctx, func() (bool, error) {
		now, err := queryOne[ids](ctx, s, query)
		return now.Oldest >= first.Next, err
	})
}

var errNotYet = errors.New("not yet")

// poll repeats a test until it holds or fails.
func poll(ctx context.Context, holds func() (bool, error)) error {
	policy := retry.Policy{FirstWait: 2 * time.Millisecond, MaxWait: 200 * time.Millisecond, If: func(err error) bool { return errors.Is(err, errNotYet) }}
	return policy.Do(ctx, func() error {
		ok, err := holds()
		if err == nil && !ok {
			return errNotYet
		}
		return err
	})
}

// walState says how far the WAL has been written, and how far the stream can reach: to the part on disk.
type walState struct {
	Inserted, Flushed uint64
	// WriterDelay is wal_writer_delay in milliseconds.
	WriterDelay int
	// IsAsynchronous is set if commits are seen before they are on disk.
	IsAsynchronous bool
}

const walColumns = `CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_insert_lsn() END - '0/0' AS inserted,
	CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END - '0/0' AS flushed,
	(1000 * extract(epoch FROM current_setting('wal_writer_delay')::interval))::int AS writerDelay,
	current_setting('synchronous_commit') = 'off' AS isAsynchronous`

func readWALState(ctx context.Context, s *session) (walState, error) {
	return queryOne[walState](ctx, s, "SELECT "+walColumns)
}

// endOfCommits is awaitFlush without the wait, unless the user's commits are asynchronous by default.
func (w walState) endOfCommits(ctx context.Context, s *session) (uint64, error) {
	if !w.IsAsynchronous {
		return w.Flushed, nil
	}
	flushed, err := w.awaitFlush(ctx, s)
	return uint64(flushed), err
}

// awaitFlush returns a position on disk after every commit so far. An asynchronous commit gets there
// within three of the writer's delays. Other records may take much longer, and are not waited for.
func (w walState) awaitFlush(ctx context.Context, s *session) (pglogrepl.LSN, error) {
	deadline := time.Now().Add(3 * time.Duration(w.WriterDelay) * time.Millisecond)
	now := w
	err := poll(ctx, func() (_ bool, err error) {
		isLate := time.Now().After(deadline)
		if now.Flushed < w.Inserted {
			now, err = readWALState(ctx, s)
		}
		return isLate || now.Flushed >= w.Inserted, err
	})
	return pglogrepl.LSN(now.Flushed), err
}
