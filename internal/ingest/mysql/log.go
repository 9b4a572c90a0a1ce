//go:build ignore

package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
	driver "github.com/go-sql-driver/mysql"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// logServer follows the binlog of MySQL or MariaDB, as a replica would.
//
// The binlog has the rows of every table, between statements that begin and end their
// transactions. Rows are held until the commit, since what was rolled back may be logged too.
// Some changes are logged only as a statement (log_statements.go), and those that foreign keys
// make are not logged at all (log_inspect.go). The reader stops at any that could leave
// someone in search who should be hidden.
type logServer struct {
	config *driver.Config
	tables []followedTable
	notice func(string)
}

// tableName is a table's name and that of its database.
type tableName struct{ database, table string }

func (n tableName) quoted() string { return Quote(n.database) + "." + Quote(n.table) }

type followedTable struct {
	cdc.Table
	full tableName
}

// NewLog returns the change log of some tables. It does not yet connect.
func NewLog(a database.Address, tables []cdc.Table, notice func(string)) (cdc.Server, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	m := &logServer{config: config, notice: notice}
	for _, t := range tables {
		full := tableName{config.DBName, t.Name}
		if qualifier, name, ok := strings.Cut(t.Name, "."); ok {
			full = tableName{qualifier, name}
		}
		if full.database == "" {
			return nil, errors.New("the URL names no database, as mysql://host/app does")
		}
		m.tables = append(m.tables, followedTable{t, full})
	}
	return m, nil
}

func (m *logServer) End(ctx context.Context) (string, error) {
	catalog, err := m.inspect(ctx)
	if err != nil {
		return "", err
	}
	defer catalog.conn.close()
	at, err := catalog.visibleEnd()
	if err != nil {
		return "", err
	}
	// Starting to read gives the file's origin, and shows before a long snapshot
	// that the user may.
	log, err := openReader(ctx, m.config, catalog, at)
	if err != nil {
		return "", err
	}
	defer log.stream.close()
	for _, warning := range catalog.warnings {
		m.notice(warning)
	}
	return log.at.String(), nil
}

// visibleEnd returns a position such that a query sees every transaction before it. The
// end of the binlog will not do by itself: a transaction is logged a moment before it becomes
// visible, so a snapshot could miss one that the log then skips.
func (c *catalog) visibleEnd() (binlogPosition, error) {
	if c.conn.isMariaDB() {
		// MariaDB says which position a snapshot matches.
		if _, err := c.conn.query("START TRANSACTION WITH CONSISTENT SNAPSHOT"); err != nil {
			return binlogPosition{}, err
		}
		status, err := c.variables("SHOW STATUS LIKE 'binlog_snapshot_%'")
		if err != nil {
			return binlogPosition{}, err
		}
		// The rows of an XA transaction are logged when it is prepared, but visible only once it commits.
		prepared, err := c.conn.query("XA RECOVER")
		if err != nil {
			return binlogPosition{}, err
		}
		if len(prepared) > 0 {
			return binlogPosition{}, errors.New("an XA transaction is prepared, so the end of the log cannot be fixed; try again once it has ended")
		}
		return parseBinlogPosition(status["binlog_snapshot_file"] + ":" + status["binlog_snapshot_position"])
	}
	var locks []string
	for _, t := range c.tables {
		locks = append(locks, t.full.quoted()+" READ")
	}
	slices.Sort(locks)
	// c.end was read earlier, and the locks wait until every writer from before it has committed.
	// They hold up new writers meanwhile, hence the short timeout.
	for _, statement := range []string{"SET lock_wait_timeout = 2", "LOCK TABLES " + strings.Join(slices.Compact(locks), ", "), "UNLOCK TABLES"} {
		if _, err := c.conn.query(statement); err != nil {
			return binlogPosition{}, err
		}
	}
	return c.end, nil
}

func (m *logServer) Open(ctx context.Context, position string) (_ cdc.Log, err error) {
	const firstEvent = 4
	at := binlogPosition{offset: firstEvent}
	if position != "" {
		if at, err = parseBinlogPosition(position); err != nil {
			return nil, err
		}
	}
	catalog, err := m.inspect(ctx)
	if err != nil {
		return nil, err
	}
	log, err := openReader(ctx, m.config, catalog, at)
	if err != nil {
		catalog.conn.close()
		return nil, err
	}
	return log, nil
}

func (m *logServer) Explain(err error) error {
	failure, ok := errors.AsType[*mysql.MyError](err)
	if !ok {
		return explainLoss(err)
	}
	switch failure.Code {
	case mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG:
		return changelog.Lostf("the binlog has been purged or reset (%s)", failure.Message)
	case mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, mysql.ER_DBACCESS_DENIED_ERROR, mysql.ER_TABLEACCESS_DENIED_ERROR:
		return changelog.Fatalf("%s; the user needs REPLICATION SLAVE and REPLICATION CLIENT on *.*, SELECT on the tables, "+
			"and for MySQL LOCK TABLES on their database", failure.Message)
	case mysql.ER_LOCK_WAIT_TIMEOUT:
		return errors.New("a long transaction is writing to the tables, so the end of the log cannot be fixed; try again")
	case mysql.ER_ACCESS_DENIED_ERROR, mysql.ER_BAD_DB_ERROR, mysql.ER_NO_SUCH_TABLE:
		return changelog.Fatalf("%s", failure.Message)
	}
	return failure
}

// binlogPosition is written as binlog.000007:1234@1-1772357415, which is file:offset@origin.
type binlogPosition struct {
	file   string
	offset uint32
	// origin identifies the file: the id of the server that began it, the time at which it
	// did, and on MySQL the server's UUID. The name is not enough, since another server has
	// files of the same names, and so has this one after a reset.
	origin string
}

func (p binlogPosition) String() string { return fmt.Sprintf("%s:%d@%s", p.file, p.offset, p.origin) }

func (p binlogPosition) reaches(q binlogPosition) bool {
	// The number in a file's name may outgrow its padding.
	return cmp.Or(cmp.Compare(len(p.file), len(q.file)), cmp.Compare(p.file, q.file), cmp.Compare(p.offset, q.offset)) >= 0
}

func parseBinlogPosition(position string) (p binlogPosition, err error) {
	colon := strings.LastIndexByte(position, ':')
	digits, origin, _ := strings.Cut(position[colon+1:], "@")
	offset, err := strconv.ParseUint(digits, 10, 32)
	if colon < 1 || err != nil {
		return p, cdc.ForeignPositionError(position)
	}
	return binlogPosition{position[:colon], uint32(offset), origin}, nil
}
