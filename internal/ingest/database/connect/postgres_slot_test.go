//go:build e2e

package connect

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/testkit/servers"
)

func testSlots(s site) {
	r := s.follow(members)
	r.wantCurrent()
	if _, err := r.source.End(s.ctx); err == nil || !strings.Contains(err.Error(), "is in use") {
		s.Errorf("a second follower got %v", err)
	}
	r.close()
	u := members
	u.url = s.urlWith("slot=theirs")
	s.run("SELECT pg_create_logical_replication_slot('theirs', 'test_decoding')")
	s.refuses(u, "serves something else")
	if s.postgresVersion() < 17 {
		return
	}
	s.run("SELECT pg_drop_replication_slot('theirs')", "SELECT pg_create_logical_replication_slot('theirs', 'pgoutput', failover => true)")
	before := s.selected("restart_lsn FROM pg_replication_slots WHERE slot_name = 'theirs'")
	r = s.follow(u)
	s.run("UPDATE members SET name = 'Bo'")
	r.wantCurrent()
	s.wantValue("restart_lsn FROM pg_replication_slots WHERE slot_name = 'theirs'", before)
	s.wantValue("count(*) FROM pg_replication_slots WHERE failover", "2")
}

// testBusyCaller is also of an idle slot, which must advance.
func testBusyCaller(s site) {
	u := members
	u.url = s.urlWith("wal_sender_timeout=4s")
	r := s.follow(u)
	first := r.position
	r.wantCurrent()
	time.Sleep(5 * time.Second)
	s.run("CREATE TABLE other ()")
	for r.position == first {
		entry, err := r.log.Next(s.ctx)
		s.must(err)
		r.position = entry.Position
	}
	s.must(r.log.Acknowledge(s.ctx, r.position))
	lsn, _, _ := strings.Cut(r.position, "@")
	s.await("confirmed_flush_lsn = '" + lsn + "' FROM pg_replication_slots")
	r.close()
	r.position = first
	r.wantLost("has moved on")
}

// testSlotMovedWhileOpening has another reader, such as the follower of a restored copy, take a
// change from the slot while a lock holds up this follower's start.
func testSlotMovedWhileOpening(s site) {
	r := s.follow(members)
	s.run("UPDATE members SET name = 'Bo'")
	migration, opened := s.connect(), make(chan error)
	s.must(migration.Exec(s.ctx, "BEGIN; LOCK members").Close())
	go func() {
		log, err := r.source.Open(s.ctx, r.position)
		if err == nil {
			err = log.Close()
		}
		opened <- err
	}()
	s.await("count(*) > 0 FROM pg_locks WHERE relation = 'members'::regclass AND NOT granted")
	s.run("SELECT pg_replication_slot_advance(slot_name, pg_current_wal_flush_lsn()) FROM pg_replication_slots")
	s.must(migration.Exec(s.ctx, "COMMIT").Close())
	if err := <-opened; !errors.Is(err, changelog.ErrPositionLost) {
		s.Errorf("opening a log that lacks a change gave %v", err)
	}
}

func testLostSlots(s site) {
	r := s.follow(members)
	position := r.position
	r.position = "0/1@1-1"
	r.wantLost("another server")
	r.position = position
	s.run("ALTER SYSTEM SET max_slot_wal_keep_size = 0", "SELECT pg_reload_conf()")
	for range 3 {
		s.run("UPDATE members SET name = name", "SELECT pg_switch_wal()", "CHECKPOINT")
	}
	r.wantLost("max_slot_wal_keep_size")
	s.run("ALTER SYSTEM RESET max_slot_wal_keep_size", "SELECT pg_reload_conf()")
	r.startOver()
	r.wantCurrent()
	r.close()
	s.must(s.server.DropLog(s.ctx))
	r.wantLost("is gone")

	r.position = ""
	r.wantCurrent()
	s.run("INSERT INTO members VALUES (2, 'Bo')")
	r.wantCurrent()
}

// testTransactionsUnderWay has one write to a table before that is published, and commit later.
func testTransactionsUnderWay(s site) {
	s.create("skills", "id int, member int, PRIMARY KEY (id, member)")
	s.follow(members).close()
	writer, committed := s.connect(), make(chan error)
	s.must(writer.Exec(s.ctx, "BEGIN; INSERT INTO skills VALUES (1, 1)").Close())
	go func() {
		committed <- writer.Exec(s.ctx, `DO $$ BEGIN WHILE (SELECT count(*) FROM pg_publication_rel) < 2 LOOP PERFORM pg_sleep(0.01); END LOOP; END $$;
			SELECT pg_sleep(1.5); COMMIT`).Close()
	}()
	r := s.follow(skills)
	r.wantDoc("1", `{"id":1,"skills":1}`)
	s.must(<-committed)
}

// testInvisibleCommit has a commit wait for a synchronous standby that does not answer.
func testInvisibleCommit(s site) {
	r := s.follow(members)
	s.run("ALTER SYSTEM SET synchronous_standby_names = '*'")
	s.must(s.server.Restart(s.ctx))
	defer s.run("ALTER SYSTEM RESET synchronous_standby_names", "SELECT pg_reload_conf()")
	r.wantCurrent()
	// The follower must not be taken for that standby, even once it has confirmed a position.
	s.must(r.log.Acknowledge(s.ctx, r.position))
	lsn, _, _ := strings.Cut(r.position, "@")
	s.await("confirmed_flush_lsn = '" + lsn + "' FROM pg_replication_slots")
	s.await("sync_state = 'async' FROM pg_stat_replication")

	written := make(chan error)
	go func() { written <- s.server.Run(s.ctx, "UPDATE members SET name = 'Bo'") }()
	const waiting = " FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
	s.await("count(*) = 1" + waiting)
	s.wantValue("name FROM members", "Ann")
	time.AfterFunc(time.Second, func() { _ = s.server.Run(s.ctx, "SELECT pg_cancel_backend(pid)"+waiting) })
	r.until(hasChanges)
	r.wantDoc("1", `{"id":1,"name":"Bo"}`)
	s.must(<-written)
}

// testOffsets checks that the log reaches a view's offset with no more writes, and has by then
// given all that the view sees.
func testOffsets(s site) {
	address, err := database.ParseAddress(s.urlWith("synchronous_commit=off"))
	s.must(err)
	source, index := s.parse(members)
	server, err := newServer(address, cdc.NewPlan(database.Postgres, source, index, func(string) {}))
	s.must(err)
	log, err := server.Open(s.ctx, "")
	s.must(err)
	defer log.Close()
	writer := s.connect()
	for _, c := range []struct {
		write    string
		wantRows int
	}{
		{"SET synchronous_commit = off; UPDATE members SET name = 'Bo'", 1},
		// The server flushes the full pages of this record, and keeps its end.
		{"BEGIN; SELECT pg_logical_emit_message(true, '', repeat('x', 2000000))", 0},
	} {
		s.must(writer.Exec(s.ctx, c.write).Close())
		view, err := log.View(s.ctx, nil)
		s.must(err)
		view.Close()
		ctx, cancel := context.WithTimeout(s.ctx, settleTime)
		rows := 0
		for reached := uint64(0); reached < view.Offset(); {
			t, err := log.Next(ctx)
			s.must(err)
			reached, rows = t.Offset, rows+len(t.Rows)
		}
		cancel()
		if rows != c.wantRows {
			s.Errorf("after %s the log gave %d rows up to the view", c.write, rows)
		}
	}
}

// testAsynchronousCommit opens the log while a commit is not yet on disk, and so not yet in the stream.
func testAsynchronousCommit(s site) {
	u := members
	u.url = s.urlWith("synchronous_commit=off")
	r := s.follow(u)
	s.run("ALTER SYSTEM SET wal_writer_delay = '2s'", "SELECT pg_reload_conf()")
	defer s.run("ALTER SYSTEM RESET wal_writer_delay", "SELECT pg_reload_conf()")
	// The first commit after a quiet time is flushed at once.
	s.run("SET synchronous_commit = off", "UPDATE members SET name = 'Bo'", "SELECT pg_sleep(0.1)", "UPDATE members SET name = 'Cy'", "INSERT INTO members VALUES (2, 'Di')")
	r.until(func(e changelog.Entry) bool { return e.CaughtUp })
	r.wantDoc("2", `{"id":2,"name":"Di"}`)
}

func testNewTimeline(s site) {
	r := s.follow(members)
	// Recovery is slow on purpose, so that the test fails every time if Restart does not wait for its end.
	s.run("INSERT INTO members VALUES (2)", "ALTER SYSTEM SET restore_command = 'sleep 0.2; false'", "COPY (SELECT) TO PROGRAM 'cat > recovery.signal'")
	s.must(s.server.Restart(s.ctx))
	s.run("INSERT INTO members VALUES (3)")
	r.wantCurrent()
	r.close()
	r.position = strings.Replace(r.position, "-2 ", "-1 ", 1)
	r.wantLost("undone changes")
}

func TestPostgresFailover(t *testing.T) {
	s := startSite(t, servers.Postgres18)
	s.startAfresh()
	server, err := s.server.StartStandby(s.ctx)
	s.must(err)
	defer server.Close()
	standby := site{t, s.ctx, server}
	u := members
	u.url = strings.Replace(s.urlWith("target_session_attrs=primary"), s.server.Address(), server.Address()+","+s.server.Address(), 1)
	r := s.follow(u)

	copied := make(chan error, 1)
	go func() { copied <- server.AwaitSlots(s.ctx) }()
	for len(copied) == 0 {
		r.until(func(changelog.Entry) bool { return true })
		s.must(r.log.Acknowledge(s.ctx, r.position))
	}
	s.must(<-copied)
	r.close()
	if _, err := standby.source(members).Open(s.ctx, r.position); err == nil || errors.Is(err, changelog.ErrPositionLost) {
		t.Errorf("before its promotion the standby gave %v, want an error that is retried", err)
	}

	s.run("INSERT INTO members VALUES (2, 'Bo')", "DELETE FROM members WHERE id = 1")
	s.must(server.Promote(s.ctx))
	s.must(s.server.Close())
	standby.run("INSERT INTO members VALUES (3, 'Cy')")
	r.wantCurrent()
	r.wantDoc("1", "")
	r.wantDoc("2", `{"id":2,"name":"Bo"}`)
}

func TestPostgresOnAStandby(t *testing.T) {
	s := startSite(t, servers.Postgres18)
	s.startAfresh()
	server, err := s.server.StartStandby(s.ctx)
	s.must(err)
	defer server.Close()
	standby := site{t, s.ctx, server}
	u := members
	u.url = server.URLWithPassword()
	s.takeAdvice(u, "on the primary, have their owner run: ")
	standby.await("count(*) = 1 FROM pg_publication_rel")

	// A slot on a standby waits for its primary to log which transactions are running.
	ctx, stop := context.WithCancel(s.ctx)
	defer stop()
	go func() {
		for s.server.Run(ctx, "SELECT pg_log_standby_snapshot(), pg_logical_emit_message(true, '', ''), pg_sleep(0.1)") == nil {
			continue
		}
	}()
	r := s.follow(u)
	defer r.close()
	stop()
	s.run("UPDATE members SET name = 'Bo'")
	r.until(hasChanges)
	r.wantDoc("1", `{"id":1,"name":"Bo"}`)
}
