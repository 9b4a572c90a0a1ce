package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/server/metrics"
)

func get(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Error(err)
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestMetricsAndSlowLog(t *testing.T) {
	base, stop := serveInBackground(t, exampleStore(t), "--quiet", "--slow-search", "1us")
	for _, path := range []string{"/v1/indexes/people/search?q=secret", "/v1/indexes/made-up/search", "/made-up", "/healthz"} {
		get(t, base+path)
	}
	scrape := get(t, base+"/metrics")
	const route = `route="/v1/indexes/{index}/search"`
	wantText(t, scrape, `tsute_requests_total{`+route+`,status="200"} 1`, `tsute_requests_total{`+route+`,status="404"} 1`,
		`tsute_request_duration_seconds_count{`+route+`} 2`, "tsute_searches_slow_total 2", "tsute_store_up 1", "go_goroutines",
		`tsute_index_generation{index="people"} 1`, `tsute_index_segments{index="people"} 1`, `tsute_index_age_seconds{index="people"} `)
	if strings.Contains(scrape, "made-up") {
		t.Errorf("a caller chose a label:\n%s", scrape)
	}
	log := stop()
	wantText(t, log, `"slow":true,"phases_ms":{"prepare":`, `"shards":[{"shard":0,"segments":1,"ms":`)
	if strings.Contains(log, "healthz") || strings.Contains(log, "secret") {
		t.Errorf("the log says too much: %s", log)
	}
}

func TestAFloodOfRefusalsIsNoFloodInTheLog(t *testing.T) {
	var log strings.Builder
	observe, r := (&serveFlags{quiet: true}).observer(slog.New(slog.NewJSONHandler(&log, nil)), metrics.New(nil)), httptest.NewRequest(http.MethodGet, "/", nil)
	for range 1000 {
		observe(r, tsute.Record{Status: http.StatusTooManyRequests, Code: tsute.Overloaded})
	}
	if lines := strings.Count(log.String(), `"code":"overloaded"`); lines == 0 || lines > 100 {
		t.Errorf("%d lines", lines)
	}
}

func TestShutdownFinishesWhatIsUnderWay(t *testing.T) {
	listener, _, err := listen(t.Context(), "127.0.0.1:0", checkDemoHost)
	if err != nil {
		t.Fatal(err)
	}
	ctx, signal := context.WithCancel(t.Context())
	defer signal()
	served := make(chan error, 1)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for signal(); ; { // until new callers are turned away
			conn, err := net.Dial("tcp", listener.Addr().String())
			if err != nil {
				break
			}
			_ = conn.Close()
		}
		fmt.Fprint(w, r.Context().Err(), len(served))
	})
	go func() { served <- (&app{out: newScreen(io.Discard)}).serve(ctx, handler, listener, nil) }()
	if got := get(t, "http://"+listener.Addr().String()); got != "<nil> 0" {
		t.Errorf("the request was cut short, or the server did not wait: %q", got)
	}
	if err := <-served; err != nil {
		t.Error(err)
	}
}
