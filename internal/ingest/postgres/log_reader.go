package postgres

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// postgresLog reads pgoutput, which sends a transaction only once it has committed.
type logReader struct {
	server *logServer
	sender *logConn
	// read is the position so far, and endAtOpen where the WAL ended at first.
	read      walPosition
	endAtOpen pglogrepl.LSN
	// shapes are those of the tables at the time of the last check.
	shapes  []tableShape
	checked time.Time

	// These are by OID.
	uses      map[uint32][]cdc.Table
	relations map[uint32]relation
	encoders  map[uint32]rowjson.Encoder

	pending cdc.Transaction
	// committedAt is zero between transactions.
	committedAt time.Time
}

func (l *logReader) Next(ctx context.Context) (changelog.Entry, error) {
	defer context.AfterFunc(ctx, l.sender.interrupt)()
	if time.Since(l.checked) > time.Minute {
		if err := l.checkTables(ctx); err != nil {
			return changelog.Entry{}, err
		}
	}
	for !l.pending.TooLarge() {
		data, err := l.sender.receive()
		if err != nil {
			return changelog.Entry{}, err
		}
		var entry changelog.Entry
		switch data[0] {
		case pglogrepl.PrimaryKeepaliveMessageByteID:
			entry, err = l.keepalive(data[1:])
		case pglogrepl.XLogDataByteID:
			entry, err = l.message(ctx, data[1:])
		}
		if err != nil || entry.Position != "" {
			return entry, err
		}
	}
	return l.pending.Take("", l.committedAt), nil
}

// checkTables notices a table that has been altered, dropped or swapped for another,
// of which the stream says nothing.
func (l *logReader) checkTables(ctx context.Context) error {
	conn, err := l.server.connect(ctx, false)
	if err != nil {
		return err
	}
	defer disconnect(conn)
	published, err := l.server.isPublished(ctx, conn)
	if err != nil {
		return err
	}
	if !published {
		return l.server.errUnpublished()
	}
	if l.shapes, err = l.server.readShapes(ctx, conn); err != nil {
		return err
	}
	l.checked = time.Now()
	l.read.shapes, err = l.server.advanceShapes(l.read.shapes, l.shapes)
	return err
}

// presentColumns returns a table's columns as of the last check.
func (l *logReader) presentColumns(t cdc.Table) []string {
	i := slices.IndexFunc(l.server.tables, func(other cdc.Table) bool { return other.Name == t.Name })
	return l.shapes[i].columns()
}

func (l *logReader) advance(to pglogrepl.LSN) (position string) {
	l.read.lsn = max(l.read.lsn, to)
	return l.read.String()
}

// keepalive moves the position past WAL that holds nothing of these tables, so
// that the slot of a quiet table does not make the server keep it.
func (l *logReader) keepalive(data []byte) (changelog.Entry, error) {
	m, err := pglogrepl.ParsePrimaryKeepaliveMessage(data)
	if err == nil && m.ReplyRequested {
		err = l.sender.answer(m.ServerWALEnd)
	}
	if err != nil || !l.committedAt.IsZero() {
		return changelog.Entry{}, err
	}
	return changelog.Entry{Position: l.advance(m.ServerWALEnd), CaughtUp: !m.ReplyRequested && m.ServerWALEnd >= l.endAtOpen}, nil
}

func (l *logReader) message(ctx context.Context, data []byte) (entry changelog.Entry, err error) {
	wal, err := pglogrepl.ParseXLogData(data)
	if err != nil {
		return entry, err
	}
	message, err := pglogrepl.Parse(wal.WALData)
	if err != nil {
		return entry, changelog.Fatal(err)
	}
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		l.committedAt = m.CommitTime
	case *pglogrepl.CommitMessage:
		entry, l.committedAt = l.pending.Take(l.advance(m.TransactionEndLSN), m.CommitTime), time.Time{}
	case *pglogrepl.RelationMessage:
		err = l.describe(ctx, m)
	case *pglogrepl.InsertMessage:
		err = l.write(m.RelationID, nil, m.Tuple)
	case *pglogrepl.UpdateMessage:
		err = l.write(m.RelationID, m.OldTuple, m.NewTuple) // no old row means the same key
	case *pglogrepl.DeleteMessage:
		err = l.write(m.RelationID, m.OldTuple, nil)
	case *pglogrepl.TruncateMessage:
		for _, oid := range m.RelationIDs {
			if uses := l.uses[oid]; len(uses) > 0 {
				return entry, cdc.BulkChange(uses[0].Name, "truncated")
			}
		}
	}
	return entry, err
}

func (l *logReader) Acknowledge(_ context.Context, position string) error {
	durable, err := parseWALPosition(position)
	if err != nil {
		return err
	}
	l.sender.durable.Store(uint64(durable.lsn))
	return l.sender.report(false)
}

func (l *logReader) Close() error {
	l.sender.close()
	return nil
}
