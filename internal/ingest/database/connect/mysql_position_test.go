//go:build e2e

package connect

import (
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// readToEnd reads until the position is that of the binlog's end.
func (r *reader) readToEnd() error {
	r.Helper()
	show := "SHOW BINARY LOG STATUS"
	if r.isMariaDB() {
		show = "SHOW MASTER STATUS"
	}
	for {
		status := []byte(r.firstRow(r.server.URLWithPassword(), show, 0))
		if r.log != nil && strings.HasPrefix(r.position, r.member(status, "File")+":"+r.member(status, "Position")+"@") {
			return nil
		}
		if _, err := r.next(); err != nil {
			return err
		}
	}
}

func (r *reader) wantAtEnd() {
	r.Helper()
	r.must(r.readToEnd())
}

// withoutGTIDs returns a position as the first release stored it.
func withoutGTIDs(position string) string {
	old, _, _ := strings.Cut(position, " gtids=")
	return old
}

// takeOver returns a copy of a reader, whose address now leads to this server.
func (s site) takeOver(r reader) *reader {
	moved := s.follow(r.setup)
	moved.position = r.position
	moved.state = maps.Clone(r.state)
	return moved
}

// testUnloggedStandby fails over to a replica that is set up as MariaDB is by default.
func testUnloggedStandby(s site) {
	standby, err := s.server.StartStandby(s.ctx)
	s.must(err)
	defer standby.Close()
	promoted := site{s.T, s.ctx, standby}
	s.create("quiet", "id int")
	r := s.follow(whole("quiet"))
	behind := *r
	s.must(standby.RestartWith(s.ctx, "--skip-log-slave-updates"))
	promoted.refuses(r.setup, "log_slave_updates")
	s.run("INSERT INTO quiet VALUES (1)")
	r.wantCurrent()
	r.wantAtEnd()
	s.must(standby.Promote(s.ctx))
	promoted.run("INSERT INTO quiet VALUES (2)")
	promoted.takeOver(*r).wantCurrent()
	promoted.takeOver(behind).wantLost("without log_slave_updates")
}

func testFailover(s site) {
	standby, err := s.server.StartStandby(s.ctx)
	s.must(err)
	defer standby.Close()
	promoted := site{s.T, s.ctx, standby}
	s.create("moving", "id int PRIMARY KEY")
	s.run("TRUNCATE moving", "FLUSH BINARY LOGS") // which must not be read again
	r := s.follow(whole("moving"))
	r.position = withoutGTIDs(r.position)
	old := *r
	s.run("INSERT INTO moving VALUES (1)")
	if s.isMariaDB() {
		s.run("SET gtid_domain_id = 7", "INSERT INTO moving VALUES (2)")
	} else {
		s.run("SET gtid_next = 'AUTOMATIC:tagged'", "INSERT INTO moving VALUES (2)")
	}
	r.wantCurrent()
	r.wantAtEnd()
	r.close()
	s.run("DELETE FROM moving WHERE id = 1", "INSERT INTO moving VALUES (3)")
	s.must(standby.Promote(s.ctx))
	promoted.run("INSERT INTO moving VALUES (4)")

	moved := promoted.takeOver(*r)
	moved.wantCurrent()
	moved.wantAtEnd()
	moved.close()
	promoted.run("INSERT INTO moving VALUES (5)")
	moved.wantCurrent()
	moved.close()
	_ = promoted.takeOver(old).wantStop("binlog")

	behind := promoted.takeOver(*r)
	s.run("INSERT INTO moving VALUES (6)") // which the standby never gets
	r.wantCurrent()
	r.wantAtEnd()
	promoted.takeOver(*r).wantLost("lacks the transactions")

	// Only a file that holds nothing unread may go.
	moved.wantAtEnd()
	moved.close()
	promoted.purge()
	moved.wantAtEnd()
	behind.wantLost("purged")

	s.run("SET GLOBAL read_only = ON")
	for err = nil; err == nil; {
		_, err = r.log.Next(s.ctx)
	}
	s.run("SET GLOBAL read_only = OFF")
	if changelog.IsFatal(err) || !strings.Contains(err.Error(), "read-only") {
		s.Errorf("a primary that steps down gave %v", err)
	}
}

// purge begins a new file of the binlog, and deletes the others.
func (s site) purge() {
	s.run("FLUSH BINARY LOGS")
	oldest := func() string {
		return s.member([]byte(s.firstRow(s.server.URLWithPassword(), "SHOW BINARY LOGS", 0)), "Log_name")
	}
	for first := oldest(); oldest() == first; time.Sleep(50 * time.Millisecond) { // a file stays while it is in use
		s.run("PURGE BINARY LOGS BEFORE now() + INTERVAL 1 DAY")
	}
}

func testLostPositions(s site) {
	s.create("gone", "id int")
	s.run("FLUSH BINARY LOGS")
	r := s.follow(whole("gone"))
	s.must(s.server.DropLog(s.ctx))
	s.run("TRUNCATE gone", "INSERT INTO gone VALUES (1)")
	r.wantLost("purged or reset")
	r.position = ""
	r.wantCurrent()
	r.wantAtEnd()
	r.close()
	time.Sleep(time.Second) // a file's time is in seconds
	// The server now gives the same GTIDs, and the same places, to other transactions.
	s.must(s.server.DropLog(s.ctx))
	s.run("TRUNCATE gone", "INSERT INTO gone VALUES (2)", "INSERT INTO gone VALUES (3)")
	r.wantLost("has been reset, or this is another server")
}

// testVisibility holds commits between the binlog and the tables, by having them wait for a
// semi-synchronous replica that does not exist.
func testVisibility(s site) {
	s.create("slow", "id int PRIMARY KEY")
	r := s.follow(whole("slow"))
	r.wantAtEnd()
	variable := "GLOBAL rpl_semi_sync_master_"
	if s.isMariaDB() {
		s.run("SET " + variable + "wait_point = AFTER_SYNC")
	} else {
		variable = "GLOBAL rpl_semi_sync_source_"
		s.run("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'")
		defer s.run("UNINSTALL PLUGIN rpl_semi_sync_source")
	}
	var writers sync.WaitGroup
	// hold returns once a row is in the binlog. It commits a second later.
	hold := func(id string) {
		s.run("SET "+variable+"timeout = 1000", "SET "+variable+"enabled = ON")
		writers.Go(func() {
			if err := s.server.Run(s.ctx, "INSERT INTO slow VALUES ("+id+")", "SET "+variable+"enabled = OFF"); err != nil {
				s.Error(err)
			}
		})
		for s.value("SELECT count(*) FROM information_schema.PROCESSLIST WHERE STATE LIKE '%semi-sync ACK%'")+
			s.value("SELECT count(*) FROM slow WHERE id = "+id) == "00" {
			continue
		}
	}
	hold("1")
	if first := r.until(hasChanges); len(first.Lines) != 1 || !strings.Contains(string(first.Lines[0]), `"put"`) {
		s.Errorf("a view came before the commit, and gave %s", first.Lines)
	}
	writers.Wait()

	hold("2")
	r.startOver()
	writers.Wait()
	r.wantCurrent()
	r.wantDoc("2", `{"id":2}`)

	// A long transaction neither waits for a first run nor makes it wait.
	long, err := s.pool().BeginTx(s.ctx, nil)
	s.must(err)
	_, err = long.ExecContext(s.ctx, "INSERT INTO slow VALUES (3)")
	s.must(err)
	r.startOver()
	s.must(long.Commit())
	r.wantCurrent()
}

func testWithoutGTIDs(s site) {
	setModes := func(modes ...string) {
		for _, mode := range modes {
			s.run("SET GLOBAL gtid_mode = " + mode)
		}
	}
	s.create("modes", "id int PRIMARY KEY AUTO_INCREMENT")
	r := s.follow(whole("modes"))
	setModes("ON_PERMISSIVE", "OFF_PERMISSIVE", "OFF")
	s.run("INSERT INTO modes VALUES ()")
	r.wantCurrent()
	r.wantAtEnd()
	if r.position != withoutGTIDs(r.position) {
		s.Errorf("%s has GTIDs, which leave out the last transaction", r.position)
	}
	r.close()
	s.try("visibility", testVisibility)
	s.try("a server that is always committing", func(s site) {
		s.run("SET GLOBAL binlog_group_commit_sync_delay = 20000")
		defer s.run("SET GLOBAL binlog_group_commit_sync_delay = 0")
		busy := s.follow(whole("modes"))
		stop := s.keepWriting("INSERT INTO modes VALUES ()")
		for range 3 {
			busy.startOver()
			busy.until(hasChanges)
		}
		stop()
		busy.wantCurrent()
	})
	r.wantAtEnd() // with GTIDs on, the server would not send a transaction that has none
	r.close()
	setModes("OFF_PERMISSIVE", "ON_PERMISSIVE", "ON")
	s.run("INSERT INTO modes VALUES ()")
	r.wantCurrent()
	r.wantAtEnd()
	if want := strings.ReplaceAll(s.value("SELECT @@gtid_executed"), "\n", ""); !strings.HasSuffix(r.position, " gtids="+want) {
		s.Errorf("the position is %s, want the GTIDs %s", r.position, want)
	}
}

// keepWriting repeats a statement on several connections.
func (s site) keepWriting(statement string) (stop func()) {
	const connections = 8
	db := s.pool()
	db.SetMaxIdleConns(connections)
	done := make(chan struct{})
	var writers sync.WaitGroup
	for range connections {
		writers.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
				}
				if _, err := db.ExecContext(s.ctx, statement); err != nil {
					s.Error(err)
					return
				}
			}
		})
	}
	stop = sync.OnceFunc(func() {
		close(done)
		writers.Wait()
	})
	s.Cleanup(stop)
	return stop
}
