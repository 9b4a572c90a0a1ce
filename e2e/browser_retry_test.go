//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// refuseAsGateway answers as API Gateway does by itself: not with tsute's error, and without CORS headers.
func refuseAsGateway(w http.ResponseWriter, status int) {
	http.Error(w, `{"message":"`+http.StatusText(status)+`"}`, status)
}

// throttlingGateway refuses the first requests of one method, and passes on the rest.
type throttlingGateway struct {
	method     string
	refusals   int
	status     int
	retryAfter string
	// readable lets a page of another origin read a refusal.
	readable bool
	// own makes the refusal tsute's own error.
	own bool
}

// listen returns the gateway's URL, and a function that gives the time of each request of its method.
func (g throttlingGateway) listen(t *testing.T, next http.Handler) (url string, arrivals func() []time.Time) {
	var mu sync.Mutex
	var times []time.Time
	arrive := func() int {
		mu.Lock()
		defer mu.Unlock()
		times = append(times, time.Now())
		return len(times)
	}
	url = listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != g.method || arrive() > g.refusals {
			next.ServeHTTP(w, r)
			return
		}
		if g.readable {
			w.Header().Set("Access-Control-Allow-Origin", "*")
			w.Header().Set("Access-Control-Expose-Headers", "Retry-After")
		}
		if g.retryAfter != "" {
			w.Header().Set("Retry-After", g.retryAfter)
		}
		if g.own {
			http.Error(w, `{"error": {"code": "unavailable", "message": "a shard cannot be read"}}`, g.status)
			return
		}
		refuseAsGateway(w, g.status)
	})
	return url, func() []time.Time {
		mu.Lock()
		defer mu.Unlock()
		return times
	}
}

// clientCalls makes one of several calls, and gives its outcome as text.
const clientCalls = `(async (module, baseURL, token, name) => {
	const { Client } = await import(module);
	const client = new Client({ baseURL, token, retries: 2 });
	const calls = {
		search: async () => (await client.search("people", { viewer: "a", filter: "_friend" })).hits[0].id,
		multiSearch: async () => {
			const { results } = await client.multiSearch("people", [{ q: "ann" }, { filter: "name =" }]);
			return [results[0].hits[0].id, results[1].status, results[1].error.code].join(" ");
		},
		announce: async () => JSON.stringify(await client.announce("people", { viewer: "a" })),
		apply: async () => String((await client.apply("people", [{ op: "put", doc: { id: "c", name: "Cy" } }])).changes),
		abort: () => {
			// The signal fires once the refusal has been read, and so during the pause.
			const abort = new AbortController();
			const send = fetch;
			window.fetch = async (...args) => {
				window.fetch = send;
				const response = await send(...args);
				const copy = new Response(await response.text(), response);
				setTimeout(() => abort.abort({ status: "aborted", code: "early" }), 50);
				return copy;
			};
			const late = new Promise((resolve) => setTimeout(resolve, 7000, "still waiting"));
			return Promise.race([client.search("people", {}, { signal: abort.signal }), late]);
		},
	};
	return calls[name]().catch((error) => [error.status, error.code, error.retryAfter].join(" ").trim());
})(%s, %s, %s, %s)`

func TestClientOnAnotherSiteRetriesBehindAGateway(t *testing.T) {
	inEachBrowser(t, testClientOnAnotherSiteRetriesBehindAGateway)
}

func testClientOnAnotherSiteRetriesBehindAGateway(t *testing.T, br *browser) {
	site := listen(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><title>Another site</title>")
	})
	s := store(t.TempDir())
	s.buildFrom(t, "fields: {name: {type: text}}\n", `[{"id": "a", "name": "Ann"}, {"id": "b", "name": "Bo"}]`, "a,b\n")
	key := strings.TrimSpace(run(t, s.args("keys", "create", "--scope", "read,write")...))
	c := start(t, s.args("serve", "--listen", "127.0.0.1:0", "--cors-origins", site)...).client().with(key)
	b := br.open(t, site)
	b.tolerated = "Failed to load resource|blocked by CORS policy|Cross-Origin Request Blocked" // browsers log every refusal

	const post, preflight = http.MethodPost, http.MethodOptions
	for _, test := range []struct {
		name, call string
		gateway    throttlingGateway
		want       string
		requests   int
		leastPause time.Duration
	}{
		{"an unreadable 429", "search", throttlingGateway{method: post, refusals: 2, status: 429}, "b", 3, 100 * time.Millisecond},
		{"a throttled preflight", "multiSearch", throttlingGateway{method: preflight, refusals: 1, status: 429}, "a 400 " + string(search.BadFilter), 2, 0},
		{"a throttled function", "announce", throttlingGateway{method: post, refusals: 1, status: 503, readable: true}, "{}", 2, 0},
		{"too many refusals", "search", throttlingGateway{method: post, refusals: 9, status: 429}, "0 network", 3, 0},
		{"Retry-After", "apply", throttlingGateway{method: post, refusals: 1, status: 429, readable: true, retryAfter: "1"}, "1", 2, time.Second},
		{"a long Retry-After", "search", throttlingGateway{method: post, refusals: 1, status: 429, readable: true, retryAfter: "60"}, "429 http 60", 1, 0},
		{"an abort", "abort", throttlingGateway{method: post, refusals: 1, status: 429, readable: true, retryAfter: "8"}, "aborted early", 1, 0},
		{"tsute's own 503", "search", throttlingGateway{method: post, refusals: 1, status: 503, readable: true, own: true}, "503 unavailable", 1, 0},
		{"changes without an answer", "apply", throttlingGateway{method: post, refusals: 1, status: 429}, "0 network", 1, 0},
		{"changes and a 503", "apply", throttlingGateway{method: post, refusals: 1, status: 503, readable: true}, "503 http", 1, 0},
	} {
		url, arrivals := test.gateway.listen(t, proxy(t, c))
		got := evaluate[string](b, script(clientCalls, c.base+"/web/client.js", url, key, test.call))
		times := arrivals()
		if diff := cmp.Diff([]any{test.want, test.requests}, []any{got, len(times)}); diff != "" {
			t.Errorf("%s: the outcome and the number of requests: %s", test.name, diff)
		}
		for i := 1; i < len(times); i++ {
			if pause := times[i].Sub(times[i-1]); pause < test.leastPause {
				t.Errorf("%s: a retry came after %v", test.name, pause)
			}
		}
	}
}
