package servers

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5/pgconn"
)

// standbySlot is the primary's slot for its one standby.
const standbySlot = "standby"

func createPostgresStandby(ctx context.Context, s *Server) error {
	err := s.setUp(ctx, s.postgresProgram("pg_basebackup"), "--dbname="+s.primary.URLWithPassword(), "--pgdata=data",
		"--write-recovery-conf", "--create-slot", "--slot="+standbySlot, "--checkpoint=fast", "--no-sync")
	if err != nil || s.Kind.Name != postgres18Name {
		return err
	}
	settings, err := os.OpenFile(s.path("data/postgresql.auto.conf"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = settings.WriteString("hot_standby_feedback = on\nsync_replication_slots = on\n")
	if err := errors.Join(err, settings.Close()); err != nil {
		return err
	}
	// No follower may then read what the standby lacks.
	return s.primary.Run(ctx, "ALTER SYSTEM SET synchronized_standby_slots = '"+standbySlot+"'", "SELECT pg_reload_conf()")
}

func promotePostgres(ctx context.Context, s *Server) error {
	if s.primary.running.Err() == nil {
		if err := s.catchUpPostgres(ctx); err != nil {
			return err
		}
	}
	s.primary = nil
	return s.Run(ctx, "SELECT pg_promote()", "BEGIN READ WRITE")
}

// catchUpPostgres waits until a standby has all that its primary has now.
func (s *Server) catchUpPostgres(ctx context.Context) error {
	if s.Kind.Name == postgres18Name {
		if err := s.AwaitSlots(ctx); err != nil {
			return err
		}
	}
	end, err := s.primary.postgresValue(ctx, "SELECT pg_logical_emit_message(true, '', '')")
	if err != nil {
		return err
	}
	return s.Run(ctx, "DO $$ BEGIN WHILE pg_last_wal_replay_lsn() < '"+end+"' LOOP PERFORM pg_sleep(0.01); END LOOP; END $$")
}

// AwaitSlots waits until a standby of Postgres18 has lasting copies of its primary's failover slots.
// A copy lasts only once the slot has moved on, so a follower must be acknowledging meanwhile.
func (s *Server) AwaitSlots(ctx context.Context) error {
	return s.keepTrying(ctx, func(ctx context.Context) error {
		const slots = "SELECT string_agg(slot_name, ' ' ORDER BY slot_name) FROM pg_replication_slots WHERE failover AND NOT temporary"
		// A slot moves on at the record that the first function writes. A reload wakes the process that copies.
		wanted, errPrimary := s.primary.postgresValue(ctx, "SELECT pg_log_standby_snapshot(), pg_logical_emit_message(true, '', ''); "+slots)
		copied, errStandby := s.postgresValue(ctx, "SELECT pg_reload_conf(); "+slots)
		if err := errors.Join(errPrimary, errStandby); err != nil || copied == wanted {
			return err
		}
		return fmt.Errorf("the standby has the slots [%s] of [%s]", copied, wanted)
	})
}

// postgresValue runs some statements, and returns the first value of the last.
func (s *Server) postgresValue(ctx context.Context, statements string) (string, error) {
	conn, err := pgconn.Connect(ctx, s.URLWithPassword())
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.Exec(ctx, statements).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}
