package database

import (
	"strings"
	"testing"
)

func TestPasswordsAreSetApart(t *testing.T) {
	t.Setenv("PGPASSWORD", "pg")
	t.Setenv("MYSQL_PWD", "my")
	t.Setenv("MONGODB_PASSWORD", "mongo")
	for _, c := range []struct{ location, password, redacted string }{
		{"postgres://me@db/app", "pg", "postgres://me@db/app"},
		{"PostgreSQL://me:a%2Fb+@db:5433/app", "a/b+", "postgresql://me@db:5433/app"},
		{"postgres://me:a@b:c@[::1]:5432/app", "a@b:c", "postgres://me@[::1]:5432/app"},
		{"postgres:///app?host=/run&password=x&sslpassword=y", "x", "postgres:///app?host=/run"},
		{"mariadb://me@db", "my", "mariadb://me@db/"},
		{"mongodb://me@a:1,b:2/app?tlsCertificateKeyFilePassword=x&replicaSet=rs", "mongo", "mongodb://me@a:1,b:2/app?replicaSet=rs"},
	} {
		a, err := ParseAddress(c.location)
		if got := Redact(c.location); err != nil || a.password != c.password || got != c.redacted {
			t.Errorf("%s: password %q, shown as %s, %v", c.location, a.password, got, err)
		}
	}
}

func TestMalformedURLsAreNotQuoted(t *testing.T) {
	for _, location := range []string{
		"postgres://me:hunter2/x@db/app", "mysql://me:hunter2?@db/app", "mongodb://me:hunter2#@db/app",
		"postgres://me:hunter2%@db/app", "postgres://me:hunter2", "mysql://db/app?hunter2",
		"mysql://me:hunter2@tcp(db:3306)/app", "postgres://me:hunter2@127.0.0.1:1/app?sslmode=bogus",
	} {
		_, err := Open(t.Context(), location, Options{})
		if err == nil || strings.Contains(err.Error()+Redact(location), "hunter2") {
			t.Errorf("%s: got %v, shown as %s", location, err, Redact(location))
		}
	}
}

func TestMySQLAddresses(t *testing.T) {
	for location, want := range map[string]string{
		"mysql://m%40e@db/a%2Fb":                  "m@e tcp db:3306 a/b preferred",
		"mysql://me@[::1]:3307/app?tls=true":      "me tcp [::1]:3307 app true",
		"mysql://me@/app?socket=/run/mysqld.sock": "me unix /run/mysqld.sock app preferred",
	} {
		a, err := ParseAddress(location)
		if err != nil {
			t.Fatal(err)
		}
		c, err := a.MySQL()
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join([]string{c.User, c.Net, c.Addr, c.DBName, c.TLSConfig}, " "); got != want {
			t.Errorf("%s: got %s, want %s", location, got, want)
		}
	}
}

func TestAnotherClientsTLSParameterIsExplained(t *testing.T) {
	_, err := Open(t.Context(), "mysql://me@127.0.0.1:1/app?ssl-mode=REQUIRED", Options{})
	if err == nil || !strings.Contains(err.Error(), "in place of ssl-mode write tls=true") {
		t.Errorf("got %v", err)
	}
}
