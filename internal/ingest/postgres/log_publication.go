package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// publishedQuery finds a publication that reports every change to a table, with no
// filter on rows or columns. Through JSON it can ask of what only later versions have.
const publishedQuery = `SELECT FROM pg_publication p JOIN pg_publication_tables USING (pubname)
	WHERE pubname = $1 AND pubinsert AND pubupdate AND pubdelete AND pubtruncate AND to_jsonb(p)->>'pubgencols' IS DISTINCT FROM 'n'
	AND (SELECT relnamespace::regnamespace::text = quote_ident(schemaname) AND relname = tablename FROM pg_class WHERE oid = to_regclass($2))
	AND NOT EXISTS (SELECT FROM pg_publication_rel r WHERE prpubid = p.oid AND jsonb_strip_nulls(to_jsonb(r)) ?| '{prqual,prattrs}')`

func (p *logServer) publish(ctx context.Context, conn *pgconn.PgConn, found *inspection) error {
	options := "publish_via_partition_root"
	if found.logsGenerated {
		// The server would otherwise refuse to update a table that has them.
		options += ", publish_generated_columns = stored"
	}
	statements := fmt.Sprintf("DROP PUBLICATION IF EXISTS %[1]s; CREATE PUBLICATION %[1]s FOR TABLE %s WITH (%s)",
		Quote(p.slot), strings.Join(found.names, ", "), options)
	err := conn.Exec(ctx, statements).Close()
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && (failure.Code == insufficientPrivilege || failure.Code == readOnly) {
		return changelog.Fatalf("%w; have the tables' owner run %s", failure, statements)
	}
	return err
}

func (p *logServer) isPublished(ctx context.Context, conn *pgconn.PgConn) (bool, error) {
	for _, t := range p.tables {
		if rows, err := queryText(ctx, conn, publishedQuery, p.slot, cdc.QuoteTable(t.Name, Quote)); err != nil || len(rows) == 0 {
			return false, err
		}
	}
	return true, nil
}

func (p *logServer) errUnpublished() error {
	return changelog.Lostf("the publication %s is gone or no longer covers the tables, as when one is dropped or renamed", p.slot)
}
