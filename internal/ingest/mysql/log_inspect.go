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
)

// server is what a server's settings say.
type server struct {
	flavor string
	// MariaDB has no uuid.
	id, uuid string
	// showEnd is the statement that says where the binlog ends.
	showEnd  string
	hasGTIDs bool
	// logsNames is set if rows are logged with the names of their columns.
	logsNames bool
	// logsCascades is set if the rows that foreign keys change are logged.
	logsCascades bool
	// logsReplicated is set if what the server replicates from another is logged.
	logsReplicated bool
	commitsInOrder bool
	ignoresCase    bool
	isReadOnly     bool
}

func (s *server) isMariaDB() bool { return s.flavor == mysql.MariaDBFlavor }

// same compares the names of tables or databases as the server does.
func (s *server) same(a, b string) bool { return a == b || s.ignoresCase && strings.EqualFold(a, b) }

// began reports whether a position's origin names this server.
func (s *server) began(origin string) bool {
	return strings.HasPrefix(origin, s.id+"-") && strings.HasSuffix(origin, s.uuid)
}

// identityQuery gives what tells a server from any other in its replication.
const identityQuery = "SELECT concat(@@server_id /*!50700 , @@server_uuid */)"

// checkIdentity takes what identityQuery gave on a further connection.
func (s *server) checkIdentity(identity string) error {
	if identity != s.id+s.uuid {
		return errors.New("two connections reached different servers, as in a failover or through a proxy that balances them")
	}
	return nil
}

// binlogSettings must have these values on a server that has them.
var binlogSettings = [][2]string{
	{"log_bin", "ON"}, {"binlog_format", "ROW"}, {"binlog_row_image", "FULL"},
	{"binlog_storage_engine", ""}, // with one, MariaDB has no files and offsets
}

// inspectServer refuses a server whose binlog cannot be followed.
func inspectServer(ctx context.Context, c conn) (*server, error) {
	settings, err := c.variables(ctx, "SHOW GLOBAL VARIABLES")
	if err != nil {
		return nil, err
	}
	if _, ok := settings["binlog_row_metadata"]; !ok {
		return nil, changelog.Fatalf("following needs MySQL 8.0 or MariaDB 10.5, or later")
	}
	var wrong []string
	for _, setting := range binlogSettings {
		if value, ok := settings[setting[0]]; ok && value != setting[1] {
			wrong = append(wrong, fmt.Sprintf("%s = '%s' (it is %s)", setting[0], setting[1], value))
		}
	}
	if len(wrong) > 0 {
		return nil, changelog.Fatalf("the server needs %s", strings.Join(wrong, ", "))
	}
	s := &server{
		flavor: mysql.MySQLFlavor, id: settings["server_id"], uuid: settings["server_uuid"], showEnd: "SHOW MASTER STATUS",
		hasGTIDs:       settings["gtid_mode"] == "ON",
		logsNames:      settings["binlog_row_metadata"] == "FULL",
		logsCascades:   settings["innodb_native_foreign_keys"] == "OFF",
		logsReplicated: cmp.Or(settings["log_replica_updates"], settings["log_slave_updates"]) != "OFF",
		commitsInOrder: settings["binlog_order_commits"] == "ON",
		ignoresCase:    settings["lower_case_table_names"] != "0",
		isReadOnly:     settings["read_only"] != "OFF",
	}
	if _, ok := settings["gtid_binlog_pos"]; ok {
		s.flavor = mysql.MariaDBFlavor
		s.hasGTIDs = true
	}
	if codeOf(c.check(ctx, s.showEnd)) == mysql.ER_PARSE_ERROR {
		s.showEnd = "SHOW BINARY LOG STATUS" // its only name from MySQL 8.4 on
	}
	if s.logsReplicated {
		return s, nil
	}
	// Asking outright whether it is a replica would take another privilege.
	status, err := c.variables(ctx, "SHOW GLOBAL STATUS LIKE 'Slave_running'")
	if s.isReadOnly || settings["wsrep_on"] == "ON" || status["slave_running"] == "ON" {
		return nil, changelog.Fatalf("the server seems to be a replica, and without log_slave_updates its binlog leaves out all that it replicates; " +
			"set that, or follow the primary")
	}
	return s, err
}

// logStatus is the binlog at one moment.
type logStatus struct {
	end place
	// executed are MySQL's GTIDs, but for those that it is still committing.
	executed string
	// only and except are lists of databases, with commas between them.
	only, except string
}

func (s *server) logStatus(ctx context.Context, c conn) (status logStatus, err error) {
	const executedColumn = 4
	rows, err := c.rows(ctx, s.showEnd)
	if err != nil {
		return status, err
	}
	if len(rows) == 0 {
		return status, changelog.Fatalf("the server needs log_bin = 'ON'")
	}
	row := rows[0]
	status = logStatus{only: row[2], except: row[3]}
	if !s.isMariaDB() {
		status.executed = row[executedColumn]
	}
	status.end, err = parsePlace(row[0], row[1])
	return status, err
}

// checkLogged fails if a filter keeps a database out of the binlog.
func (s *server) checkLogged(status logStatus, database string) error {
	isIn := func(list string) bool {
		return slices.ContainsFunc(strings.Split(list, ","), func(name string) bool { return s.same(name, database) })
	}
	if status.only != "" && !isIn(status.only) || isIn(status.except) {
		return changelog.Fatalf("the server's binlog_do_db or binlog_ignore_db keeps %s out of the binlog", database)
	}
	return nil
}
