package main

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// awaitText asks for a page until it has all the parts.
func awaitText(t *testing.T, url string, parts ...string) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for _, part := range parts {
		for page := get(t, url); !strings.Contains(page, part); page = get(t, url) {
			if time.Now().After(deadline) {
				t.Fatalf("no %q at %s:\n%s", part, url, page)
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
}

func (f followed) flags() []string {
	return []string{"--schema", f.schema, "--changes", f.log, "--dead-letters", f.letters, "--interval", "10ms"}
}

func followMetric(name, value string) string {
	return "\ntsute_follow_" + name + `{index="people"} ` + value + "\n"
}

func TestFollowServesHealthAndGuardedMetrics(t *testing.T) {
	f := newFollowed(t, plainSchema)
	appendLines(t, f.log, putZed("1"), putZed("2"), putZed(""))
	base, _ := listenInBackground(t, "follow", f.store, f.flags()...)
	awaitText(t, base+"/metrics", followMetric("changes_total", "2"), followMetric("dead_letters_total", "1"), followMetric("caught_up", "1"),
		followMetric("lag_seconds", "0"), followMetric("healthy", "1"), `tsute_index_documents{index="people"} 2`)
	if scrape := get(t, base+"/metrics"); strings.Contains(scrape, followMetric("last_commit_timestamp_seconds", "0")) || strings.Contains(scrape, f.log) {
		t.Error(scrape)
	}
	const host = " HTTP/1.1\r\nHost: localhost"
	const proxied = host + "\r\nX-Forwarded-For: 192.0.2.1"
	for head, want := range map[string]int{
		"GET /healthz" + proxied:               http.StatusOK,
		"GET /metrics" + proxied:               http.StatusUnauthorized,
		"GET /v1/indexes/people/search" + host: http.StatusNotFound,
	} {
		if got := statusOf(t, base, head); got != want {
			t.Errorf("%q gets %d", head, got)
		}
	}
	key, _ := execute(t, 0, "keys", "create", "--store", f.store, "--index", "*")
	if got := statusOf(t, base, "GET /metrics"+proxied+"\r\nAuthorization: Bearer "+strings.TrimSpace(key)); got != http.StatusOK {
		t.Errorf("a key gets %d", got)
	}
}

func TestServeRunsAFollower(t *testing.T) {
	for flag, posting := range map[string]bool{"--read-only": false, "--log-queries": true} {
		f := newFollowed(t, plainSchema)
		base, stop := serveInBackground(t, f.store, append(f.flags(), flag)...)
		appendLines(t, f.log, putZed("1"), putZed(""))
		awaitText(t, base+findPeople+"?q=zed", `"total":1,`)
		awaitText(t, base+"/metrics", followMetric("dead_letters_total", "1"), "tsute_requests_total")
		if status := statusOf(t, base, "POST /v1/indexes/people/changes HTTP/1.1\r\nHost: localhost"); (status == http.StatusOK) != posting {
			t.Errorf("with %s, a post gets %d", flag, status)
		}
		log := stop()
		wantText(t, log, `"level":"INFO","msg":"following `, `"level":"WARN","msg":"lines that do not fit`)
		for line := range strings.Lines(log) {
			if !json.Valid([]byte(line)) {
				t.Errorf("the log has %q", line)
			}
		}
	}
}

func TestServeEndsWithItsFollower(t *testing.T) {
	f := newFollowed(t, plainSchema)
	f.add(putZed("1"))
	if err := os.Remove(f.log); err != nil {
		t.Fatal(err)
	}
	_, errs := execute(t, exitFailure, append([]string{"serve", "--store", f.store, "--listen", "127.0.0.1:0"}, f.flags()...)...)
	wantText(t, errs, "no longer reaches back", "--start-over")
}
