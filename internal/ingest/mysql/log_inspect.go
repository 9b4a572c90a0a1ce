//go:build ignore

package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/shardfmt"
)

// binlogSettings must have these values on a server that has them.
var binlogSettings = [][2]string{
	{"log_bin", "ON"}, {"binlog_format", "ROW"}, {"binlog_row_image", "FULL"}, {"binlog_row_metadata", "FULL"}, {"binlog_row_value_options", ""},
	{"binlog_storage_engine", ""}, // with one, MariaDB takes no position but a GTID
}

// inspect reads the settings and tables, and refuses a database that cannot be followed.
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
	c.uuid = settings["server_uuid"]
	c.ignoresCase = settings["lower_case_table_names"] != "0"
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

// checkLog finds the end of the binlog, and checks that no filter keeps the tables out of it.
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
	l, err := cdc.NewLayout(t.Table, cdc.Column(columns, 0))
	if err != nil {
		return cdc.Layout{}, err
	}
	if t.Add == shardfmt.Link {
		c.edges = edgeTable{l, t.full, cdc.Column(columns, columnType)}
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

// foreignKey is a key with CASCADE or SET NULL. The binlog leaves out the rows that it changes.
type foreignKey struct {
	columns []string
	parent  tableName
	// references are the parent's columns.
	references []string
	// actions are such as " ON DELETE CASCADE ON UPDATE SET NULL".
	actions string
}

var (
	namePattern = regexp.MustCompile("`(?:[^`]|``)+`")
	// cascadePattern finds a foreign key's columns, parent, references and actions in SHOW CREATE TABLE.
	cascadePattern = regexp.MustCompile(`(?m)^ +CONSTRAINT .* FOREIGN KEY \((.*)\) REFERENCES (.*) \((.*)\)(.* (?:CASCADE|SET NULL).*?),?$`)
)

func cascadesIn(definition, database string) []foreignKey {
	var keys []foreignKey
	for _, match := range cascadePattern.FindAllStringSubmatch(definition, -1) {
		key := foreignKey{columns: namesIn(match[1]), references: namesIn(match[3]), actions: match[4]}
		parent := append([]string{database}, namesIn(match[2])...)
		key.parent = tableName{parent[max(0, len(parent)-2)], parent[len(parent)-1]}
		keys = append(keys, key)
	}
	return keys
}

func namesIn(text string) []string { return tokens(namePattern.FindAllString(text, -1)).unquoted() }

// checkCascade refuses a foreign key whose unlogged changes could leave someone in search
// who should be hidden.
func (c *catalog) checkCascade(l cdc.Layout, key foreignKey) error {
	deletes := strings.Contains(key.actions, "ON DELETE CASCADE")
	isGuarded := func(name string) bool { return slices.Contains(l.GuardedColumns, slices.Index(l.Names, name)) }
	changesGuarded := slices.ContainsFunc(key.columns, isGuarded)
	switch {
	case !l.HoldsDocuments() && changesGuarded && c.refersToDocuments(key):
		// An end of an edge or block refers to a document, whose own change is logged. That is
		// enough for a delete, which in the index removes the edges and keeps the blocks anyway.
		if deletes && l.Add == shardfmt.Link {
			c.deletesCascade = true
		}
		if strings.Contains(key.actions, "ON UPDATE CASCADE") {
			c.idsCascade = true
		}
	case deletes || changesGuarded:
		return changelog.Fatalf("%s refers to %s with%s, and the binlog leaves out the rows that this changes; "+
			"make the key RESTRICT, and have the application change those rows", l.Name, key.parent.table, key.actions)
	case slices.ContainsFunc(key.columns, l.Reads):
		c.warnings = append(c.warnings, fmt.Sprintf("warning: %s refers to %s with%s; the binlog leaves out the values that this changes",
			l.Name, key.parent.table, key.actions))
	}
	return nil
}

func (c *catalog) refersToDocuments(key foreignKey) bool {
	return slices.ContainsFunc(c.uses(key.parent), func(t cdc.Table) bool {
		return t.HoldsDocuments() && slices.EqualFunc(t.Keys, key.references, strings.EqualFold)
	})
}
