package postgres

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/base/retry"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// session is a follower's one connection for queries. It sets nothing beyond a transaction, since
// behind a pooler that would reach the user's own connections.
type session struct {
	conn   *pgconn.PgConn
	config config
	server serverFacts
	types  derivedTypes
}

// serverFacts are what a server said of itself when the session began.
type serverFacts struct {
	// Version is the major one, such as 17.
	Version   int
	IsStandby bool
	// Started tells one server from another.
	Started            string
	WALLevel, Standbys string
}

const (
	startTime  = "extract(epoch FROM pg_postmaster_start_time())::text"
	factsQuery = `SELECT current_setting('server_version_num')::int / 10000 AS version, pg_is_in_recovery() AS isStandby, ` + startTime + ` AS started,
		current_setting('wal_level') AS walLevel, current_setting('synchronous_standby_names') AS standbys`
)

// These are the versions that brought something which matters here.
const (
	oldestVersion       = 13
	columnListsSince    = 15
	failoverSlotsSince  = 17
	generatedInLogSince = 18
)

func openSession(ctx context.Context, c config) (*session, error) {
	conn, err := pgconn.ConnectConfig(ctx, c.Config)
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn, config: c}
	if s.server, err = queryOne[serverFacts](ctx, s, factsQuery); err == nil {
		err = s.server.check()
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (f serverFacts) check() error {
	switch {
	case f.Version < oldestVersion:
		return changelog.Fatalf("following needs PostgreSQL %d or later", oldestVersion)
	case f.WALLevel != "logical":
		return changelog.Fatalf("the server's wal_level is %s; set wal_level = logical and restart it, "+
			"or turn on logical replication in the settings of a managed service", f.WALLevel)
	}
	return nil
}

func (s *session) close() { disconnect(s.conn) }

func (s *session) exec(ctx context.Context, statements string) error {
	return s.conn.Exec(ctx, statements).Close()
}

// begin starts a transaction that can only read. Its wait for a lock is shorter than the server's
// wait before it looks for a deadlock, so it gives way before a migration could be chosen to.
// Compiling a query that has a thousand parameters takes far longer than running it.
func (s *session) begin(ctx context.Context) error {
	// The default cost of a page is that of a spinning disk, and makes a small table be scanned once
	// for each document. A follower's queries look rows up by their keys, and mostly find them cached.
	return s.exec(ctx, begin+s.config.settings(true)+"SET LOCAL lock_timeout = '200ms'; SET LOCAL jit = off; SET LOCAL random_page_cost = 1.1")
}

// mark sets the point to which undo returns, giving up later locks and recovering from any error.
func (s *session) mark(ctx context.Context) error { return s.exec(ctx, "SAVEPOINT mark") }
func (s *session) undo(ctx context.Context) error { return s.exec(ctx, "ROLLBACK TO mark") }

// end leaves the transaction, if there still is one.
func (s *session) end() {
	const idle = 'I'
	ctx, cancel := context.WithTimeout(context.Background(), database.CloseTimeout)
	defer cancel()
	if s.conn.TxStatus() != idle && s.exec(ctx, "ROLLBACK") != nil {
		s.close() // the next use reports it
	}
}

// read calls do in a transaction that can only read, and has a mark.
func (s *session) read(ctx context.Context, do func() error) error {
	defer s.end()
	if err := s.begin(ctx); err != nil {
		return err
	}
	if err := s.mark(ctx); err != nil {
		return err
	}
	return do()
}

// whileLocked repeats an attempt for as long as it fails to get a lock, up to about a minute.
func whileLocked(ctx context.Context, attempt func() error) error {
	const wait = 250 * time.Millisecond
	deadline := time.Now().Add(time.Minute)
	isLocked := func(err error) bool { return hasCode(err, lockTimeout) && time.Now().Before(deadline) }
	return retry.Policy{FirstWait: wait, MaxWait: wait, If: isLocked}.Do(ctx, attempt)
}

// queryAll returns the rows of a query of our own. Each column fills the field of its name.
func queryAll[Row any](ctx context.Context, s *session, sql string, arguments ...string) ([]Row, error) {
	texts, err := queryText(ctx, s.conn, "SELECT to_json(result) FROM ("+sql+") AS result", arguments...)
	if err != nil {
		return nil, err
	}
	rows := make([]Row, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal([]byte(text[0]), &rows[i]); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// queryOne is for a query that always has one row.
func queryOne[Row any](ctx context.Context, s *session, sql string, arguments ...string) (row Row, err error) {
	rows, err := queryAll[Row](ctx, s, sql, arguments...)
	if err != nil {
		return row, err
	}
	return rows[0], nil
}

// Query implements cdc.SQLConn, in a transaction that has a mark. Each query is planned afresh
// for its own values, so none is left with a generic plan.
func (s *session) Query(ctx context.Context, sql string, arguments []cdc.Value) (database.SQLCursor, error) {
	parameters := make([][]byte, len(arguments))
	for i, argument := range arguments {
		if !argument.IsNull() {
			parameters[i] = []byte(strings.TrimPrefix(argument.Bound, database.TextBound))
		}
	}
	c, err := openCursor(ctx, s.conn, s.types, sql, parameters)
	if len(parameters) > 0 && isUnsuitable(err) {
		if err := s.clearUnsuitable(ctx, sql, parameters); err != nil {
			return nil, err
		}
		c, err = openCursor(ctx, s.conn, s.types, sql, parameters)
	}
	if err != nil {
		return nil, explainQuery(err)
	}
	return c, nil
}

// isUnsuitable reports whether an error may be a type's, or a domain's, refusal of a value.
func isUnsuitable(err error) bool { return hasCode(err, badData, brokenConstraint) }

// clearUnsuitable recovers from a failed query, and makes NULL of the parameters that their types refuse.
func (s *session) clearUnsuitable(ctx context.Context, sql string, parameters [][]byte) error {
	if err := s.undo(ctx); err != nil {
		return err
	}
	statement, err := s.conn.Prepare(ctx, "", sql, nil)
	if err != nil {
		return err
	}
	return s.sift(ctx, parameters, statement.ParamOIDs)
}

// sift has the server read some parameters, and looks among the halves for any that it refuses.
func (s *session) sift(ctx context.Context, parameters [][]byte, types []uint32) error {
	_, err := s.conn.ExecParams(ctx, "SELECT", parameters, types, nil, nil).Close()
	if !isUnsuitable(err) {
		return err
	}
	if err := s.undo(ctx); err != nil {
		return err
	}
	if len(parameters) == 1 {
		parameters[0] = nil
		return nil
	}
	half := len(parameters) / 2
	if err := s.sift(ctx, parameters[:half], types[:half]); err != nil {
		return err
	}
	return s.sift(ctx, parameters[half:], types[half:])
}
