package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/base/retry"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// slotState is a replication slot as the server lists it.
type slotState struct {
	// IsSuitable is set if the slot gives this database's committed transactions through pgoutput.
	IsSuitable bool
	// IsCopy is set on a standby, for a slot that it keeps in step with its primary's.
	IsActive, IsInvalid, IsCopy, FailsOver bool
	// Confirmed is the oldest position that the slot can give.
	Confirmed uint64
}

// slotQuery goes through JSON to ask about columns that only later versions have.
const slotQuery = `SELECT database = current_database() AND plugin = 'pgoutput' AND NOT later @> '{"two_phase": true}' AS isSuitable,
		active AS isActive, wal_status = 'lost' OR later @> '{"conflicting": true}' OR later->>'invalidation_reason' IS NOT NULL AS isInvalid,
		pg_is_in_recovery() AND later @> '{"synced": true}' AS isCopy, later->'failover' AS failsOver, confirmed_flush_lsn - '0/0' AS confirmed
	FROM pg_replication_slots s, to_jsonb(s) later WHERE slot_name = $1`

// readSlot returns nil if there is no slot.
func (p *logServer) readSlot(ctx context.Context, s *session) (*slotState, error) {
	slots, err := queryAll[slotState](ctx, s, slotQuery, p.name)
	switch {
	case err != nil || len(slots) == 0:
		return nil, err
	case !slots[0].IsSuitable:
		return nil, changelog.Fatalf("the replication slot %s serves something else; name another with ?slot=NAME", p.name)
	case slots[0].IsCopy: // a failover may be under way
		return nil, fmt.Errorf("this server is a standby, and its copy of the slot %s can be read only once it is promoted", p.name)
	}
	return &slots[0], nil
}

// checkSlot fails unless a slot can still give everything after start.
func (p *logServer) checkSlot(slot *slotState, start pglogrepl.LSN) error {
	switch {
	case slot == nil:
		return changelog.Lostf("the replication slot %s is gone, as after a failover to a standby with no copy of it", p.name)
	case slot.IsInvalid:
		return changelog.Lostf("the server gave up the replication slot %s, as it does past max_slot_wal_keep_size or idle_replication_slot_timeout", p.name)
	case start < pglogrepl.LSN(slot.Confirmed): // the server would silently skip ahead
		return changelog.Lostf("the replication slot %s has moved on; if another index uses it, give each its own with ?slot=NAME", p.name)
	}
	return nil
}

var errSlotActive = errors.New("is in use; if another index uses it, give each its own with ?slot=NAME")

// readIdleSlot gives the server a moment to notice that the slot's last reader has gone.
func (p *logServer) readIdleSlot(ctx context.Context, s *session) (slot *slotState, err error) {
	const wait = 100 * time.Millisecond
	policy := retry.Policy{FirstWait: wait, MaxWait: wait, Attempts: 20, If: func(err error) bool { return errors.Is(err, errSlotActive) }}
	err = policy.Do(ctx, func() error {
		if slot, err = p.readSlot(ctx, s); slot != nil && slot.IsActive {
			return fmt.Errorf("the replication slot %s %w", p.name, errSlotActive)
		}
		return err
	})
	return slot, err
}

// startSlot returns a position after which the slot gives every change under the present
// publication. A snapshot that is taken afterwards sees all that came before.
func (p *logServer) startSlot(ctx context.Context, s *session, conn *pgconn.PgConn, slot *slotState) (pglogrepl.LSN, error) {
	if err := p.prepareSlot(ctx, s, conn, slot); err != nil {
		return 0, err
	}
	// What a transaction wrote before the publication changed is decoded without that change.
	if err := p.awaitTransactions(ctx, s); err != nil {
		return 0, err
	}
	wal, err := readWALState(ctx, s)
	if err != nil {
		return 0, err
	}
	start, err := wal.awaitFlush(ctx, s)
	if err != nil {
		return 0, err
	}
	// A commit is in the WAL before others see it.
	return start, p.awaitTransactions(ctx, s)
}

// prepareSlot keeps a slot that works, and otherwise makes one.
func (p *logServer) prepareSlot(ctx context.Context, s *session, conn *pgconn.PgConn, slot *slotState) error {
	canFailOver := s.server.Version >= failoverSlotsSince && !s.server.IsStandby
	if slot != nil && !slot.IsInvalid {
		// A slot that the URL names may be the user's own work, and stays as it is.
		if canFailOver && !slot.FailsOver && p.config.slot == "" {
			return conn.Exec(ctx, "ALTER_REPLICATION_SLOT "+Quote(p.name)+" (FAILOVER)").Close()
		}
		return nil
	}
	if slot != nil {
		if err := pglogrepl.DropReplicationSlot(ctx, conn, Quote(p.name), pglogrepl.DropReplicationSlotOptions{}); err != nil {
			return err
		}
	}
	options := "NOEXPORT_SNAPSHOT"
	if canFailOver {
		options = "(SNAPSHOT 'nothing', FAILOVER)"
	}
	defer p.noticeLongWait().Stop()
	if err := conn.Exec(ctx, "CREATE_REPLICATION_SLOT "+Quote(p.name)+" LOGICAL pgoutput "+options).Close(); err != nil {
		return err
	}
	p.plan.Notice(fmt.Sprintf("made the replication slot %s, which keeps WAL on the server until it is read or dropped", p.name))
	return nil
}

// noticeIdleSlots names those that an earlier source may have left behind.
func (p *logServer) noticeIdleSlots(ctx context.Context, s *session) error {
	idle, err := queryText(ctx, s.conn, `SELECT slot_name FROM pg_replication_slots
		WHERE starts_with(slot_name, 'tsute_') AND slot_name <> $1 AND database = current_database() AND NOT active`, p.name)
	for _, slot := range idle {
		p.plan.Notice(fmt.Sprintf("nobody is reading the replication slot %s, which keeps WAL on the server; "+
			"if no index needs it, run SELECT pg_drop_replication_slot('%[1]s'); DROP PUBLICATION %[1]s;", slot[0]))
	}
	return err
}
