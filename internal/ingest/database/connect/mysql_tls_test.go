//go:build e2e

package connect

import (
	"fmt"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

// wantConnection checks what comes of a snapshot and of the log at a URL. With want empty, both must work.
func (s site) wantConnection(url, want string) {
	s.Helper()
	session, errSnapshot := Snapshot(s.ctx, url, database.Options{})
	if errSnapshot == nil {
		s.must(session.Close())
	}
	u := whole("secure")
	u.url = url
	_, errLog := s.source(u).End(s.ctx)
	for _, err := range []error{errSnapshot, errLog} {
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			s.Errorf("%s gave %v, want %q", database.Redact(url), err, want)
		}
	}
}

func testTLSModes(s site) {
	s.create("secure", "id int")
	if s.isMariaDB() { // MySQL makes itself a certificate
		s.wantConnection(s.urlWith("ssl-mode=REQUIRED"), "does not support TLS")
		s.wantConnection(s.urlWith("ssl-mode=PREFERRED"), "")
	}
	stranger, err := s.server.NewCertificate("stranger.pem")
	s.must(err)
	own, err := s.server.OfferTLS(s.ctx)
	s.must(err)
	s.run("CREATE USER encrypted IDENTIFIED BY 's3cr3t' REQUIRE SSL", "CREATE USER certified IDENTIFIED BY 's3cr3t' REQUIRE X509",
		"GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO encrypted, certified")
	// The certificate names the address, and not localhost.
	named, unnamed := "encrypted:s3cr3t@"+s.server.Address(), "encrypted:s3cr3t@localhost:"+s.server.Port
	certified := "certified:s3cr3t@" + s.server.Address()
	for _, c := range []struct{ who, parameters, want string }{
		{named, "", ""},
		{named, "ssl-mode=DISABLED", "Access denied"},
		{named, "ssl-mode=required", ""},
		{named, "tls=true", "unknown authority"},
		{named, "ssl-mode=VERIFY_IDENTITY", "unknown authority"},
		{named, "ssl-ca=" + own, ""},
		{unnamed, "ssl-ca=" + own, "localhost"},
		{unnamed, "ssl-mode=VERIFY_IDENTITY&ssl-ca=" + own, "localhost"},
		{unnamed, "ssl-mode=VERIFY_CA&ssl-ca=" + own, ""},
		{named, "ssl-mode=VERIFY_CA&ssl-ca=" + stranger, "unknown authority"},
		{named, "sslaccept=strict", "unknown authority"},
		{named, "sslaccept=strict&connection_limit=5&pool_timeout=2&connect_timeout=30&socket_timeout=5&sslcert=" + own, ""},
		{certified, "ssl-ca=" + own, "Access denied"},
		{certified, "ssl-ca=" + own + "&ssl-cert=" + own + "&ssl-key=" + own, ""},
	} {
		s.wantConnection(strings.TrimSuffix("mysql://"+c.who+"/app?"+c.parameters, "?"), c.want)
	}
}
