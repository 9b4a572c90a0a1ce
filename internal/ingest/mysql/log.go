package mysql

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"
	driver "github.com/go-sql-driver/mysql"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// logServer follows the binlog of MySQL or MariaDB, as a replica would.
//
// The binlog has the rows of every table, between statements that begin and end their
// transactions (log_reader.go). Some changes are logged only as a statement (log_statements.go),
// and those that foreign keys make are not logged at all (log_cascades.go). A commit is logged
// before other connections see it (log_visible.go).
type logServer struct {
	config *driver.Config
	plan   cdc.Plan
}

// NewLog returns the change log of a plan. It does not yet connect.
func NewLog(a database.Address, plan cdc.Plan) (cdc.Server, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	return &logServer{config, plan}, nil
}

// openLog has three connections to one server: the reader's stream, its catalog's, and one for views.
type openLog struct {
	*reader
	viewer
}

// inspect returns a log that has yet to start reading, and refuses what cannot be followed.
func (m *logServer) inspect(ctx context.Context) (_ *openLog, err error) {
	l := &openLog{reader: &reader{config: m.config, catalog: &catalog{}, isPositional: m.plan.Edges.IsPositional()}}
	defer func() {
		if err != nil {
			_ = l.Close()
		}
	}()
	if l.conn, err = connect(ctx, m.config, viewSettings); err != nil {
		return nil, err
	}
	if l.server, err = inspectServer(ctx, l.conn); err != nil {
		return nil, err
	}
	if l.plan, err = cdc.ResolveSQL(ctx, boundConn{l.conn}, m.plan); err != nil {
		return nil, err
	}
	*l.catalog = catalog{server: l.server, plan: l.plan, database: m.config.DBName}
	if err = l.catalog.connect(ctx, m.config); err != nil {
		return nil, err
	}
	if err = l.catalog.checkQueries(ctx, l.conn); err != nil {
		return nil, err
	}
	return l, l.catalog.load(ctx)
}

func (m *logServer) End(ctx context.Context) (string, error) {
	l, err := m.inspect(ctx)
	if err != nil {
		return "", err
	}
	defer l.Close()
	end, err := l.visibleEnd(ctx)
	if err != nil {
		return "", err
	}
	// Starting to read gives the file's origin, and shows before a long snapshot that the user may.
	if err := l.start(ctx, end, false); err != nil {
		return "", err
	}
	for _, warning := range l.catalog.cascadeWarnings() {
		m.plan.Notice(warning)
	}
	if end.gtids == nil {
		m.plan.Notice("the server does not have gtid_mode = ON, so a failover to another server will need a new snapshot")
	}
	return l.at.String(), nil
}

func (m *logServer) Open(ctx context.Context, position string) (cdc.Log, error) {
	l, err := m.inspect(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.resume(ctx, position); err != nil {
		_ = l.Close()
		return nil, err
	}
	return l, nil
}

// Acknowledge has nothing to do, as the binlog is kept by age alone.
func (*openLog) Acknowledge(context.Context, string) error { return nil }

func (l *openLog) Close() error {
	if l.stream != nil {
		l.stream.close()
	}
	for _, c := range []conn{l.conn, l.catalog.conn} {
		if c.driverConn != nil {
			_ = c.Close() // it may be broken already
		}
	}
	return nil
}

// Errors that the library has no name for.
const (
	errConnectionKilled = 1927
	errStatementTimeout = 1969
	errQueryTimeout     = 3024
	errServerOffline    = 3032
	errAccountLocked    = 3118
	errCannotConvert    = 3988
	errIdleTooLong      = 4031
	errMariaDBLocked    = 4151
)

var (
	loginErrors = []uint16{
		mysql.ER_ACCESS_DENIED_ERROR, mysql.ER_ACCESS_DENIED_NO_PASSWORD_ERROR, mysql.ER_MUST_CHANGE_PASSWORD,
		mysql.ER_MUST_CHANGE_PASSWORD_LOGIN, errAccountLocked, errMariaDBLocked,
	}
	// passingErrors come from the server's state, and not from what it was asked.
	passingErrors = []uint16{
		mysql.ER_CON_COUNT_ERROR, mysql.ER_TOO_MANY_USER_CONNECTIONS, mysql.ER_USER_LIMIT_REACHED, mysql.ER_HOST_IS_BLOCKED,
		mysql.ER_MAX_PREPARED_STMT_COUNT_REACHED, mysql.ER_CANT_CREATE_THREAD, mysql.ER_OUTOFMEMORY, mysql.ER_OUT_OF_RESOURCES,
		mysql.ER_DISK_FULL, mysql.ER_RECORD_FILE_FULL, mysql.ER_GET_ERRNO, mysql.ER_UNKNOWN_ERROR, mysql.ER_HANDSHAKE_ERROR,
		mysql.ER_SERVER_SHUTDOWN, mysql.ER_UNKNOWN_COM_ERROR, mysql.ER_OPTION_PREVENTS_STATEMENT, errServerOffline,
		mysql.ER_QUERY_INTERRUPTED, mysql.ER_FILSORT_ABORT, errConnectionKilled, errStatementTimeout, errQueryTimeout, errIdleTooLong,
		mysql.ER_ABORTING_CONNECTION, mysql.ER_NEW_ABORTING_CONNECTION, mysql.ER_NET_READ_ERROR, mysql.ER_NET_READ_INTERRUPTED,
		mysql.ER_NET_ERROR_ON_WRITE, mysql.ER_NET_WRITE_INTERRUPTED,
		mysql.ER_LOCK_WAIT_TIMEOUT, mysql.ER_LOCK_DEADLOCK, mysql.ER_TABLE_DEF_CHANGED, mysql.ER_NEED_REPREPARE,
	}
)

func (m *logServer) Explain(err error) error {
	// A proxy passes on such errors of its own connection to the server.
	const firstClientError, lastClientError = 2000, 2999
	switch code := codeOf(err); {
	case errors.Is(err, driver.ErrNoTLS) || errors.As(err, new(*tls.CertificateVerificationError)):
		return cdc.LoginError{Err: err} // certificates are rotated too
	case code == 0 || firstClientError <= code && code <= lastClientError || slices.Contains(passingErrors, code):
		return explainLoss(err)
	case slices.Contains(loginErrors, code):
		return cdc.LoginError{Err: err}
	case code == mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG:
		return changelog.Lostf("the binlog has been purged or reset (%v)", err)
	case code == mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR || code == mysql.ER_DBACCESS_DENIED_ERROR || code == mysql.ER_TABLEACCESS_DENIED_ERROR:
		err = fmt.Errorf("%w; the user needs REPLICATION SLAVE and REPLICATION CLIENT on *.*, and SELECT on the tables "+
			"and on those from which their foreign keys cascade", err)
	}
	return changelog.Fatal(err)
}
