package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

// SlotParameter names a replication slot in a PostgreSQL URL. A snapshot ignores it.
const slotParameter = "slot"

// configure returns the driver's settings.
func configure(a database.Address) (*pgconn.Config, error) {
	config, err := pgconn.ParseConfig(a.URL())
	if err != nil {
		if parse, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
			parse.ConnString = a.Redacted()
		}
		return nil, err
	}
	if a.Password != "" {
		config.Password = a.Password
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = database.ConnectTimeout
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "tsute"
	}
	delete(config.RuntimeParams, slotParameter)
	return config, nil
}

// PostgresSettings returns a statement that fixes the text of values, and lifts
// those timeouts of the server's version that would end a long read. Local settings
// end with the transaction, and so do not outlive it in a pooler.
func settings(local bool) string {
	return fmt.Sprintf(`SELECT pg_catalog.set_config(name, setting, %t) FROM (VALUES
		('TimeZone', 'UTC'), ('DateStyle', 'ISO'), ('extra_float_digits', '3'), ('bytea_output', 'hex'),
		('statement_timeout', '0'), ('lock_timeout', '0'), ('idle_in_transaction_session_timeout', '0'), ('transaction_timeout', '0')
	) AS wanted (name, setting) WHERE pg_catalog.current_setting(name, true) IS NOT NULL;`, local)
}

// QuotePostgres makes any name an identifier.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// HangUp closes a connection that has nothing pending.
func disconnect(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), database.CloseTimeout)
	defer cancel()
	_ = conn.Close(ctx) // so nothing can be lost
}
