package mysql

import (
	"bytes"
	"strings"
	"testing"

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
	const file = "binlog.000007:1234@1-1772357415"
	for _, text := range []string{file, file + " gtids=", file + " gtids=0-1-5,2-1-9"} {
		p, err := parsePosition(text, "mariadb")
		if err != nil || p.place != (place{"binlog.000007", 1234}) || p.origin != "1-1772357415" || p.String() != text {
			t.Errorf("%s gave %v, %v", text, p, err)
		}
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
