//go:build ignore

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
	driver "github.com/go-sql-driver/mysql"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// heartbeatPeriod is how long the server waits before it says that it has nothing more.
const heartbeatPeriod = 200 * time.Millisecond

// logConn runs queries, or streams the binlog. The library's BinlogSyncer is
// not used: on closing it kills its old connection by number, and after a
// restart of the server that number is someone else's.
type logConn struct {
	conn   *client.Conn
	socket net.Conn
	// release stops watching the context of the connection.
	release func() bool
}

// dial returns a connection that lasts no longer than the context.
func dial(ctx context.Context, config *driver.Config) (*logConn, error) {
	c := &logConn{release: func() bool { return false }}
	dialer := func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		c.socket, err = (&net.Dialer{Timeout: config.Timeout}).DialContext(ctx, network, address)
		if err == nil {
			c.release = context.AfterFunc(ctx, c.interrupt)
		}
		return c.socket, err
	}
	var err error
	c.conn, err = client.ConnectWithDialer(ctx, config.Net, config.Addr, config.User, config.Passwd, config.DBName, dialer,
		func(conn *client.Conn) error {
			conn.ReadTimeout, conn.WriteTimeout = cdc.SilenceLimit, cdc.SilenceLimit
			conn.SetTLSConfig(config.TLS)
			return nil
		})
	if err != nil {
		c.release()
		if config.TLS != nil && config.AllowFallbackToPlaintext && strings.Contains(err.Error(), "does not support TLS") {
			config = config.Clone()
			config.TLS = nil
			return dial(ctx, config)
		}
		return nil, err
	}
	// These make SHOW CREATE TABLE complete, and always quoted in the same way.
	const wholeDefinitions = ", sql_mode = '', sql_quote_show_create = 1 /*!80030 , show_gipk_in_create_table_and_information_schema = ON */"
	if _, err := c.query(settings + wholeDefinitions); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *logConn) isMariaDB() bool { return strings.Contains(c.conn.GetServerVersion(), "MariaDB") }

// query returns every value as text, and NULL as "".
func (c *logConn) query(sql string) ([][]string, error) {
	result, err := c.conn.Execute(sql)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	if !result.HasResultset() {
		return nil, nil
	}
	rows := make([][]string, result.RowNumber())
	for i := range rows {
		for j := range result.ColumnNumber() {
			text, err := result.GetString(i, j)
			if err != nil {
				return nil, err
			}
			rows[i] = append(rows[i], strings.Clone(text))
		}
	}
	return rows, nil
}

// dump asks for the binlog from a place on. With no file it starts at the oldest.
func (c *logConn) dump(file string, offset uint32) error {
	// These say that checksums and MariaDB's own events are understood.
	_, err := c.query(fmt.Sprintf("SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', "+
		"@mariadb_slave_capability = 4, @master_heartbeat_period = %[1]d, @source_heartbeat_period = %[1]d", heartbeatPeriod))
	if err != nil {
		return err
	}
	// The server ends any other stream that has the same id.
	replicaID := rand.Uint32() | 1<<31
	const packetHeader, flags = 4, 0
	packet := append(make([]byte, packetHeader), mysql.COM_BINLOG_DUMP)
	packet = binary.LittleEndian.AppendUint32(packet, offset)
	packet = binary.LittleEndian.AppendUint16(packet, flags)
	packet = binary.LittleEndian.AppendUint32(packet, replicaID)
	c.conn.ResetSequence()
	return c.conn.WritePacket(append(packet, file...))
}

// receive returns the bytes of the next event.
func (c *logConn) receive() ([]byte, error) {
	packet, err := c.conn.ReadPacket()
	switch {
	case err != nil:
		return nil, err
	case len(packet) > 0 && packet[0] == mysql.OK_HEADER:
		return packet[1:], nil
	case len(packet) > 0 && packet[0] == mysql.ERR_HEADER:
		return nil, c.conn.HandleErrorPacket(packet)
	}
	return nil, errors.New("the server ended the stream")
}

// interrupt makes every read and write fail.
func (c *logConn) interrupt() { _ = c.socket.Close() }

func (c *logConn) close() {
	c.release()
	_ = c.conn.Quit() // spares the server's log a warning
	c.interrupt()
}
