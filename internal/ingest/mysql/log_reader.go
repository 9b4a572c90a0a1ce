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

// roleCheckPeriod is how often an idle reader asks whether its server has been made a replica.
const roleCheckPeriod = 5 * time.Second

// reader reads the events of every table, and makes transactions of those that matter.
type reader struct {
	config  *driver.Config
	catalog *catalog
	stream  *stream
	// isPositional is set if the ends of the edges are whichever columns come first.
	isPositional bool
	// opened is the binlog as it was on opening.
	opened      logStatus
	roleChecked time.Time
	// checksums is set if the events of this file end in one.
	checksums bool
	// at is the end of the last transaction. Its origin is empty until the file has said it.
	at position
	// receivedAt is what the stream had received when at last moved.
	receivedAt uint64
	// unplaced are the GTIDs that have been read while those before them are not known.
	unplaced mysql.GTIDSet

	// noRowsYet is set while a replay from the start has met no row. Until then no statement
	// can have left anything wrong in the index.
	noRowsYet bool
	// readByNewer is set if rows may have been read that are older than the catalog.
	readByNewer bool
	// readByPlace is set if rows may have been logged without the names of their columns.
	readByPlace bool

	// These describe the transaction that is being read. Its gtid is empty if it has none.
	inTransaction bool
	gtid, xid     string
	pending       cdc.Transaction
	// passedOn is set once a part of it has been returned.
	passedOn bool
	// prepared has the rows of each XA transaction that has yet to commit.
	prepared map[string]cdc.Transaction
}

// start opens the stream, and reads as far as the format description with which every stream
// begins, to check that the file is the one that the position means.
func (r *reader) start(ctx context.Context, from position, byGTID bool) (err error) {
	c := r.catalog
	r.stream, err = openStream(ctx, r.config, c.server, func(name tableName) bool { return c.find(name) != nil })
	if err != nil {
		return err
	}
	r.opened = c.loaded
	r.roleChecked = time.Now()
	r.at.gtids = from.gtids
	r.noRowsYet = from.file == ""
	r.readByNewer = true // by an earlier run
	r.readByPlace = !c.server.logsNames
	r.prepared = map[string]cdc.Transaction{}
	if from.gtids == nil && c.server.hasGTIDs && !c.server.isMariaDB() {
		if r.unplaced, err = parseGTIDs(mysql.MySQLFlavor, r.opened.executed); err != nil {
			return err
		}
	}
	if byGTID {
		err = r.stream.startAfter(from.gtids)
	} else {
		err = r.stream.startAt(from.place)
	}
	for err == nil && r.at.origin == "" {
		_, err = r.step(ctx)
	}
	if err == nil && !byGTID && from.origin != "" && from.origin != r.at.origin {
		return changelog.Lostf("this %s is another than the one that was read: the binlog has been reset, or this is another server", from.file)
	}
	return err
}

func (r *reader) Next(ctx context.Context) (cdc.Transaction, error) {
	defer context.AfterFunc(ctx, r.stream.interrupt)()
	for {
		t, err := r.step(ctx)
		if err != nil {
			return cdc.Transaction{}, err
		} else if t != nil {
			return *t, nil
		}
	}
}

// step reads one event, and returns the transaction or the part of one that it completes, if any.
func (r *reader) step(ctx context.Context) (*cdc.Transaction, error) {
	event, err := r.stream.next()
	if err != nil {
		return nil, err
	}
	header := event.Header
	switch e := event.Event.(type) {
	case *replication.RotateEvent:
		r.at.place = place{string(e.NextLogName), e.Position}
		r.at.origin = ""
		r.receivedAt = r.stream.received
		return nil, nil
	case *replication.FormatDescriptionEvent:
		r.at.origin = strings.TrimSuffix(fmt.Sprintf("%d-%d-%s", header.ServerID, header.Timestamp, r.catalog.server.uuid), "-")
		r.checksums = e.ChecksumAlgorithm == replication.BINLOG_CHECKSUM_ALG_CRC32
		r.inTransaction = false // a crash may have cut the last file short
		return nil, nil
	case *replication.HeartbeatEvent:
		return r.heartbeat(ctx, header)
	case *replication.MariadbGTIDEvent:
		r.begin(e.GTID.String(), header)
		r.inTransaction = !e.IsStandalone()
		return nil, nil
	case *replication.GTIDEvent:
		return nil, r.beginInMySQL(e, header)
	case *replication.GtidTaggedLogEvent:
		return nil, r.beginInMySQL(&e.GTIDEvent, header)
	case *replication.TransactionPayloadEvent:
		r.advance(header)
		return nil, nil
	case *replication.TableMapEvent:
		return nil, r.uncompressTypes(e, event.RawData)
	case *replication.RowsEvent:
		if err := r.write(ctx, e); err != nil || len(r.pending.Rows)+len(r.pending.Cascades) < cdc.MaxRows {
			return nil, err
		}
		r.passedOn = true
		return r.take(header), nil
	case *replication.XIDEvent:
		r.inTransaction = false
	case *replication.QueryEvent:
		err = r.statement(ctx, parseStatement(string(e.Schema), string(e.Query)))
	case *replication.ExecuteLoadQueryEvent:
		err = r.statement(ctx, parseLoadData(e, event.RawData))
	default:
		switch header.EventType {
		case replication.INCIDENT_EVENT:
			return nil, changelog.Lostf("the server says that changes are missing from the binlog")
		case replication.XA_PREPARE_LOG_EVENT:
			r.prepare(event.RawData[replication.EventHeaderSize] != 0)
		default:
			return nil, nil
		}
	}
	if err != nil || r.inTransaction {
		return nil, err
	}
	return r.commit(header)
}

func (r *reader) beginInMySQL(e *replication.GTIDEvent, header *replication.EventHeader) error {
	if header.EventType == replication.ANONYMOUS_GTID_EVENT {
		r.begin("", header)
		// No GTIDs can tell another server whether this transaction has been read.
		r.at.gtids = nil
		if r.at.reaches(r.opened.end) {
			r.unplaced = nil
		}
		return nil
	}
	gtid, err := e.GTIDNext()
	if err == nil {
		r.begin(gtid.String(), header)
	}
	return err
}

// begin takes the event with which every transaction begins.
func (r *reader) begin(gtid string, header *replication.EventHeader) {
	r.gtid = gtid
	r.xid = ""
	r.passedOn = false
	r.advance(header)
}

// advance moves the position to the end of an event. Those inside a compressed
// transaction have no offset.
//
// A huge transaction can stretch a file past 4 GiB, where offsets wrap round. The
// position then waits for the next file, which the server begins at once.
func (r *reader) advance(header *replication.EventHeader) {
	const overlongFile = 3 << 30 // a server begins a new file at 1 GiB or before
	if r.at.offset+r.stream.received-r.receivedAt < overlongFile {
		r.at.offset = max(r.at.offset, uint64(header.LogPos))
		r.receivedAt = r.stream.received
	}
}

// take returns the rows that are pending.
func (r *reader) take(header *replication.EventHeader) *cdc.Transaction {
	t := r.pending
	r.pending = cdc.Transaction{}
	t.Commit = commit{place: r.at.place, gtid: r.gtid, xid: r.xid}
	t.Offset = r.at.order()
	t.At = time.Unix(int64(header.Timestamp), 0)
	return &t
}

func (r *reader) commit(header *replication.EventHeader) (*cdc.Transaction, error) {
	r.advance(header)
	for _, read := range []mysql.GTIDSet{r.at.gtids, r.unplaced} {
		if read == nil || r.gtid == "" {
			continue
		}
		if err := read.Update(r.gtid); err != nil {
			return nil, err
		}
	}
	t := r.take(header)
	t.Position = r.position()
	t.CaughtUp = r.at.reaches(r.opened.end) && cdc.IsRecent(t.At)
	return t, nil
}

// position gives GTIDs to a position that had none, once the reader has reached those that
// the server had on opening. MySQL cannot say which came before a place.
func (r *reader) position() string {
	if r.unplaced != nil && r.at.reaches(r.opened.end) {
		r.at.gtids = r.unplaced
		r.unplaced = nil
	}
	return r.at.String()
}

// heartbeat takes what a server sends when it is idle, or passes over GTIDs that have been read.
func (r *reader) heartbeat(ctx context.Context, header *replication.EventHeader) (*cdc.Transaction, error) {
	if r.inTransaction || r.at.origin == "" {
		return nil, nil
	}
	r.advance(header)
	if !r.at.reaches(r.opened.end) {
		return nil, nil
	}
	return &cdc.Transaction{Position: r.position(), Offset: r.at.order(), CaughtUp: true}, r.checkRole(ctx)
}

// checkRole fails once a primary has been made read-only. After a switchover it may stay
// connected and silent for good, while its address leads to the new primary.
func (r *reader) checkRole(ctx context.Context) error {
	server := r.catalog.server
	if server.isReadOnly || !server.logsReplicated || time.Since(r.roleChecked) < roleCheckPeriod {
		return nil
	}
	r.roleChecked = time.Now()
	readOnly, err := r.catalog.conn.value(ctx, "SELECT @@GLOBAL.read_only")
	if err == nil && readOnly != "0" && readOnly != "OFF" {
		return errors.New("the server has become read-only, as in a failover")
	}
	return err
}
