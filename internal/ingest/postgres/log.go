package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// logServer follows a logical replication slot (log_slot.go), through a publication of the same
// name (log_publication.go).
//
// The server keeps its write-ahead log (WAL) from the slot's confirmed position on. Only
// a position that is durable in the index is ever confirmed, so the index's position is
// never before the slot's. If it is, someone else has used the slot and changes are lost.
//
// The stream says nothing of ALTER TABLE, so the tables are also compared with their
// earlier shapes (log_shape.go) whenever the catalog has changed (log_monitor.go).
type logServer struct {
	config config
	plan   cdc.Plan
	// name is that of the slot and of the publication.
	name string
}

var (
	slotPattern = regexp.MustCompile(`^[a-z0-9_]{1,63}$`)
	notInSlot   = regexp.MustCompile(`[^a-z0-9_]+`)
)

// NewLog returns the change log for a plan. It does not yet connect.
func NewLog(a database.Address, plan cdc.Plan) (cdc.Server, error) {
	c, err := configure(a)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(c.slot, defaultSlot(cmp.Or(c.Database, c.User), plan))
	if !slotPattern.MatchString(name) {
		return nil, errors.New("a slot's name is up to 63 lower-case letters, digits and underscores")
	}
	return &logServer{config: c, plan: plan, name: name}, nil
}

// defaultSlot must not change, since slots outlive releases. All the databases of a cluster
// share one space of slot names, so the checksum covers the database's name too.
func defaultSlot(databaseName string, plan cdc.Plan) string {
	label, parts := plan.Index, []string{databaseName, plan.Index}
	if plan.WholeTables {
		label, parts = plan.Watches[0].Table, []string{databaseName, plan.Docs.Table, plan.Edges.Table, plan.Blocks.Table}
	}
	return fmt.Sprintf("tsute_%.40s_%08x", notInSlot.ReplaceAllString(strings.ToLower(label), "_"), crc32.ChecksumIEEE(fmt.Append(nil, parts)))
}

// connectForReplication opens a connection that takes replication commands, to the same server as a session.
func (p *logServer) connectForReplication(ctx context.Context, s *session) (*pgconn.PgConn, pglogrepl.IdentifySystemResult, error) {
	replicating := p.config.Copy()
	replicating.RuntimeParams["replication"] = "database"
	conn, err := pgconn.ConnectConfig(ctx, replicating)
	if err != nil {
		return nil, pglogrepl.IdentifySystemResult{}, p.explainNoReplication(err)
	}
	// This comes before any setting, which a pooler would pass on to its other clients.
	system, err := pglogrepl.IdentifySystem(ctx, conn)
	if err != nil {
		disconnect(conn)
		return nil, system, p.explainNoReplication(err)
	}
	results, err := conn.Exec(ctx, "SELECT "+startTime+";"+p.config.settings(false)).ReadAll()
	if err == nil && string(results[0].Rows[0][0]) != s.server.Started {
		err = errors.New("two connections reached different servers; name one server in the URL, or add target_session_attrs=primary")
	}
	if err != nil {
		disconnect(conn)
		return nil, system, err
	}
	return conn, system, nil
}

// End only ever adds to the publication, and keeps a slot that still works. So an earlier
// position stays usable until a later one is acknowledged.
func (p *logServer) End(ctx context.Context) (string, error) {
	s, err := openSession(ctx, p.config)
	if err != nil {
		return "", err
	}
	defer s.close()
	found, err := p.inspectPatiently(ctx, s, nil)
	if err != nil {
		return "", err
	}
	if err := found.checkRowsShown(ctx, s); err != nil {
		return "", err
	}
	conn, system, err := p.connectForReplication(ctx, s)
	if err != nil {
		return "", err
	}
	defer disconnect(conn)
	slot, err := p.readIdleSlot(ctx, s)
	if err != nil {
		return "", err
	}
	// A slot cannot decode what was written before its publication.
	if err := found.publication.extend(ctx, found.tables); err != nil {
		return "", err
	}
	// The shape is read before the position, so that no later change of it is missed.
	if found, err = p.inspectPatiently(ctx, s, nil); err != nil {
		return "", err
	}
	start, err := p.startSlot(ctx, s, conn, slot)
	if err != nil {
		return "", err
	}
	if err := p.noticeIdleSlots(ctx, s); err != nil {
		return "", err
	}
	for _, warning := range found.warnings {
		p.plan.Notice("warning: " + warning)
	}
	return walPosition{start, system.SystemID, system.Timeline, found.shape.String()}.String(), nil
}

func (p *logServer) Open(ctx context.Context, position string) (cdc.Log, error) {
	s, err := openSession(ctx, p.config)
	if err != nil {
		return nil, err
	}
	log, err := p.open(ctx, s, position)
	if err != nil {
		s.close()
		return nil, err
	}
	return log, nil
}

func (p *logServer) open(ctx context.Context, s *session, position string) (*logReader, error) {
	// Whatever else is wrong, the user's writes come first.
	if err := whileLocked(ctx, func() error { return p.mend(ctx, s) }); err != nil {
		return nil, err
	}
	slot, err := p.readSlot(ctx, s)
	if err != nil {
		return nil, err
	}
	if position == "" && slot == nil {
		p.plan.Notice("PostgreSQL keeps changes only for a slot, so this log starts now")
		if position, err = p.End(ctx); err != nil {
			return nil, err
		}
		return p.open(ctx, s, position)
	}
	conn, system, err := p.connectForReplication(ctx, s)
	if err != nil {
		return nil, err
	}
	defer disconnect(conn) // does nothing after takeOver
	start, err := p.startOf(ctx, conn, system, slot, position)
	if err != nil {
		return nil, err
	}
	earlier, err := parseShape(start.shape)
	if err != nil {
		return nil, err
	}
	found, err := p.inspectPatiently(ctx, s, earlier)
	if err != nil {
		return nil, err
	}
	// End has checked this, unless the position has no shape.
	if start.shape == "" {
		if err := found.checkRowsShown(ctx, s); err != nil {
			return nil, err
		}
	}
	wal, err := readWALState(ctx, s)
	if err != nil {
		return nil, err
	}
	end, err := wal.endOfCommits(ctx, s)
	if err != nil {
		return nil, err
	}
	err = pglogrepl.StartReplication(ctx, conn, Quote(p.name), start.lsn, pglogrepl.StartReplicationOptions{
		PluginArgs: []string{"proto_version '1'", "publication_names '" + p.name + "'"},
	})
	if err != nil {
		return nil, explainStream(err)
	}
	// Another reader may have moved the slot since it was checked. Now that it is held, none can.
	if slot, err = p.readSlot(ctx, s); err != nil {
		return nil, err
	}
	if err := p.checkSlot(slot, start.lsn); err != nil {
		return nil, err
	}
	// Holding the slot shows that no other follower needs more of the publication.
	if err := found.publication.trim(ctx, found.tables); err != nil {
		return nil, err
	}
	for _, warning := range found.upgradeHazards {
		p.plan.Notice("warning: " + warning)
	}
	stream, err := takeOver(conn)
	if err != nil {
		return nil, err
	}
	from := walPosition{lsn: start.lsn, cluster: system.SystemID, timeline: system.Timeline}
	// On a standby, XLogPos also covers what has been received and not yet replayed.
	return newLogReader(ctx, newMonitor(p, s, found), stream, from, max(end, uint64(system.XLogPos))), nil
}

// startOf returns where to read from, if the slot can still give everything after a position.
// Without a position there must be a slot, and reading starts where that is.
func (p *logServer) startOf(ctx context.Context, conn *pgconn.PgConn, system pglogrepl.IdentifySystemResult, slot *slotState, position string) (start walPosition, err error) {
	if position == "" {
		start.lsn = pglogrepl.LSN(slot.Confirmed)
	} else if start, err = locate(ctx, conn, system, position); err != nil {
		return start, err
	}
	return start, p.checkSlot(slot, start.lsn)
}
