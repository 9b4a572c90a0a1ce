package database

import "testing"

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
		if got := Redact(c.location); err != nil || a.Password != c.password || got != c.redacted {
			t.Errorf("%s: password %q, shown as %s, %v", c.location, a.Password, got, err)
		}
	}
}
