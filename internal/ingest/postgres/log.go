//go:build ignore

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
)

// logServer follows a logical replication slot, through a publication of the same name.
//
// The server keeps its write-ahead log (WAL) from the slot's confirmed position on. Only
// a position that is durable in the index is ever confirmed, so the index's position is
// never before the slot's. If it is, someone else has used the slot and changes are lost.
//
// The stream says nothing of ALTER TABLE, so the tables are also compared with their
// earlier shapes from time to time (log_position.go).
type logServer struct {
	config *pgconn.Config
	tables []cdc.Table
	slot   string
	notice func(string)
}

var (
	slotPattern = regexp.MustCompile(`^[a-z0-9_]{1,63}$`)
	notInSlot   = regexp.MustCompile(`[^a-z0-9_]+`)
)

// NewLog returns the change log of the tables that t.List gave. It does not yet connect.
func NewLog(a database.Address, tables []cdc.Table, t cdc.Tables) (cdc.Server, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	// All the databases of a cluster share one space of slot names, so the checksum covers
	// the database's name too.
	sum := crc32.ChecksumIEEE(fmt.Append(nil, []string{cmp.Or(config.Database, config.User), t.Docs, t.Edges, t.Blocks}))
	slot := fmt.Sprintf("tsute_%.40s_%08x", notInSlot.ReplaceAllString(strings.ToLower(tables[0].Name), "_"), sum)
	slot = cmp.Or(a.Parameter(slotParameter), slot)
	if !slotPattern.MatchString(slot) {
		return nil, errors.New("a slot's name is up to 63 lower-case letters, digits and underscores")
	}
	return &logServer{config: config, tables: tables, slot: slot, notice: t.Notice}, nil
}

// connectForReplication opens a connection that takes replication commands, and has the
// server identify itself.
func (p *logServer) connectForReplication(ctx context.Context) (conn *pgconn.PgConn, system pglogrepl.IdentifySystemResult, err error) {
	config := p.config.Copy()
	config.RuntimeParams["replication"] = "database"
	conn, err = connect(ctx, config, settings(false))
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == insufficientPrivilege {
		err = changelog.Fatalf("%w; run ALTER ROLE %s REPLICATION", failure, Quote(config.User))
	}
	if err != nil {
		return nil, system, err
	}
	if system, err = pglogrepl.IdentifySystem(ctx, conn); err != nil {
		disconnect(conn)
	}
	return conn, system, err
}

// End makes the slot afresh. Unlike a position read from the server, a new slot
// waits for the transactions under way, which a snapshot could otherwise miss.
func (p *logServer) End(ctx context.Context) (string, error) {
	found, err := p.inspect(ctx)
	if err != nil {
		return "", err
	}
	conn, system, err := p.connectForReplication(ctx)
	if err != nil {
		return "", err
	}
	defer disconnect(conn)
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

func (p *logServer) Open(ctx context.Context, position string) (cdc.Log, error) {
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
	conn, system, err := p.connectForReplication(ctx)
	if err != nil {
		return nil, err
	}
	defer disconnect(conn) // does nothing after takeOver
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
	case start.lsn < found.confirmed: // the server would silently skip ahead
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
	stream, err := takeOver(conn, found.confirmed)
	if err != nil {
		return nil, err
	}
	return &logReader{
		server: p, stream: stream, read: walPosition{start.lsn, system.SystemID, system.Timeline, shapes}, endAtOpen: system.XLogPos, checked: time.Now(),
		shapes: found.shapes, uses: found.uses, relations: map[uint32]relation{}, types: derivedTypes{},
	}, nil
}

// These are the SQLSTATEs that need more than another attempt.
const (
	readOnly              = "25006"
	badAuthorization      = "28000"
	badPassword           = "28P01"
	noSuchDatabase        = "3D000"
	insufficientPrivilege = "42501"
	undefinedObject       = "42704"
	limitExceeded         = "53400"
	notInRequiredState    = "55000"
	inUse                 = "55006"
	missingFile           = "58P01"
)

func (*logServer) Explain(err error) error {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	switch failure.Code {
	case badAuthorization, badPassword, noSuchDatabase, insufficientPrivilege:
		return changelog.Fatal(failure)
	case limitExceeded:
		return changelog.Fatalf("%w; drop a slot that is not needed, or raise max_replication_slots", failure)
	case undefinedObject, notInRequiredState, missingFile:
		return changelog.Lostf("%w", failure)
	case inUse: // perhaps only by the connection of a follower that has just ended
		return fmt.Errorf("%w; if another index uses it, give each its own with ?slot=NAME", failure)
	}
	return failure
}
