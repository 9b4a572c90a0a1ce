//go:build ignore

package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

const (
	settingsQuery = `SELECT current_setting('server_version_num'), current_setting('wal_level'), current_setting('synchronous_standby_names')`
	// familyQuery lists a table and then its partitions, or its heirs (the tables that inherit from it).
	familyQuery = `WITH RECURSIVE family (oid, depth) AS (
			SELECT to_regclass($1)::oid, 0
			UNION SELECT inhrelid, depth + 1 FROM pg_inherits, family WHERE inhparent = family.oid)
		SELECT oid, oid::regclass, relkind, relpersistence, relreplident, row_security_active(oid)
		FROM family JOIN pg_class USING (oid) ORDER BY depth`
	// columnsQuery says of each column how it is generated, and if it is in the replica identity.
	columnsQuery = `SELECT attname, attgenerated, relreplident = 'f' OR EXISTS (
			SELECT FROM pg_index WHERE indrelid = attrelid AND indimmediate AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
			AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END)
		FROM pg_attribute JOIN pg_class ON oid = attrelid WHERE oid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`
	slotQuery = `SELECT database = current_database() AND plugin = 'pgoutput', wal_status = 'lost', confirmed_flush_lsn
		FROM pg_replication_slots WHERE slot_name = $1`
)

// inspection is what inspect has found out.
type inspection struct {
	// names are those of the tables, as SQL writes them.
	names []string
	// uses says by OID which of the followed tables a relation is, or is a partition of.
	uses      map[uint32][]cdc.Table
	shapes    []tableShape
	published bool
	// logsGenerated is set if a publication can have stored generated columns.
	logsGenerated bool
	warnings      []string

	hasSlot, invalidated bool
	// confirmed is the oldest position that the slot can give.
	confirmed pglogrepl.LSN
}

// inspect reads the settings, tables and slot, and refuses a database that cannot be
// followed. It changes nothing.
func (p *logServer) inspect(ctx context.Context) (*inspection, error) {
	conn, err := connect(ctx, p.config, settings(false))
	if err != nil {
		return nil, err
	}
	defer disconnect(conn)
	found := &inspection{uses: map[uint32][]cdc.Table{}}
	if err := found.checkSettings(ctx, conn); err != nil {
		return nil, err
	}
	for _, t := range p.tables {
		if err := found.checkTable(ctx, conn, t); err != nil {
			return nil, err
		}
	}
	if found.shapes, err = p.readShapes(ctx, conn); err != nil {
		return nil, err
	}
	if found.published, err = p.isPublished(ctx, conn); err != nil {
		return nil, err
	}
	rows, err := queryText(ctx, conn, slotQuery, p.slot)
	if err != nil || len(rows) == 0 {
		return found, err
	}
	if rows[0][0] != "t" {
		return nil, changelog.Fatalf("the replication slot %s serves something else; name another with ?slot=NAME", p.slot)
	}
	found.hasSlot = true
	found.invalidated = rows[0][1] == "t"
	found.confirmed, _ = pglogrepl.ParseLSN(rows[0][2]) // there is none while the slot is being made
	return found, nil
}

func (found *inspection) checkSettings(ctx context.Context, conn *pgconn.PgConn) error {
	rows, err := queryText(ctx, conn, settingsQuery)
	if err != nil {
		return err
	}
	version, _ := strconv.Atoi(rows[0][0]) // the server's own number
	level, standbys := rows[0][1], rows[0][2]
	switch {
	case version < 130000:
		return changelog.Fatalf("following needs PostgreSQL 13 or later")
	case level != "logical":
		return changelog.Fatalf("the server's wal_level is %s; set wal_level = logical and restart it", level)
	case strings.Contains(standbys, "*"):
		found.warnings = append(found.warnings, "warning: the * in synchronous_standby_names lets the server take the follower "+
			"for a standby, and make commits wait for it; name the real standbys instead")
	}
	found.logsGenerated = version >= 180000
	return nil
}

func (found *inspection) checkTable(ctx context.Context, conn *pgconn.PgConn, t cdc.Table) error {
	family, err := queryText(ctx, conn, familyQuery, cdc.QuoteTable(t.Name, Quote))
	if err != nil {
		return err
	}
	if len(family) == 0 {
		return changelog.Fatalf("there is no table %q", t.Name)
	}
	var remedies []string
	for _, member := range family {
		oid, name, kind, persistence, identity := member[0], member[1], member[2], member[3], member[4]
		isTable := kind == "r" || kind == "p" // regular or partitioned
		if isPermanent := persistence == "p"; !isTable || !isPermanent {
			return changelog.Fatalf("%s has no change log, since it is a view, or an unlogged or foreign table", name)
		}
		covered, virtual, err := found.checkColumns(ctx, conn, t, oid)
		if err != nil {
			return err
		}
		// Documents always need the whole old row, since an update lacks the long values that it left alone.
		needsFull := !covered || t.HoldsDocuments()
		if virtual != "" && (needsFull || identity == "f") {
			return changelog.Fatalf("%s.%s is a virtual generated column, so once the table was published with REPLICA IDENTITY FULL "+
				"the server would refuse to update it; make the column STORED", name, virtual)
		}
		if needsFull && identity != "f" {
			remedies = append(remedies, fullIdentity(name))
		}
		found.uses[parseOID(oid)] = append(found.uses[parseOID(oid)], t)
	}
	if len(remedies) > 0 {
		return changelog.Fatalf("the log has too little of the old rows of %s; run %s", t.Name, strings.Join(remedies, "; "))
	}
	name, hidesRows := family[0][1], family[0][5] == "t"
	if hidesRows {
		return changelog.Fatalf("row-level security on %s hides rows from a snapshot but not from the log; give the user BYPASSRLS, "+
			"and say who may see whom in the schema's visibility rule", name)
	}
	if !slices.Contains(found.names, name) {
		found.names = append(found.names, name)
	}
	return nil
}

func fullIdentity(name string) string { return "ALTER TABLE " + name + " REPLICA IDENTITY FULL" }

// checkColumns reports whether a relation's replica identity covers its key, and
// names a virtual generated column if it has one.
func (found *inspection) checkColumns(ctx context.Context, conn *pgconn.PgConn, t cdc.Table, oid string) (covered bool, virtual string, err error) {
	columns, err := queryText(ctx, conn, columnsQuery, oid)
	if err != nil {
		return false, "", err
	}
	l, err := cdc.NewLayout(t, cdc.Column(columns, 0))
	if err != nil {
		return false, "", err
	}
	covered = true
	for i, column := range columns {
		name, generation, inIdentity := column[0], column[1], column[2] == "t"
		logged := generation == "" || generation == "s" && found.logsGenerated // "s" is stored, and "v" virtual
		if !logged && l.Needs(i) {
			return false, "", changelog.Fatalf("%s.%s is a generated column that PostgreSQL leaves out of the log; fill it from a trigger instead", t.Name, name)
		}
		if generation == "v" {
			virtual = name
		}
		covered = covered && (inIdentity || !slices.Contains(l.KeyColumns, i))
	}
	return covered, virtual, nil
}

// publishedQuery finds a publication that reports every change to a table, with no
// filter on rows or columns. It goes through JSON to ask about catalog columns that only
// later versions have.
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
