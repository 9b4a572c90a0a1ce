// Package mysql reads MySQL and MariaDB: a snapshot (snapshot.go), and the change log from the
// binlog (log.go).
//
// They use two libraries, since go-sql-driver cannot read a binlog, but both take their
// settings from configure. A query gives values as text and the binlog as binary, so the log
// first makes the text that a query would give, and both then share the encoders (values.go).
package mysql

import (
	"crypto/tls"
	"crypto/x509"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	binlog "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-sql-driver/mysql"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

// settings is a statement that fixes the format of values. Without it the server would
// also hang up on a reader that is slow or busy, and a site's default for sql_select_limit
// would silently shorten a result. Without autocommit, a follower's look-up of a row would
// begin a transaction that never ends.
const settings = "SET NAMES utf8mb4, SESSION time_zone = '+00:00', net_write_timeout = 86400, wait_timeout = 604800, " +
	"sql_select_limit = 18446744073709551615, autocommit = 1" +
	// Each of MariaDB and MySQL takes the other's timeouts for a comment.
	" /*M!100101 , max_statement_time = 0 */ /*M!100303 , idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0 */" +
	" /*!50708 , max_execution_time = 0 */"

// configure returns the driver's settings.
func configure(a database.Address) (*mysql.Config, error) {
	// Of two values for a parameter the later counts.
	parameters := slices.Concat([]string{"tls=preferred", "timeout=" + database.ConnectTimeout.String()}, a.Parameters)
	config, err := mysql.ParseDSN("tcp(" + a.Hosts + ")/" + a.Path + "?" + strings.ReplaceAll(strings.Join(parameters, "&"), "/", "%2F"))
	if err != nil {
		return nil, err
	}
	if file, ok := config.Params["ssl-ca"]; ok {
		if err := trustOnly(config, file); err != nil {
			return nil, fmt.Errorf("ssl-ca: %w", err)
		}
		delete(config.Params, "ssl-ca")
	}
	// The driver would send the parameters that it does not know to the server, as SQL.
	for name := range config.Params {
		if strings.Contains(strings.ToLower(name), "ssl") {
			return nil, fmt.Errorf("in place of %s write tls=true, ssl-ca=FILE for a private authority, tls=skip-verify to take any certificate, or tls=false", name)
		}
	}
	if socket, ok := config.Params["socket"]; ok {
		config.Net = "unix"
		config.Addr = socket
		delete(config.Params, "socket")
	}
	config.User = database.Unescape(a.User)
	config.Passwd = a.Password
	// The URL must not turn these on.
	config.ParseTime, config.MultiStatements, config.ColumnsWithAlias = false, false, false
	config.Logger = &mysql.NopLogger{}
	// A TINYINT(1) can hold 2. Left a number, it suits both bool and int fields.
	return config, config.Apply(mysql.TinyInt1IsBool(false))
}

// trustOnly requires TLS, and a certificate for the host from an authority in a
// file. The driver's own parameters know only the system's authorities.
func trustOnly(config *mysql.Config, file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(text) {
		return fmt.Errorf("%s has no certificate in PEM form", file)
	}
	host, _, err := net.SplitHostPort(config.Addr)
	config.TLS = &tls.Config{RootCAs: authorities, ServerName: host}
	config.AllowFallbackToPlaintext = false
	config.TLSConfig = "true"
	return err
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
