package tail

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/follow"
)

// postgresLog reads pgoutput, which sends a transaction only once it has committed.
type postgresLog struct {
	server *postgres
	sender *walSender
	// read is the position so far, and endAtOpen where the WAL ended at first.
	read      walPosition
	endAtOpen pglogrepl.LSN
	// shapes are those of the tables at the time of the last check.
	shapes  []tableShape
	checked time.Time

	// These are by OID.
	uses      map[uint32][]table
	relations map[uint32]relation
	encoders  map[uint32]database.Encoder

	pending transaction
	// committedAt is zero between transactions.
	committedAt time.Time
}

func (l *postgresLog) Next(ctx context.Context) (follow.Entry, error) {
	defer context.AfterFunc(ctx, l.sender.interrupt)()
	if time.Since(l.checked) > time.Minute {
		if err := l.checkTables(ctx); err != nil {
			return follow.Entry{}, err
		}
	}
	for !l.pending.tooLarge() {
		data, err := l.sender.receive()
		if err != nil {
			return follow.Entry{}, err
		}
		var entry follow.Entry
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
	return l.pending.take("", l.committedAt), nil
}

// checkTables notices a table that has been altered, dropped or swapped for another,
// of which the stream says nothing.
func (l *postgresLog) checkTables(ctx context.Context) error {
	conn, err := l.server.connect(ctx, false)
	if err != nil {
		return err
	}
	defer database.HangUp(conn)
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
func (l *postgresLog) presentColumns(t table) []string {
	i := slices.IndexFunc(l.server.tables, func(other table) bool { return other.name == t.name })
	return l.shapes[i].columns()
}

func (l *postgresLog) advance(to pglogrepl.LSN) (position string) {
	l.read.lsn = max(l.read.lsn, to)
	return l.read.String()
}

// keepalive moves the position past WAL that holds nothing of these tables, so
// that the slot of a quiet table does not make the server keep it.
func (l *postgresLog) keepalive(data []byte) (follow.Entry, error) {
	m, err := pglogrepl.ParsePrimaryKeepaliveMessage(data)
	if err == nil && m.ReplyRequested {
		err = l.sender.answer(m.ServerWALEnd)
	}
	if err != nil || !l.committedAt.IsZero() {
		return follow.Entry{}, err
	}
	return follow.Entry{Position: l.advance(m.ServerWALEnd), CaughtUp: !m.ReplyRequested && m.ServerWALEnd >= l.endAtOpen}, nil
}

func (l *postgresLog) message(ctx context.Context, data []byte) (entry follow.Entry, err error) {
	wal, err := pglogrepl.ParseXLogData(data)
	if err != nil {
		return entry, err
	}
	message, err := pglogrepl.Parse(wal.WALData)
	if err != nil {
		return entry, follow.Fatal(err)
	}
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		l.committedAt = m.CommitTime
	case *pglogrepl.CommitMessage:
		entry, l.committedAt = l.pending.take(l.advance(m.TransactionEndLSN), m.CommitTime), time.Time{}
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
				return entry, errWholesale(uses[0].name, "truncated")
			}
		}
	}
	return entry, err
}

func (l *postgresLog) Acknowledge(_ context.Context, position string) error {
	durable, err := parseWALPosition(position)
	if err != nil {
		return err
	}
	l.sender.durable.Store(uint64(durable.lsn))
	return l.sender.report(false)
}

func (l *postgresLog) Close() error {
	l.sender.close()
	return nil
}
