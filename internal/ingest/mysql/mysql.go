// Package mysql reads MySQL and MariaDB: a snapshot (snapshot.go), and the change log from the
// binlog (log.go).
//
// Every query goes through go-sql-driver (conn.go). That cannot read a binlog, so go-mysql does
// (log_stream.go). Both take their settings from configure.
package mysql

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	binlog "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-sql-driver/mysql"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

// settings is a statement that fixes the format of values. Without it the server would
// also hang up on a reader that is slow or busy, and a site's default for sql_select_limit
// would silently shorten a result. Without autocommit, a follower's look-up of a row would
// begin a transaction that never ends.
const settings = "SET NAMES utf8mb4, SESSION time_zone = '+00:00', net_write_timeout = 86400, wait_timeout = 604800, " +
	"sql_select_limit = 18446744073709551615, autocommit = 1, " +
	// The server cuts a longer GROUP_CONCAT in silence. At 64 MiB, the row is refused as too long anyway.
	"group_concat_max_len = 67108864" +
	// Each of MariaDB and MySQL takes the other's timeouts for a comment.
	" /*M!100101 , max_statement_time = 0 */ /*M!100303 , idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0 */" +
	" /*!50708 , max_execution_time = 0 */"

// poolParameters tune Prisma's pool of connections and its short queries, and mean nothing here.
var poolParameters = []string{
	"connection_limit", "pool_timeout", "socket_timeout", "max_connection_lifetime", "max_idle_connection_lifetime", "statement_cache_size",
}

// configure returns the driver's settings.
func configure(a database.Address) (*mysql.Config, error) {
	// Of two values for a parameter the later counts.
	parameters := slices.Concat([]string{"tls=preferred", "timeout=" + database.ConnectTimeout.String()}, a.Parameters)
	config, err := mysql.ParseDSN("tcp(" + a.Hosts + ")/" + a.Path + "?" + strings.ReplaceAll(strings.Join(parameters, "&"), "/", "%2F"))
	if err != nil {
		return nil, err
	}
	if err := configureTLS(config); err != nil {
		return nil, err
	}
	if socket := take(config, "socket"); socket != "" {
		config.Net = "unix"
		config.Addr = socket
	}
	if text := take(config, "connect_timeout"); text != "" {
		seconds, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("connect_timeout must be a number of seconds, not %q", text)
		}
		config.Timeout = time.Duration(seconds) * time.Second
	}
	for _, name := range poolParameters {
		take(config, name)
	}
	config.User = database.Unescape(a.User)
	config.Passwd = a.Password
	// The URL must not turn these on.
	config.ParseTime, config.MultiStatements, config.ColumnsWithAlias = false, false, false
	config.Logger = &mysql.NopLogger{}
	// A TINYINT(1) can hold 2. Left a number, it suits both bool and int fields.
	return config, config.Apply(mysql.TinyInt1IsBool(false))
}

// take removes and returns a parameter that the driver does not know. The driver would
// send it to the server, as a variable to set.
func take(config *mysql.Config, name string) string {
	value := config.Params[name]
	delete(config.Params, name)
	return value
}

// Quote makes any name an identifier.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// explainLoss replaces the libraries' terse errors for a broken connection.
func explainLoss(err error) error {
	if errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, binlog.ErrBadConn) {
		return errors.New("the connection was lost")
	}
	return err
}

// codeOf returns the number of an error that the server sent through either library, or else 0.
func codeOf(err error) uint16 {
	if failure, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return failure.Number
	}
	if failure, ok := errors.AsType[*binlog.MyError](err); ok {
		return failure.Code
	}
	return 0
}
