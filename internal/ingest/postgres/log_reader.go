//go:build ignore

package postgres

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// logReader reads the messages of pgoutput, the server's own decoding plugin, which sends
// a transaction only once it has committed.
type logReader struct {
	server *logServer
	stream *logConn
	// queries is nil until FindEdges needs it.
	queries *pgconn.PgConn
	// read is the position reached so far. endAtOpen is where the WAL ended when the log
	// was opened, and the reader is not caught up before that.
	read      walPosition
	endAtOpen pglogrepl.LSN
	// shapes are those of the tables at the time of the last check.
	shapes  []tableShape
	checked time.Time

	// These are by OID. uses says which of the followed tables a relation is, or is a partition of.
	uses      map[uint32][]cdc.Table
	relations map[uint32]relation
	types     derivedTypes

	pending cdc.Transaction
	// committedAt is zero between transactions.
	committedAt time.Time
}

func (l *logReader) Next(ctx context.Context) (changelog.Entry, error) {
	defer context.AfterFunc(ctx, l.stream.close)()
	if time.Since(l.checked) > time.Minute {
		if err := l.readCatalog(ctx); err != nil {
			return changelog.Entry{}, err
		}
	}
	for !l.pending.TooLarge() {
		data, err := l.stream.receive()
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

// readCatalog learns what the stream does not say: new types, and whether a table has
// been altered, dropped or swapped for another.
func (l *logReader) readCatalog(ctx context.Context) error {
	conn, err := connect(ctx, l.server.config, settings(false))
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
	if err := l.types.read(ctx, conn); err != nil {
		return err
	}
	l.checked = time.Now()
	l.read.shapes, err = l.server.advanceShapes(l.read.shapes, l.shapes)
	return err
}

// presentShape returns a table's shape as of the last check.
func (l *logReader) presentShape(t cdc.Table) tableShape {
	i := slices.IndexFunc(l.server.tables, func(other cdc.Table) bool { return other.Name == t.Name })
	return l.shapes[i]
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
		err = l.stream.answer(m.ServerWALEnd)
	}
	if inTransaction := !l.committedAt.IsZero(); err != nil || inTransaction {
		return changelog.Entry{}, err
	}
	position := l.advance(m.ServerWALEnd)
	return changelog.Entry{Position: position, CaughtUp: !m.ReplyRequested && m.ServerWALEnd >= l.endAtOpen}, nil
}

// message handles one message, and returns the entry that it completes, if any.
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
		position := l.advance(m.TransactionEndLSN)
		entry = l.pending.Take(position, m.CommitTime)
		l.committedAt = time.Time{}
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
				return entry, cdc.UnloggedChangeError(uses[0].Name, "truncated")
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
	l.stream.durable.Store(uint64(durable.lsn))
	return l.stream.report(false)
}

func (l *logReader) Close() error {
	l.stream.close()
	if l.queries != nil {
		disconnect(l.queries)
	}
	return nil
}

// relation is a table as the stream last described it.
type relation struct {
	layouts  []cdc.Layout
	encoders []rowjson.Encoder
}

// describe takes the message that lists a relation's columns for the rows that follow.
func (l *logReader) describe(ctx context.Context, m *pglogrepl.RelationMessage) error {
	if len(l.uses[m.RelationID]) == 0 {
		return nil
	}
	// The server describes a table again after any ALTER TABLE, so this may be the sign of one.
	if err := l.readCatalog(ctx); err != nil {
		return err
	}
	var r relation
	var names []string
	for _, column := range m.Columns {
		names = append(names, column.Name)
		r.encoders = append(r.encoders, l.types.encoder(column.DataType))
	}
	for _, t := range l.uses[m.RelationID] {
		columns, err := cdc.LoggedLayout(t, names, l.presentShape(t).columns())
		if err != nil {
			return err
		}
		const inIdentity = 1 // the flag of a column whose old value is logged
		if slices.ContainsFunc(columns.KeyColumns, func(i int) bool { return m.Columns[i].Flags&inIdentity == 0 }) {
			return errIdentityChanged(t)
		}
		r.layouts = append(r.layouts, columns)
	}
	l.relations[m.RelationID] = r
	return nil
}

func errIdentityChanged(t cdc.Table) error {
	return changelog.Fatalf("the log has too little of an old row of %s; run %s, likewise for each partition, and start again from a snapshot",
		t.Name, fullIdentity(cdc.QuoteTable(t.Name, Quote)))
}

func (l *logReader) write(oid uint32, before, after *pglogrepl.TupleData) error {
	r := l.relations[oid]
	for _, columns := range r.layouts {
		if err := columns.Write(&l.pending, r.version(columns.Table, before, nil), r.version(columns.Table, after, before)); err != nil {
			return err
		}
	}
	return nil
}

// version reads a logged row. An update leaves out the long (TOASTed) values that it did
// not change, so those are taken from the old row.
func (r relation) version(t cdc.Table, tuple, old *pglogrepl.TupleData) cdc.RowVersion {
	if tuple == nil {
		return nil
	}
	return func(dst []byte, column int) ([]byte, error) {
		value := tuple.Columns[column]
		if value.DataType == pglogrepl.TupleDataTypeNull {
			return append(dst, "null"...), nil
		}
		if value.DataType == pglogrepl.TupleDataTypeToast && old != nil {
			value = old.Columns[column]
		}
		if value.DataType != pglogrepl.TupleDataTypeText {
			return nil, errIdentityChanged(t)
		}
		return r.encoders[column](dst, value.Data), nil
	}
}
