package postgres

import (
	"crypto/tls"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

func configureURL(t *testing.T, parameters string) (config, error) {
	t.Helper()
	a, err := database.ParseAddress("postgres://app@db.invalid/app?" + parameters)
	if err != nil {
		t.Fatal(err)
	}
	return configure(a)
}

func TestOnlySettingsReachTheServer(t *testing.T) {
	c, err := configureURL(t, "schema=crm&slot=mine&work_mem=8MB&dbname=app&hostaddr=127.0.0.1&keepalives=0&keepalives_idle=1&keepalives_interval=1"+
		"&keepalives_count=1&gssencmode=prefer&requiressl=0&sslcrl=&ssl_min_protocol_version=TLSv1.3&ssl_max_protocol_version=TLSv1.3"+
		"&fallback_application_name=other&sslsni=1&krbsrvname=postgres&require_auth=scram-sha-256&"+strings.Join(ignoredParameters, "=1&")+"=1")
	if err != nil {
		t.Fatal(err)
	}
	if got := slices.Sorted(maps.Keys(c.RuntimeParams)); !slices.Equal(got, []string{"application_name", "client_encoding", "work_mem"}) {
		t.Errorf("the server would be sent %q", got)
	}
	if c.schema != "crm" || c.slot != "mine" || c.TLSConfig.MinVersion != tls.VersionTLS13 {
		t.Errorf("got the schema %q, the slot %q and TLS from %x", c.schema, c.slot, c.TLSConfig.MinVersion)
	}
}

func TestNoDemandForSecurityIsDropped(t *testing.T) {
	for _, parameter := range []string{
		"gssencmode=require", "sslcrl=revoked.pem", "sslcrldir=revoked", "requirepeer=postgres", "sslidentity=me.p12",
		"oauth_client_secret=s3cr3t", "scram_client_key=s3cr3t", "sslaccept=lax", "ssl_min_protocol_version=TLSv9",
	} {
		name, _, _ := strings.Cut(parameter, "=")
		if _, err := configureURL(t, parameter); !strings.Contains(fmt.Sprint(err), name) || strings.Contains(fmt.Sprint(err), "s3cr3t") {
			t.Errorf("%s gave %v", parameter, err)
		}
	}
	for parameters, wantsName := range map[string]bool{
		"requiressl=1": false, "sslmode=no-verify": false, "sslaccept=strict": true, "sslmode=require&sslaccept=strict": true,
		"sslmode=verify-ca": true, "sslrootcert=system": true, "sslmode=verify-full&sslaccept=accept_invalid_certs&requiressl=1": true,
	} {
		c, err := configureURL(t, parameters)
		if err != nil {
			t.Fatal(err)
		}
		for _, attempt := range c.attempts() {
			if attempt.TLSConfig == nil || wantsName && attempt.TLSConfig.InsecureSkipVerify {
				t.Errorf("%s allows a connection with no TLS, or with no check of the name", parameters)
			}
		}
	}
	t.Setenv("PGGSSENCMODE", "require")
	if _, err := configureURL(t, ""); err == nil {
		t.Error("PGGSSENCMODE was ignored")
	}
}
