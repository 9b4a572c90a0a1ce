package mysql

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
	driver "github.com/go-sql-driver/mysql"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// mysqlServer follows the binlog of MySQL or MariaDB.
type logServer struct {
	config *driver.Config
	tables []followedTable
	notice func(string)
}

// mysqlName is a table's name and that of its database.
type tableName struct{ database, table string }

func (n tableName) quoted() string {
	return Quote(n.database) + "." + Quote(n.table)
}

type followedTable struct {
	cdc.Table
	full tableName
}

func NewLog(a database.Address, tables []cdc.Table, notice func(string)) (cdc.Server, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	m := &logServer{config: config, notice: notice}
	for _, t := range tables {
		full := tableName{config.DBName, t.Name}
		if database, name, ok := strings.Cut(t.Name, "."); ok {
			full = tableName{database, name}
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
	at, err := m.visibleEnd(catalog)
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

// visibleEnd returns a position before which every transaction can be seen by a
// query. A transaction is logged a little earlier than that.
func (m *logServer) visibleEnd(c *catalog) (binlogPosition, error) {
	if c.conn.isMariaDB() {
		if _, err := c.conn.query("START TRANSACTION WITH CONSISTENT SNAPSHOT"); err != nil {
			return binlogPosition{}, err
		}
		status, err := c.variables("SHOW STATUS LIKE 'binlog_snapshot_%'")
		if err != nil {
			return binlogPosition{}, err
		}
		// Their rows are logged when they are prepared, which is before this position.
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
	for _, t := range m.tables {
		locks = append(locks, t.full.quoted()+" READ")
	}
	slices.Sort(locks)
	// The locks wait for the writers that are under way, and hold up others meanwhile.
	for _, statement := range []string{"SET lock_wait_timeout = 2", "LOCK TABLES " + strings.Join(slices.Compact(locks), ", "), "UNLOCK TABLES"} {
		if _, err := c.conn.query(statement); err != nil {
			return binlogPosition{}, err
		}
	}
	return c.end, nil
}

func (m *logServer) Open(ctx context.Context, position string) (_ changelog.Log, err error) {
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
		if errors.Is(err, mysql.ErrBadConn) {
			return errors.New("the connection was lost")
		}
		return err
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
		return changelog.Fatal(errors.New(failure.Message))
	}
	return failure
}
