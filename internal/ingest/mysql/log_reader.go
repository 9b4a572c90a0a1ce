//go:build ignore

package mysql

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	driver "github.com/go-sql-driver/mysql"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// logReader reads the events of every table, and keeps those of the followed ones.
type logReader struct {
	stream  *logConn
	catalog *catalog
	parser  *replication.BinlogParser
	// checksums is set if the events of this file end in one.
	checksums bool
	// unpacked are the events left of a compressed transaction.
	unpacked []*replication.BinlogEvent
	// at is the end of the last event. Its origin is empty until the file has said it.
	at binlogPosition
	// fileBytes is a lower bound on how far into the file the stream is. See advance.
	fileBytes int64
	relations map[tableName]*relation
	// noRowsYet is set while a replay from the start has met no row. Until then no statement
	// can have left anything wrong in the index.
	noRowsYet bool
	// displaced are the guarded columns that have been renamed and not yet renamed back. While
	// there are any, no position is given out, since a reader that resumed there would not know of them.
	displaced []displaced

	inTransaction bool
	pending       cdc.Transaction
	// savepoints say how many changes were pending at each.
	savepoints map[string]int
	// passedOn is set once a part of the transaction has been returned, and cannot be undone.
	passedOn bool
}

// openReader starts a stream at a position, and reads as far as the format description with
// which every stream begins, to check that the file is the one that the position means.
func openReader(ctx context.Context, config *driver.Config, catalog *catalog, at binlogPosition) (*logReader, error) {
	stream, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}
	l := &logReader{
		stream: stream, catalog: catalog, parser: replication.NewBinlogParser(), noRowsYet: at.file == "",
		relations: map[tableName]*relation{}, savepoints: map[string]int{},
		pending: cdc.Transaction{DeletesCascade: catalog.deletesCascade},
	}
	if stream.isMariaDB() {
		l.parser.SetFlavor(mysql.MariaDBFlavor)
	}
	l.parser.SetVerifyChecksum(true)
	l.parser.SetTimestampStringLocation(time.UTC)
	l.parser.SetUseFloatWithTrailingZero(true)
	l.parser.SetRowsEventDecodeFunc(l.decodeRows)
	err = stream.dump(at.file, at.offset)
	for err == nil && l.at.origin == "" {
		_, err = l.step()
	}
	if err == nil && at.origin != "" && at.origin != l.at.origin {
		err = changelog.Lostf("this %s is another than the one that was read: the binlog has been reset, or this is another server", at.file)
	}
	if err != nil {
		stream.close()
		return nil, err
	}
	return l, nil
}

func (l *logReader) Next(ctx context.Context) (changelog.Entry, error) {
	defer context.AfterFunc(ctx, l.stream.interrupt)()
	defer context.AfterFunc(ctx, l.catalog.conn.interrupt)()
	for {
		entry, err := l.step()
		if len(l.displaced) > 0 {
			entry.Position = ""
			entry.CaughtUp = false
		}
		if err != nil || entry.Position != "" || entry.Lines != nil {
			return entry, err
		}
	}
}

func (l *logReader) receive() (*replication.BinlogEvent, error) {
	var data []byte
	var err error
	if len(l.unpacked) > 0 {
		data = repack(l.unpacked[0].RawData, l.checksums)
		l.unpacked = l.unpacked[1:]
	} else if data, err = l.stream.receive(); err != nil {
		return nil, err
	} else if l.inTransaction {
		l.fileBytes += int64(len(data))
	}
	event, err := l.parser.Parse(data)
	if failure, ok := errors.AsType[*replication.EventError](err); ok { // its own message would print the rows
		return nil, changelog.Fatalf("the %v after %s:%d cannot be read: %.80s", failure.Header.EventType, l.at.file, l.at.offset, failure.Err)
	}
	return event, err
}

// step reads one event, and returns the entry that it completes, if any.
func (l *logReader) step() (entry changelog.Entry, err error) {
	event, err := l.receive()
	if err != nil {
		return entry, err
	}
	header := event.Header
	switch e := event.Event.(type) {
	case *replication.RotateEvent:
		l.at = binlogPosition{file: string(e.NextLogName), offset: uint32(e.Position)}
		l.fileBytes = int64(e.Position)
		return entry, nil
	case *replication.FormatDescriptionEvent:
		l.at.origin = strings.TrimSuffix(fmt.Sprintf("%d-%d-%s", header.ServerID, header.Timestamp, l.catalog.uuid), "-")
		l.checksums = e.ChecksumAlgorithm == replication.BINLOG_CHECKSUM_ALG_CRC32
		return entry, l.rollBack() // a crash may have cut the last file short
	case *replication.MariadbGTIDEvent:
		l.inTransaction = !e.IsStandalone()
		return entry, nil
	case *replication.TransactionPayloadEvent:
		l.unpacked = e.Events
		l.advance(header)
		return entry, nil
	case *replication.TableMapEvent:
		return entry, l.describe(e, event.RawData)
	case *replication.RowsEvent:
		if err := l.write(e); err != nil || !l.pending.TooLarge() {
			return entry, err
		}
		l.passedOn = true
		clear(l.savepoints)
		return l.pending.Take("", time.Unix(int64(header.Timestamp), 0)), nil
	case *replication.XIDEvent:
		l.inTransaction = false
	case *replication.QueryEvent:
		err = l.statement(string(e.Schema), string(e.Query))
	case *replication.ExecuteLoadQueryEvent:
		err = l.loadData(e, event.RawData)
	default:
		switch header.EventType {
		case replication.HEARTBEAT_EVENT, replication.HEARTBEAT_LOG_EVENT_V2:
			if len(l.displaced) > 0 {
				// The log has ended without renaming the column back, yet the table has a column of
				// that name, or checkTables would have failed. So another has taken its place.
				return entry, cdc.ColumnChangedError(l.displaced[0].table.Table, l.displaced[0].from)
			}
			if !l.inTransaction && l.at.origin != "" {
				entry = changelog.Entry{Position: l.at.String(), CaughtUp: true}
			}
			return entry, nil
		case replication.INCIDENT_EVENT:
			return entry, changelog.Lostf("the server says that changes are missing from the binlog")
		case replication.XA_PREPARE_LOG_EVENT:
			err = l.prepare(event.RawData[replication.EventHeaderSize] != 0)
		default:
			return entry, nil
		}
	}
	if err != nil || l.inTransaction {
		return entry, err
	}
	return l.commit(header), nil
}

// overlongFile is twice the size at which a server must begin a new file.
const overlongFile = 2 << 30

// advance moves the position to the end of an event. Those inside a compressed
// transaction have no offset.
//
// A huge transaction can stretch a file past 4 GiB, where offsets wrap round. The
// position then waits for the next file, which the server begins at once.
func (l *logReader) advance(header *replication.EventHeader) {
	if l.fileBytes < overlongFile {
		l.at.offset = max(l.at.offset, header.LogPos)
	}
}

// Acknowledge has nothing to do, as the binlog is kept by age alone.
func (*logReader) Acknowledge(context.Context, string) error { return nil }

func (l *logReader) Close() error {
	l.stream.close()
	l.catalog.conn.close()
	return nil
}

func (l *logReader) commit(header *replication.EventHeader) changelog.Entry {
	l.advance(header)
	l.passedOn = false
	clear(l.savepoints)
	entry := l.pending.Take(l.at.String(), time.Unix(int64(header.Timestamp), 0))
	entry.CaughtUp = l.at.reaches(l.catalog.end) && cdc.IsRecent(entry.At)
	return entry
}

// prepare handles the end of an XA transaction's rows. Unless it has only one phase, whether
// it commits is logged later, after other transactions, so its rows cannot be passed on in order.
func (l *logReader) prepare(onePhase bool) error {
	l.inTransaction = false
	if !onePhase && (l.passedOn || l.pending.Len() > 0) {
		return changelog.Fatalf("a two-phase XA transaction wrote to the tables, which cannot be followed; start again from a snapshot")
	}
	return nil
}

var errUndone = changelog.Fatalf("a very large transaction was rolled back after its first part had been read; start again from a snapshot")

func (l *logReader) rollBack() error {
	if l.passedOn {
		return errUndone
	}
	l.pending.Undo(0)
	l.inTransaction = false
	return nil
}
