package postgres

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

const (
	// statusInterval is far shorter than any likely wal_sender_timeout.
	statusInterval = 500 * time.Millisecond
	// pingInterval is the silence after which the server is asked for a keepalive, which is passed on as a heartbeat.
	pingInterval = 500 * time.Millisecond
)

// logConn is a replication connection that has begun to stream. The server drops a client
// that stays silent, so a goroutine reports the status even while nobody reads, until the
// socket is closed and a report fails. A pgconn.PgConn allows no such concurrent use, which
// is why its socket is taken over.
type logConn struct {
	conn     net.Conn
	frontend *pgproto3.Frontend
}

func takeOver(conn *pgconn.PgConn) (*logConn, error) {
	raw, err := conn.Hijack()
	if err != nil {
		return nil, err
	}
	s := &logConn{conn: raw.Conn, frontend: raw.Frontend}
	go func() {
		// A first ping makes an idle server say that it has nothing more.
		for ping := true; s.send(status{ping: ping}) == nil; ping = false {
			time.Sleep(statusInterval)
		}
	}()
	return s, nil
}

// ping asks for a keepalive.
func (s *logConn) ping() error { return s.send(status{ping: true}) }

// confirm lets the server drop its WAL up to a position. The empty status that follows takes back
// the claim to have flushed anything, since a client that makes it may be chosen as a synchronous
// standby. Commits would then wait for the follower, while the follower waits to see them.
func (s *logConn) confirm(durable pglogrepl.LSN) error {
	return s.send(status{flushed: durable}, status{})
}

// answer replies to a keepalive. A server that is shutting down waits until its last position is
// flushed or, if the client reports none, received. So this lets it stop before the index has committed.
func (s *logConn) answer(received pglogrepl.LSN) error { return s.send(status{received: received}) }

// status is a standby status update. The one in pglogrepl will not do: given no flushed position,
// it reports what was received as flushed.
type status struct {
	received, flushed pglogrepl.LSN
	ping              bool
}

func (s *logConn) send(updates ...status) (err error) {
	clock := time.Since(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).Microseconds()
	var messages []byte
	for _, u := range updates {
		data := []byte{pglogrepl.StandbyStatusUpdateByteID}
		for _, field := range []any{u.received, u.flushed, u.flushed /* as applied */, clock, u.ping} {
			data, _ = binary.Append(data, binary.BigEndian, field) // fails only for a type of no fixed size
		}
		if messages, err = (&pgproto3.CopyData{Data: data}).Encode(messages); err != nil {
			return err
		}
	}
	_ = s.conn.SetWriteDeadline(time.Now().Add(cdc.SilenceLimit)) // fails only if the write will
	_, err = s.conn.Write(messages)
	return err
}

// receive returns the stream's next message, which lasts until the next call.
func (s *logConn) receive() ([]byte, error) {
	for silence := time.Duration(0); silence < cdc.SilenceLimit; {
		_ = s.conn.SetReadDeadline(time.Now().Add(pingInterval)) // fails only if the read will
		message, err := s.frontend.Receive()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			silence += pingInterval
			err = s.ping()
		}
		if err != nil {
			return nil, fmt.Errorf("the connection was lost: %w", err)
		}
		switch m := message.(type) {
		case *pgproto3.CopyData:
			if len(m.Data) > 0 {
				return m.Data, nil
			}
		case *pgproto3.ErrorResponse:
			return nil, explainStream(pgconn.ErrorResponseToPgError(m))
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			return nil, errors.New("the server ended the stream")
		}
	}
	return nil, fmt.Errorf("the server has not answered for %v", cdc.SilenceLimit)
}

// close makes every read and write fail, even those under way. It may be called again.
func (s *logConn) close() { _ = s.conn.Close() }
