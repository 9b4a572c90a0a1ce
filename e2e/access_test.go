//go:build e2e

package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const jwtSecret = "a secret that is long enough for HS256"

// signJWT does without the server's library, so as to check it.
func signJWT(viewer string, life time.Duration) string {
	encode := base64.RawURLEncoding.EncodeToString
	text := encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." +
		encode(fmt.Appendf(nil, `{"iss":"login","aud":"search","sub":%q,"exp":%d}`, viewer, time.Now().Add(life).Unix()))
	mac := hmac.New(sha256.New, []byte(jwtSecret))
	mac.Write([]byte(text))
	return text + "." + encode(mac.Sum(nil))
}

func TestCredentials(t *testing.T) {
	t.Setenv("TSUTE_JWT_SECRET", jwtSecret)
	t.Setenv("TSUTE_JWT_ISSUER", "login")
	s := store(t.TempDir())
	s.build(t, 500)
	server := start(t, s.args("serve", "--listen", "127.0.0.1:0", "--jwt-audience", "search", "--jwt-indexes", "people")...)
	anyone := server.client()
	becomes := func(c client, status int) {
		t.Helper()
		eventually(t, fmt.Sprint("the status is ", status), func() bool { return c.try().status == status })
	}
	if closed, health := anyone.try().status, anyone.get("/healthz").status; closed != http.StatusUnauthorized || health != http.StatusOK {
		t.Errorf("without credentials, a search gets %d and /healthz %d", closed, health)
	}

	// What is granted works at once, though the server has only just read the keys.
	key := strings.TrimSpace(run(t, s.args("keys", "create")...))
	want := anyone.with(key).search("q", "smith OR a", "viewer", "7", "limit", "20")

	token := signJWT("7", time.Hour)
	first := anyone.with(token).search("q", "smith OR a")
	renewed := anyone.with(signJWT("7", 2*time.Hour)).search("q", "smith OR a", "cursor", first.Next)
	for i := range want.Hits {
		want.Hits[i].Score = 0
	}
	if diff := cmp.Diff(want.Hits, append(first.Hits, renewed.Hits...)); diff != "" {
		t.Errorf("a JWT should get its viewer's hits without scores: %s", diff)
	}
	if a := anyone.with(signJWT("8", time.Hour)).try("q", "smith OR a", "cursor", first.Next); a.Error.Code != "bad_cursor" {
		t.Errorf("another viewer's cursor got %+v", a)
	}

	next := strings.TrimSpace(run(t, s.args("keys", "rotate", key)...))
	anyone.with(next).search()
	anyone.with(key).search()
	run(t, s.args("keys", "revoke", key)...)
	becomes(anyone.with(key), http.StatusUnauthorized)

	run(t, "public", "enable", "--store", string(s))
	anyone.search()
	run(t, "public", "disable", "--store", string(s))
	becomes(anyone, http.StatusUnauthorized)

	log := server.signal(syscall.SIGTERM).wantExit(0).stderr.String()
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) || strings.Contains(line, "smith") || strings.Contains(line, key) || strings.Contains(line, token) {
			t.Fatalf("the log has %s", line)
		}
	}
	if got := strings.Count(log, `"caller":"token"`); got != 3 {
		t.Errorf("%d lines for the 3 requests with a JWT", got)
	}
}
