package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// postgres follows a logical replication slot.
type logServer struct {
	config *pgconn.Config
	tables []cdc.Table
	// slot is also the name of the publication.
	slot   string
	notice func(string)
}

var (
	slotPattern = regexp.MustCompile(`^[a-z0-9_]{1,63}$`)
	notInSlot   = regexp.MustCompile(`[^a-z0-9_]+`)
)

func NewLog(a database.Address, tables []cdc.Table, t cdc.Tables) (cdc.Server, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	// All the databases of a cluster share the names of slots.
	sum := crc32.ChecksumIEEE(fmt.Append(nil, []string{cmp.Or(config.Database, config.User), t.Docs, t.Edges, t.Blocks}))
	slot := fmt.Sprintf("tsute_%.40s_%08x", notInSlot.ReplaceAllString(strings.ToLower(tables[0].Name), "_"), sum)
	slot = cmp.Or(a.Parameter(slotParameter), slot)
	if !slotPattern.MatchString(slot) {
		return nil, errors.New("a slot's name is up to 63 lower-case letters, digits and underscores")
	}
	return &logServer{config: config, tables: tables, slot: slot, notice: t.Notice}, nil
}

// connect opens an ordinary connection, or one for replication.
func (p *logServer) connect(ctx context.Context, replication bool) (*pgconn.PgConn, error) {
	config := p.config.Copy()
	if replication {
		config.RuntimeParams["replication"] = "database"
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && replication && failure.Code == insufficientPrivilege {
		return nil, changelog.Fatalf("%w; run ALTER ROLE %s REPLICATION", failure, Quote(config.User))
	} else if err != nil {
		return nil, err
	}
	if err := conn.Exec(ctx, settings(false)).Close(); err != nil {
		disconnect(conn)
		return nil, err
	}
	return conn, nil
}

// end makes the slot afresh. Unlike a position read from the server, a new slot
// waits for the transactions under way, which a snapshot could otherwise miss.
func (p *logServer) End(ctx context.Context) (string, error) {
	found, err := p.inspect(ctx)
	if err != nil {
		return "", err
	}
	conn, err := p.connect(ctx, true)
	if err != nil {
		return "", err
	}
	defer disconnect(conn)
	system, err := pglogrepl.IdentifySystem(ctx, conn)
	if err != nil {
		return "", err
	}
	if found.hasSlot {
		if err := pglogrepl.DropReplicationSlot(ctx, conn, Quote(p.slot), pglogrepl.DropReplicationSlotOptions{}); err != nil {
			return "", err
		}
	}
	// A slot cannot decode what was written before its publication.
	if !found.published {
		if err := p.publish(ctx, conn, found); err != nil {
			return "", err
		}
	}
	slot, err := pglogrepl.CreateReplicationSlot(ctx, conn, Quote(p.slot), "pgoutput",
		pglogrepl.CreateReplicationSlotOptions{Mode: pglogrepl.LogicalReplication, SnapshotAction: "NOEXPORT_SNAPSHOT"})
	if err != nil {
		return "", err
	}
	p.notice(fmt.Sprintf("made the replication slot %s, which keeps WAL on the server until it is read or dropped", p.slot))
	for _, warning := range found.warnings {
		p.notice(warning)
	}
	shapes, err := p.advanceShapes("", found.shapes)
	if err != nil {
		return "", err
	}
	start, err := pglogrepl.ParseLSN(slot.ConsistentPoint)
	return walPosition{start, system.SystemID, system.Timeline, shapes}.String(), err
}

func (p *logServer) Open(ctx context.Context, position string) (changelog.Log, error) {
	found, err := p.inspect(ctx)
	if err != nil {
		return nil, err
	}
	if position == "" && !found.hasSlot {
		p.notice("PostgreSQL keeps changes only for a slot, so this log starts now")
		if position, err = p.End(ctx); err != nil {
			return nil, err
		}
		return p.Open(ctx, position)
	}
	conn, err := p.connect(ctx, true)
	if err != nil {
		return nil, err
	}
	defer disconnect(conn) // does nothing once the log has taken it over
	system, err := pglogrepl.IdentifySystem(ctx, conn)
	if err != nil {
		return nil, err
	}
	start := walPosition{lsn: found.confirmed}
	if position != "" {
		if start, err = locate(ctx, conn, system, position); err != nil {
			return nil, err
		}
	}
	switch {
	case !found.hasSlot:
		return nil, changelog.Lostf("the replication slot %s is gone", p.slot)
	case found.invalidated:
		return nil, changelog.Lostf("the server gave up the replication slot %s, as it does past max_slot_wal_keep_size or idle_replication_slot_timeout", p.slot)
	case start.lsn < found.confirmed: // the server would skip ahead without a word
		return nil, changelog.Lostf("the replication slot %s has moved on; if another index uses it, give each its own with ?slot=NAME", p.slot)
	case !found.published:
		return nil, p.errUnpublished()
	}
	shapes, err := p.advanceShapes(start.shapes, found.shapes)
	if err != nil {
		return nil, err
	}
	err = pglogrepl.StartReplication(ctx, conn, Quote(p.slot), start.lsn, pglogrepl.StartReplicationOptions{
		PluginArgs: []string{"proto_version '1'", "publication_names '" + p.slot + "'"},
	})
	if err != nil {
		return nil, err
	}
	sender, err := takeOver(conn, found.confirmed)
	if err != nil {
		return nil, err
	}
	return &logReader{
		server: p, sender: sender, read: walPosition{start.lsn, system.SystemID, system.Timeline, shapes}, endAtOpen: system.XLogPos, checked: time.Now(),
		shapes: found.shapes, uses: found.uses, relations: map[uint32]relation{}, encoders: map[uint32]rowjson.Encoder{},
	}, nil
}
