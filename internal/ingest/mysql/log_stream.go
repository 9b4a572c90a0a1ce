package mysql

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	driver "github.com/go-sql-driver/mysql"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// heartbeatPeriod is how long the server waits before it says that it has nothing more.
const heartbeatPeriod = 200 * time.Millisecond

// stream gives the events of the binlog. The library's BinlogSyncer is not used: on closing it
// kills its old connection by number, and after a restart of the server that number is someone else's.
type stream struct {
	conn   *client.Conn
	socket net.Conn
	// release stops watching the context of the connection.
	release func() bool
	parser  *replication.BinlogParser
	// unpacked are the events left of a compressed transaction.
	unpacked []*replication.BinlogEvent
	// received counts the bytes of all events.
	received uint64
}

// openStream returns a stream that has yet to be given a start, and lasts no longer than the context.
// It decodes the rows of the tables that are wanted.
func openStream(ctx context.Context, config *driver.Config, server *server, wanted func(tableName) bool) (*stream, error) {
	s, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := s.setUp(server); err != nil {
		s.close()
		return nil, err
	}
	s.parser = replication.NewBinlogParser()
	s.parser.SetFlavor(server.flavor)
	s.parser.SetVerifyChecksum(true)
	s.parser.SetTimestampStringLocation(time.UTC)
	s.parser.SetRowsEventDecodeFunc(func(e *replication.RowsEvent, data []byte) error {
		start, err := e.DecodeHeader(data)
		if err != nil || !wanted(nameOf(e.Table)) {
			return err
		}
		return e.DecodeData(start, data)
	})
	return s, nil
}

func nameOf(m *replication.TableMapEvent) tableName {
	return tableName{string(m.Schema), string(m.Table)}
}

func dial(ctx context.Context, config *driver.Config) (*stream, error) {
	s := &stream{release: func() bool { return false }}
	dialer := func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		s.socket, err = (&net.Dialer{Timeout: config.Timeout}).DialContext(ctx, network, address)
		if err == nil {
			s.release = context.AfterFunc(ctx, s.interrupt)
		}
		return s.socket, err
	}
	var err error
	s.conn, err = client.ConnectWithDialer(ctx, config.Net, config.Addr, config.User, config.Passwd, config.DBName, dialer,
		func(conn *client.Conn) error {
			conn.ReadTimeout, conn.WriteTimeout = cdc.SilenceLimit, cdc.SilenceLimit
			conn.SetTLSConfig(config.TLS)
			return nil
		})
	if err != nil {
		s.release()
		if config.TLS != nil && config.AllowFallbackToPlaintext && strings.Contains(err.Error(), "does not support TLS") {
			config = config.Clone()
			config.TLS = nil
			return dial(ctx, config)
		}
		return nil, err
	}
	return s, nil
}

func (s *stream) setUp(server *server) error {
	// These say that checksums and MariaDB's own events are understood.
	_, err := s.conn.Execute(settings + fmt.Sprintf(", @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', "+
		"@mariadb_slave_capability = 4, @master_heartbeat_period = %[1]d, @source_heartbeat_period = %[1]d", heartbeatPeriod))
	if err != nil {
		return err
	}
	result, err := s.conn.Execute(identityQuery)
	if err != nil {
		return err
	}
	defer result.Close()
	identity, err := result.GetString(0, 0)
	if err != nil {
		return err
	}
	return server.checkIdentity(identity)
}

// replicaID is random, since the server ends any other stream that has the same id.
func replicaID() uint32 { return rand.Uint32() | 1<<31 }

// startAt asks for the binlog from a place on. With no file it starts at the oldest.
func (s *stream) startAt(p place) error {
	const flags = 0
	request := binary.LittleEndian.AppendUint32(nil, uint32(p.offset))
	request = binary.LittleEndian.AppendUint16(request, flags)
	request = binary.LittleEndian.AppendUint32(request, replicaID())
	return s.send(mysql.COM_BINLOG_DUMP, append(request, p.file...))
}

// startAfter asks for every transaction that is not among some GTIDs.
func (s *stream) startAfter(gtids mysql.GTIDSet) error {
	if _, isMariaDB := gtids.(*mysql.MariadbGTIDSet); isMariaDB {
		if _, err := s.conn.Execute("SET @slave_connect_state = " + textLiteral(gtids.String())); err != nil {
			return err
		}
		return s.startAt(place{offset: firstEvent})
	}
	const flags, fileNameLength = 0, 0
	encoded := gtids.Encode()
	request := binary.LittleEndian.AppendUint16(nil, flags)
	request = binary.LittleEndian.AppendUint32(request, replicaID())
	request = binary.LittleEndian.AppendUint32(request, fileNameLength)
	request = binary.LittleEndian.AppendUint64(request, firstEvent)
	request = binary.LittleEndian.AppendUint32(request, uint32(len(encoded)))
	return s.send(mysql.COM_BINLOG_DUMP_GTID, append(request, encoded...))
}

func (s *stream) send(command byte, request []byte) error {
	const packetHeader = 4
	s.conn.ResetSequence()
	return s.conn.WritePacket(append(append(make([]byte, packetHeader), command), request...))
}

// next returns an event. A compressed transaction is followed by the events inside it.
func (s *stream) next() (*replication.BinlogEvent, error) {
	if len(s.unpacked) > 0 {
		event := s.unpacked[0]
		s.unpacked = s.unpacked[1:]
		return event, nil
	}
	packet, err := s.conn.ReadPacket()
	switch {
	case err != nil:
		return nil, err
	case len(packet) > 0 && packet[0] == mysql.ERR_HEADER:
		return nil, s.conn.HandleErrorPacket(packet)
	case len(packet) == 0 || packet[0] != mysql.OK_HEADER:
		return nil, errors.New("the server ended the stream")
	}
	s.received += uint64(len(packet) - 1)
	event, err := s.parser.Parse(packet[1:])
	if failure, ok := errors.AsType[*replication.EventError](err); ok {
		reason, _, _ := strings.Cut(failure.Err, ", data ") // the rest would print the rows
		return nil, changelog.Fatalf("the binlog's %v that ends at %d cannot be read: %.80s", failure.Header.EventType, failure.Header.LogPos, reason)
	} else if err != nil {
		return nil, err
	}
	if payload, ok := event.Event.(*replication.TransactionPayloadEvent); ok {
		s.unpacked = payload.Events
	}
	return event, nil
}

// interrupt makes every read and write fail.
func (s *stream) interrupt() { _ = s.socket.Close() }

func (s *stream) close() {
	s.release()
	_ = s.conn.Quit() // spares the server's log a warning
	s.interrupt()
}
