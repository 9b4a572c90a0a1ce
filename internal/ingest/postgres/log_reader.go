package postgres

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/jackc/pglogrepl"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// logReader reads the messages of pgoutput, the server's own decoding plugin, which sends
// a transaction only once it has committed.
type logReader struct {
	stream  *logConn
	monitor *monitor
	// monitored ends when the monitor has, with its error as the cause.
	monitored   context.Context
	stopMonitor context.CancelCauseFunc
	monitoring  sync.WaitGroup

	// read is the position reached so far, without a shape. endAtOpen is where the WAL ended
	// when the log was opened, and the reader is not caught up before that.
	read      walPosition
	endAtOpen uint64
	offset    uint64
	// awaited is the offset that the log should reach, and stall where it last stood short of that.
	awaited atomic.Uint64
	stall   struct{ at, awaited uint64 }

	rows rowDecoder
	// begun is nil between transactions.
	begun *pglogrepl.BeginMessage
}

func newLogReader(ctx context.Context, m *monitor, stream *logConn, start walPosition, end uint64) *logReader {
	l := &logReader{stream: stream, monitor: m, read: start, endAtOpen: end, rows: rowDecoder{layouts: map[uint32]layout{}}}
	l.await(l.endAtOpen)
	l.monitored, l.stopMonitor = context.WithCancelCause(ctx)
	l.monitoring.Go(func() {
		l.stopMonitor(m.run(l.monitored))
		stream.close()
	})
	return l
}

// likeliestCause prefers what stopped the monitor to the failure that follows from that.
func (l *logReader) likeliestCause(err error) error {
	if cause := context.Cause(l.monitored); cause != nil && !changelog.IsFatal(err) {
		return cause
	}
	return err
}

func (l *logReader) Next(ctx context.Context) (cdc.Transaction, error) {
	defer context.AfterFunc(ctx, l.stream.close)()
	for len(l.rows.pending) < cdc.MaxRows {
		data, err := l.stream.receive()
		if err != nil {
			return cdc.Transaction{}, l.likeliestCause(err)
		}
		var t cdc.Transaction
		switch data[0] {
		case pglogrepl.PrimaryKeepaliveMessageByteID:
			t, err = l.keepalive(data[1:])
		case pglogrepl.XLogDataByteID:
			t, err = l.message(data[1:])
		}
		if err != nil {
			return t, l.likeliestCause(err)
		}
		if t.Position != "" {
			return t, nil
		}
	}
	return l.takeRows(), nil
}

// takeRows returns what has been read of the present transaction.
func (l *logReader) takeRows() cdc.Transaction {
	t := cdc.Transaction{Rows: l.rows.pending, Commit: l.begun.Xid, At: l.begun.CommitTime, Offset: l.offset}
	l.rows.pending = nil
	return t
}

// advance moves on to the end of a transaction, or of some WAL that had none.
func (l *logReader) advance(to pglogrepl.LSN) (position string) {
	l.read.lsn = max(l.read.lsn, to)
	l.offset = max(l.offset, uint64(l.read.lsn))
	p := l.read
	p.shape = *l.monitor.shape.Load()
	return p.String()
}

// walPage is the unit in which the server flushes WAL that no commit waits for.
const walPage = 8192

// await has the log reach an offset on disk promptly. The server sends a keepalive whenever it has
// read all that it can. But the end of a page may cut a record, and then it stops short for as long as
// nothing else is written. That shows in its giving the same position again when it is asked.
func (l *logReader) await(offset uint64) {
	l.awaited.Store(offset)
	if offset%walPage == 0 {
		_ = l.stream.ping() // Next reports a broken connection
	}
}

func (l *logReader) noteStall(at uint64) error {
	awaited := l.awaited.Load()
	if awaited%walPage != 0 || max(at, l.offset) >= awaited {
		return nil
	}
	if l.stall.at == at && l.stall.awaited == awaited {
		l.offset = awaited
		return nil
	}
	l.stall.at, l.stall.awaited = at, awaited
	return l.stream.ping()
}

// keepalive moves the position past WAL that holds nothing of these tables, so
// that the slot of a quiet table does not make the server keep it.
func (l *logReader) keepalive(data []byte) (cdc.Transaction, error) {
	m, err := pglogrepl.ParsePrimaryKeepaliveMessage(data)
	if err == nil && m.ReplyRequested {
		err = l.stream.answer(m.ServerWALEnd)
	}
	if err != nil || l.begun != nil {
		return cdc.Transaction{}, err
	}
	err = l.noteStall(uint64(m.ServerWALEnd))
	position := l.advance(m.ServerWALEnd)
	return cdc.Transaction{Position: position, Offset: l.offset, CaughtUp: !m.ReplyRequested && l.offset >= l.endAtOpen}, err
}

// message handles one message, and returns the transaction that it completes, if any.
func (l *logReader) message(data []byte) (t cdc.Transaction, err error) {
	wal, err := pglogrepl.ParseXLogData(data)
	if err != nil {
		return t, err
	}
	message, err := pglogrepl.Parse(wal.WALData)
	if err != nil {
		return t, changelog.Fatal(err)
	}
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		l.begun = m
	case *pglogrepl.CommitMessage:
		position := l.advance(m.TransactionEndLSN)
		t = l.takeRows()
		t.Position = position
		t.CaughtUp = l.offset >= l.endAtOpen && cdc.IsRecent(t.At)
		l.begun = nil
	default:
		err = l.rows.decode(l.monitor.found.Load(), message)
	}
	return t, err
}

func (l *logReader) Acknowledge(_ context.Context, position string) error {
	durable, err := parseWALPosition(position)
	if err != nil {
		return err
	}
	if err := l.stream.confirm(durable.lsn); err != nil {
		return l.likeliestCause(err)
	}
	return nil
}

func (l *logReader) Close() error {
	l.stopMonitor(nil)
	l.monitoring.Wait()
	l.monitor.session.close()
	return nil
}
