package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

const (
	settingsQuery = `SELECT version >= 130000, version >= 180000, current_setting('wal_level'), current_setting('synchronous_standby_names')
		FROM CAST(current_setting('server_version_num') AS int) AS version`
	// familyQuery lists a table and then its partitions or heirs.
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

// findings are how a database stands.
type inspection struct {
	// names are those of the tables, as SQL writes them.
	names []string
	// uses says by OID what a relation's rows are.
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

func queryText(ctx context.Context, conn *pgconn.PgConn, sql string, arguments ...string) ([][]string, error) {
	var values [][]byte
	for _, argument := range arguments {
		values = append(values, []byte(argument))
	}
	result := conn.ExecParams(ctx, sql, values, nil, nil, nil).Read()
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], string(value))
		}
	}
	return rows, result.Err
}

// survey changes nothing, and refuses a database that cannot be followed.
func (p *logServer) inspect(ctx context.Context) (*inspection, error) {
	conn, err := p.connect(ctx, false)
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
	found.hasSlot, found.invalidated = true, rows[0][1] == "t"
	found.confirmed, _ = pglogrepl.ParseLSN(rows[0][2]) // there is none while the slot is being made
	return found, nil
}

func (found *inspection) checkSettings(ctx context.Context, conn *pgconn.PgConn) error {
	rows, err := queryText(ctx, conn, settingsQuery)
	if err != nil {
		return err
	}
	from13, from18, level, standbys := rows[0][0] == "t", rows[0][1] == "t", rows[0][2], rows[0][3]
	switch {
	case !from13:
		return changelog.Fatalf("following needs PostgreSQL 13 or later")
	case level != "logical":
		return changelog.Fatalf("the server's wal_level is %s; set wal_level = logical and restart it", level)
	case strings.Contains(standbys, "*"):
		found.warnings = append(found.warnings, "warning: the * in synchronous_standby_names lets the server take the follower "+
			"for a standby, and make commits wait for it; name the real standbys instead")
	}
	found.logsGenerated = from18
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
		if kind != "r" && kind != "p" || persistence != "p" {
			return changelog.Fatalf("%s has no change log, since it is a view, or an unlogged or foreign table", name)
		}
		covered, virtual, err := found.checkColumns(ctx, conn, t, oid)
		if err != nil {
			return err
		}
		// Without the old row, an update lacks every long value that it left alone.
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

// surveyColumns reports whether a relation's replica identity covers its key, and
// names a virtual generated column if it has one.
func (found *inspection) checkColumns(ctx context.Context, conn *pgconn.PgConn, t cdc.Table, oid string) (covered bool, virtual string, err error) {
	columns, err := queryText(ctx, conn, columnsQuery, oid)
	if err != nil {
		return false, "", err
	}
	l, err := cdc.NewLayout(t, cdc.FirstColumn(columns))
	if err != nil {
		return false, "", err
	}
	covered = true
	for i, column := range columns {
		name, generation, inIdentity := column[0], column[1], column[2] == "t"
		if logged := generation == "" || generation == "s" && found.logsGenerated; !logged && l.Needs(i) {
			return false, "", changelog.Fatalf("%s.%s is a generated column that PostgreSQL leaves out of the log; fill it from a trigger instead", t.Name, name)
		}
		if generation == "v" {
			virtual = name
		}
		covered = covered && (inIdentity || !slices.Contains(l.KeyColumns, i))
	}
	return covered, virtual, nil
}
