package main

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/server/api"
	"github.com/tsute-search/tsute/internal/storage"
)

func TestAccessMisuse(t *testing.T) {
	t.Chdir(t.TempDir())
	const serve = "serve --store s --listen 127.0.0.1:0 "
	const jwks = "--jwt-issuer i --jwt-audience a --jwt-jwks-url http://127.0.0.1:1 "
	for line, message := range map[string]string{
		"keys":                                           "create, list, rotate, revoke",
		"keys make":                                      "create, list, rotate, revoke",
		"keys create --store s --scope admin":            `"admin" is not a scope`,
		"keys create --store s --index a/b":              "not an index name",
		"serve --store s --listen 127.0.0.1:99999":       "a host and a port",
		"keys revoke --store s":                          "one key",
		"keys rotate --store s --overlap -1h x":          "must be a duration",
		serve + "--jwt-issuer i --jwt-audience a":        access.EnvJWTSecret,
		serve + "--cors-origins app.example":             "not an origin",
		serve + "--trust-loopback --cors-origins *":      "every site",
		serve + "--trust-loopback --require-credentials": "cannot go together",
		serve + jwks + "--jwt-viewer-claim sub":          "--jwt-indexes",
		serve + jwks + "--jwt-indexes people":            "--jwt-viewer-claim",
	} {
		_, stderr := execute(t, exitMisuse, strings.Fields(line)...)
		wantText(t, stderr, message)
	}
}

func TestLifeOfAKey(t *testing.T) {
	store := exampleStore(t)
	keys := func(code int, args ...string) (stdout, stderr string) {
		t.Helper()
		return execute(t, code, append([]string{"keys", "--store", store}, args...)...)
	}
	first, stderr := keys(0, "create", "--name", "web\x1b[2J", "--scope", "read,write")
	wantText(t, stderr, "may read and write people")
	id := access.IDOf(first)
	second, _ := keys(0, "rotate", id, "--overlap", "0")
	for _, stdout := range []string{first, second} {
		if !regexp.MustCompile(`^tsute_\w+\n$`).MatchString(stdout) {
			t.Errorf("stdout is %q, want a secret alone", stdout)
		}
	}
	list, _ := keys(0, "list")
	if !regexp.MustCompile(id+`  read,write .* expired +people +web.\[2J\n`+access.IDOf(second)+`  read,write .* never +people`).MatchString(list) || strings.Contains(list, "\x1b") {
		t.Errorf("the list is %q", list)
	}
	_, stderr = keys(exitFailure, "rotate", id)
	wantText(t, stderr, "has expired")

	secret := strings.TrimSpace(second)
	keys(0, "revoke", secret)
	if _, stderr = keys(exitFailure, "revoke", secret); !strings.Contains(stderr, "no key") || strings.Contains(stderr, secret) {
		t.Errorf("revoking again says %q", stderr)
	}
	_, stderr = keys(0, "create", "--index", "peple")
	wantText(t, stderr, `no index "peple" yet`)
}

func TestWhereCredentialsAreNeeded(t *testing.T) {
	for host, loopback := range map[string]bool{"127.0.0.1": true, "::1": true, "localhost": true, "": false, "0.0.0.0": false, "::": false, "search.example": false} {
		byDefault := new(serveFlags).trust(host) != api.TrustNever
		byFlag := (&serveFlags{trustLoopback: true, slow: time.Second}).check(host) == nil
		inDemo := checkDemoHost(host) == nil
		if byDefault != loopback || byFlag != loopback || inDemo != loopback {
			t.Errorf("%q is not treated as loopback: %v", host, loopback)
		}
	}
}

func TestServeWarnsUntilThereIsAWayIn(t *testing.T) {
	store := exampleStore(t)
	objects, err := storage.Open(t.Context(), store)
	must(err)
	want := func(d serveFlags, host string, tls, locked bool) {
		t.Helper()
		got := strings.Join(d.warnings(t.Context(), objects, host), "\n")
		if strings.Contains(got, "TLS") != tls || strings.Contains(got, "tsute keys create") != locked {
			t.Errorf("%+v on %q warns %q", d, host, got)
		}
	}
	want(serveFlags{}, "127.0.0.1", false, false)
	want(serveFlags{requireCredentials: true}, "127.0.0.1", false, true)
	want(serveFlags{}, "", true, true)
	want(serveFlags{Config: access.Config{JWTSecret: "set"}}, "", true, false)
	execute(t, 0, "public", "enable", "--store", store)
	want(serveFlags{}, "", true, false)
	execute(t, 0, "public", "disable", "--store", store)
	want(serveFlags{}, "", true, true)
	want(serveFlags{}, "127.0.0.1", false, true)
	want(serveFlags{trustLoopback: true}, "127.0.0.1", false, false)
	execute(t, 0, "keys", "create", "--store", store)
	want(serveFlags{}, "", true, false)
}
