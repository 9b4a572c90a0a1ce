package mysql

import (
	"bytes"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

func TestAddresses(t *testing.T) {
	for location, want := range map[string]string{
		"mysql://m%40e@db/a%2Fb":                  "m@e tcp db:3306 a/b preferred",
		"mysql://me@[::1]:3307/app?tls=true":      "me tcp [::1]:3307 app true",
		"mysql://me@/app?socket=/run/mysqld.sock": "me unix /run/mysqld.sock app preferred",
	} {
		a, err := database.ParseAddress(location)
		if err != nil {
			t.Fatal(err)
		}
		c, err := configure(a)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join([]string{c.User, c.Net, c.Addr, c.DBName, c.TLSConfig}, " "); got != want {
			t.Errorf("%s: got %s, want %s", location, got, want)
		}
	}
}

// Manifests hold positions, so their form must not change.
func TestStoredPositionsStayReadable(t *testing.T) {
	if p, err := parseBinlogPosition("binlog.000007:1234@1-1772357415"); p != (binlogPosition{"binlog.000007", 1234, "1-1772357415"}) || err != nil {
		t.Errorf("got %v, %v", p, err)
	}
}

func TestEmptySetAndWidestBits(t *testing.T) {
	if got := string(appendSet(nil, nil)); got != "[]" {
		t.Errorf("an empty SET gave %s", got)
	}
	if got := string(appendBits(nil, bytes.Repeat([]byte{0xff}, 8))); got != "18446744073709551615" {
		t.Errorf("a BIT(64) of ones gave %s", got)
	}
}

// MySQL 9 describes (id int, e vector, name text) in this way.
func TestTextAfterAVectorKeepsItsCollation(t *testing.T) {
	const binary, utf8mb4 = 63, 255
	got := collationsOf(&replication.TableMapEvent{
		ColumnCount: 3, ColumnType: []byte{mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_VECTOR, mysql.MYSQL_TYPE_BLOB},
		ColumnCharset: []uint64{binary, utf8mb4},
	})
	if got[1] != binary || got[2] != utf8mb4 {
		t.Errorf("got %v", got)
	}
}
