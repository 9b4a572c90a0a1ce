package mysql

import (
	"bytes"
	"strings"
	"testing"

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

func TestNoParameterWeakensAnother(t *testing.T) {
	for _, c := range []struct {
		own  string
		p    tlsParameters
		want tlsMode
	}{
		{"preferred", tlsParameters{mode: "DISABLED"}, disabled},
		{"true", tlsParameters{mode: "DISABLED"}, verifyIdentity},
		{"true", tlsParameters{mode: "VERIFY_CA", authorities: "ca"}, verifyIdentity},
		{"false", tlsParameters{mode: "REQUIRED"}, required},
		{"false", tlsParameters{authorities: "ca"}, verifyIdentity},
		{"skip-verify", tlsParameters{mode: "PREFERRED"}, required},
		{"preferred", tlsParameters{mode: "REQUIRED", authorities: "ca"}, verifyCA},
		{"preferred", tlsParameters{accept: "accept_invalid_certs"}, required},
		{"preferred", tlsParameters{accept: "accept_invalid_certs", authorities: "ca"}, verifyCA},
		{"preferred", tlsParameters{accept: "strict", mode: "REQUIRED"}, verifyIdentity},
		{"preferred", tlsParameters{certificate: "own"}, required},
	} {
		if got, err := c.p.strictest(c.own); got != c.want || err != nil {
			t.Errorf("tls=%s and %+v gave %s, %v", c.own, c.p, tlsModeNames[got], err)
		}
	}
}

func TestRefusedParameters(t *testing.T) {
	for parameters, want := range map[string]string{
		"ssl-mode=VERIFY_CA":     "needs ssl-ca",
		"ssl-mode=verify-full":   "must be one of",
		"ssl-ca=":                "has no value",
		"ssl-key=key.pem":        "needs ssl-cert",
		"sslaccept=loose":        "must be strict",
		"sslidentity=client.p12": "ssl-cert and ssl-key",
		"sslpassword=s3cr3t":     "in place of sslpassword",
		"useSSL=true":            "in place of useSSL",
		"connect_timeout=5s":     "number of seconds",
	} {
		a, err := database.ParseAddress("mysql://me@db/app?" + parameters)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := configure(a); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s gave %v, want %s", parameters, err, want)
		}
	}
}

func TestThePositionWaitsWhereOffsetsMayHaveWrapped(t *testing.T) {
	r := reader{stream: &stream{}}
	for _, event := range []struct {
		size uint64
		end  uint32
	}{{1000, 1000}, {4 << 30, 2000}, {100, 2100}} {
		r.stream.received += event.size
		r.advance(&replication.EventHeader{LogPos: event.end})
		if r.at.offset != 1000 {
			t.Errorf("moved to %d", r.at.offset)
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
