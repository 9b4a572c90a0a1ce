package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// binlogSettings must have these values on a server that has them.
var binlogSettings = [][2]string{
	{"log_bin", "ON"}, {"binlog_format", "ROW"}, {"binlog_row_image", "FULL"}, {"binlog_row_metadata", "FULL"}, {"binlog_row_value_options", ""},
	{"binlog_storage_engine", ""}, // with one, MariaDB takes no position but a GTID
}

// survey refuses a database that cannot be followed.
func (m *logServer) inspect(ctx context.Context) (*catalog, error) {
	conn, err := dial(ctx, m.config)
	if err != nil {
		return nil, err
	}
	c := &catalog{conn: conn, tables: m.tables, charsets: map[uint64]string{}}
	for _, step := range []func() error{c.checkSettings, c.checkLog, c.checkTables} {
		if err := step(); err != nil {
			conn.close()
			return nil, err
		}
	}
	return c, nil
}

func (c *catalog) checkSettings() error {
	settings, err := c.variables("SHOW GLOBAL VARIABLES")
	if err != nil {
		return err
	}
	if _, ok := settings["binlog_row_metadata"]; !ok {
		return changelog.Fatalf("following needs MySQL 8.0 or MariaDB 10.5, or later")
	}
	var wrong []string
	for _, setting := range binlogSettings {
		if value, ok := settings[setting[0]]; ok && value != setting[1] {
			wrong = append(wrong, fmt.Sprintf("%s = '%s' (it is %s)", setting[0], setting[1], value))
		}
	}
	if len(wrong) > 0 {
		return changelog.Fatalf("the server needs %s", strings.Join(wrong, ", "))
	}
	c.uuid, c.ignoresCase = settings["server_uuid"], settings["lower_case_table_names"] != "0"
	c.logsCascades = settings["innodb_native_foreign_keys"] == "OFF"
	if cmp.Or(settings["log_replica_updates"], settings["log_slave_updates"]) != "OFF" {
		return nil
	}
	// Asking outright whether it is a replica would take another privilege.
	status, err := c.variables("SHOW GLOBAL STATUS LIKE 'Slave_running'")
	if settings["read_only"] != "OFF" || settings["wsrep_on"] == "ON" || status["slave_running"] == "ON" {
		return changelog.Fatalf("the server seems to be a replica, and without log_slave_updates its binlog leaves out all that it replicates; " +
			"set that, or follow the primary")
	}
	return err
}

func (c *catalog) checkLog() error {
	rows, err := c.conn.query("SHOW MASTER STATUS")
	if failure, ok := errors.AsType[*mysql.MyError](err); ok && failure.Code == mysql.ER_PARSE_ERROR {
		rows, err = c.conn.query("SHOW BINARY LOG STATUS") // its only name from MySQL 8.4 on
	}
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return changelog.Fatalf("the server needs log_bin = 'ON'")
	}
	file, offset, only, except := rows[0][0], rows[0][1], rows[0][2], rows[0][3]
	for _, t := range c.tables {
		isOurs := func(name string) bool { return c.same(name, t.full.database) }
		if only != "" && !slices.ContainsFunc(strings.Split(only, ","), isOurs) || slices.ContainsFunc(strings.Split(except, ","), isOurs) {
			return changelog.Fatalf("the server's binlog_do_db or binlog_ignore_db keeps %s out of the binlog", t.full.database)
		}
	}
	c.end, err = parseBinlogPosition(file + ":" + offset)
	return err
}

func (c *catalog) checkTables() error {
	for _, t := range c.tables {
		rows, err := c.conn.query("SHOW CREATE TABLE " + t.full.quoted())
		if err != nil {
			return err
		}
		definition := rows[0][1]
		options := definition[max(0, strings.LastIndex(definition, "\n)")):]
		if !strings.HasPrefix(definition, "CREATE TABLE") || strings.Contains(options, "WITH SYSTEM VERSIONING") {
			return changelog.Fatalf("%s cannot be followed, since it is a view or a system-versioned table", t.Name)
		}
		l, err := c.checkColumns(t)
		if err != nil {
			return err
		}
		if c.logsCascades {
			continue
		}
		for _, key := range cascadesIn(definition, t.full.database) {
			if err := c.checkCascade(l, key); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *catalog) checkColumns(t followedTable) (cdc.Layout, error) {
	columns, err := c.columns(t.full)
	if err != nil {
		return cdc.Layout{}, err
	}
	l, err := cdc.NewLayout(t.Table, cdc.FirstColumn(columns))
	if err != nil {
		return cdc.Layout{}, err
	}
	for i, column := range columns {
		// The binlog has an invisible column, but a snapshot's SELECT * does not.
		hidden := strings.Contains(column[columnExtra], "INVISIBLE") && l.Needs(i)
		switch {
		case strings.HasSuffix(column[columnType], "COMPRESSED*/"):
			return l, changelog.Fatalf("%s cannot be followed, since its column %s is compressed", t.Name, column[0])
		case hidden && t.HoldsDocuments():
			return l, changelog.Fatalf("%s.%s is an invisible column, which a snapshot would leave out; make it visible", t.Name, column[0])
		case hidden && t.IsPositional():
			return l, changelog.Fatalf("%s has the invisible column %s among its first two; say which hold the ids with the option EdgeColumns", t.Name, column[0])
		}
	}
	return l, nil
}
