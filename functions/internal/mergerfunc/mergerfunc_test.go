package mergerfunc

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
	"github.com/tsute-search/tsute/wasm"
)

const find = "/v1/indexes/people/search"

func TestRequests(t *testing.T) {
	f := newFixture(t, "")
	f.expect(f.send(f.key, "GET", find+"?q=%E5%B1%B1%E7%94%B0+%E8%8A%B1", ""), 200, "山田 花子")
	f.expect(f.send(f.key, "POST", find, `{"q": "花子"}`), 200, `"total":1`)
	f.expect(f.send(f.key, "GET", "/v1/indexes/p%65ople", ""), 200, `"documents":2`)
	f.expect(f.send(f.key, "GET", find+"?q=a&q=b", ""), 400, "bad_request")
	f.expect(f.send(f.key, "GET", "/v1/indexes/people/s%2565arch", ""), 404, "not_found")
	f.expect(f.send(f.key, "GET", "/100%25", ""), 404, "not_found")
	f.expect(f.send("", "GET", find, ""), 401, "credentials")
	f.expect(f.send("", "POST", "/warm", `{"warm": {"index": ""}}`), 401, "credentials")
	if r := f.send(f.key, "HEAD", find, ""); r.StatusCode != http.StatusOK || len(r.Body) > 0 || r.Headers["Content-Type"] != "application/json" {
		t.Errorf("HEAD gave %+v", r)
	}
}

func TestNamesAreForgivenAcrossSearchers(t *testing.T) {
	const fields = "{name: {type: name, from: [given, family]}, team: {type: keyword, searchable: true}}\nsynonyms: [[skipper, michael]]"
	f := newFixtureOf(t, fields, "id,given,family,team\n1,Michael,Lee,red\n2,Michael,Kim,blue\n3,Micheal,Roux,red\n4,Ann,Michael,red\n5,Bo,Ong,michael\n6,Cy,,red\n", "")
	r := search.Request{Query: "micheal", Facets: []string{"team"}, Limit: new(1), Highlight: true, Explain: true}
	var found []string
	for more := true; more; more = r.Cursor != "" {
		page := f.search(r)
		if facets := fmt.Sprint(page.Facets["team"]); page.Total != 4 || facets != "[{red 3} {blue 1}]" {
			t.Fatalf("%d matches, with the facets %s", page.Total, facets)
		}
		hit := page.Hits[0]
		found = append(found, fmt.Sprint(hit.ID, " ", hit.Highlights["name"], " ", hit.Explain.Names))
		r.Cursor = page.Next
	}
	slices.Sort(found[1:])
	want := []string{
		"3 [{Micheal true} { Roux false}] [{micheal name as typed 0 true}]",
		"1 [{Michael true} { Lee false}] [{micheal name as typed 1 true}]",
		"2 [{Michael true} { Kim false}] [{micheal name as typed 1 true}]",
		"4 [{Ann  false} {Michael true}] [{micheal name as typed 1 true}]",
	}
	if !slices.Equal(found, want) {
		t.Errorf("got %q", found)
	}
	for query, total := range map[string]string{
		"q=micheal&match=strict": "1", "q=michael&search_in=team": "1", "q=skipper": "3", "q=leemichael+red": "1",
	} {
		f.expect(f.send(f.key, "GET", find+"?"+query, ""), http.StatusOK, `"total":`+total+",")
	}
	next := f.search(search.Request{Query: "michael", Limit: new(1)}).Next
	for _, other := range []string{"match=strict", "search_in=name"} {
		f.expect(f.send(f.key, "GET", find+"?q=michael&"+other+"&cursor="+next, ""), http.StatusBadRequest, "bad_cursor")
	}
}

// The ints differ by less than a float64 can tell.
func TestLargeIntsStayExactAcrossSearchers(t *testing.T) {
	f := newFixtureOf(t, "{name: {type: text}, n: {type: int}, x: {type: float}, seen: {type: time}}", `id,name,n,x,seen
1,a,9007199254740992,0.1,2026-01-02T03:04:05.000000006Z
2,a,9007199254740993,-2.5,2020-01-01
3,a,9007199254740993,,
4,b,9223372036854775807,,
5,b,-9223372036854775807,,
6,c,,,
`, "")
	for query, want := range map[string]string{
		"q=a&stats=n":                    `"stats":{"n":{"min":9007199254740992,"max":9007199254740993}}`,
		"q=b&stats=n,x":                  `"stats":{"n":{"min":-9223372036854775807,"max":9223372036854775807}}`,
		"q=c&stats=n":                    `"stats":{}`,
		"stats=seen,x":                   `"stats":{"seen":{"min":"2020-01-01T00:00:00Z","max":"2026-01-02T03:04:05.000000006Z"},"x":{"min":-2.5,"max":0.1}}`,
		"q=a&facets=n":                   `"n":[{"value":9007199254740993,"count":2},{"value":9007199254740992,"count":1}]`,
		"facets=n&facet_query=0992":      `"n":[{"value":9007199254740992,"count":1}]`,
		"filter=n%3D9007199254740992":    `"total":1,`,
		"filter=n%3E9007199254740992":    `"total":3,`,
		"filter=n%3C9223372036854775807": `"total":4,`,
	} {
		f.expect(f.send(f.key, "GET", find+"?limit=0&"+query, ""), http.StatusOK, want)
	}
	const searches = `{"searches":[{"q":"c","limit":0},{"filter":"id = 2","stats":["n"],"limit":0}]}`
	f.expect(f.send(f.key, "POST", "/v1/indexes/people/multi-search", searches), http.StatusOK, `"stats":{"n":{"min":9007199254740993,"max":9007199254740993}}`)
	if len(f.invoked) == 0 {
		t.Error("no searcher was called")
	}
}

func TestPageAndGraphRoutes(t *testing.T) {
	f := newFixture(t, "")
	f.expect(f.send("", "GET", "/?q=a", ""), 200, "<!doctype html>")
	f.expect(f.send("", "GET", "/scorer.wasm", ""), 200, string(wasm.Module))
	f.expect(f.send(f.key, "GET", "/v1/indexes/people/scorer.wasm", ""), 200, string(wasm.Module))
	f.expect(f.send(f.key, "POST", "/v1/indexes/people/friends", `{"nodes": [0]}`), 404, "without friendships")
	if h := f.send("", "GET", "/web/client.js", "").Headers; !strings.HasPrefix(h["Content-Type"], "text/javascript") || h["Content-Security-Policy"] == "" ||
		h["Access-Control-Allow-Origin"] != "*" {
		t.Errorf("a module has the headers %v", h)
	}
}

func TestAlias(t *testing.T) {
	f := newFixture(t, "")
	must(catalog.SetAlias(t.Context(), f.base.Store, "live", shardfmt.Shares{{Index: "people", Percent: 100}}, nil))
	key := must(access.CreateKey(t.Context(), f.base.Store, "", access.Grant{Indexes: []string{"live"}, Scopes: []access.Scope{access.Read}}))
	f.expect(f.send(key, "GET", "/v1/indexes/live/search?q=ann", ""), 200, `"total":1,"index":"people"`)
	f.logged(`"index":"live"`, `"generation":"people:1"`)
	f.expect(f.send(key, "GET", "/v1/indexes", ""), 200, `"name":"live","alias_of":"people"`)
	for _, name := range []string{"live", ""} {
		if out := must(f.function.Invoke(t.Context(), []byte(`{"warm": {"index": "`+name+`"}}`))); string(out) != `{"warmed":["people"]}` {
			t.Errorf("warming %q gave %s", name, out)
		}
	}
}

func TestLogHoldsQueriesOnlyOnRequest(t *testing.T) {
	f := newFixture(t, "")
	for _, query := range []string{"?q=hanako&viewer=hanako", "?filter=hanako+%3D+1", "?hanako=1"} {
		f.send(f.key, "GET", find+query, "")
		if line := f.log.String(); strings.Contains(line, "hanako") || strings.Contains(line, f.key) {
			t.Error(line)
		}
		f.logged(`"index":"people"`, `"api_request_id":"gateway-1"`, `"Failures":0`)
	}
	t.Setenv(lambdaenv.LogQueries, "true")
	f.function = must(New(t.Context(), f.base, f, f))
	f.send(f.key, "GET", find+"?q=hanako", "")
	f.logged(`"q":"hanako"`)
}

// The clock stands still, so that no request is slow unless it is made to be.
func TestWhichRequestsAreLoggedByDefault(t *testing.T) { synctest.Test(t, testDefaultLog) }

func testDefaultLog(t *testing.T) {
	f := newFixture(t, "")
	f.base.Log.All = false
	otherKey := must(access.CreateKey(t.Context(), f.base.Store, "", access.Grant{Indexes: []string{"people"}, Scopes: []access.Scope{access.Read}}))
	expectLines := func(what, key, query string, want int) {
		t.Helper()
		lines := 0
		for range 3 {
			f.send(key, "GET", find+query, "")
			lines += strings.Count(f.log.String(), "\n")
		}
		if lines != want {
			t.Errorf("%s: %d lines for three requests, want %d", what, lines, want)
		}
	}
	expectLines("a cold start and a sample", f.key, "?q=ann", 2)
	expectLines("more of the same", f.key, "?q=a", 0)
	expectLines("another key", otherKey, "?q=ann", 1)
	expectLines("a caller's mistake", f.key, "?limit=x", 1)
	f.down = true
	expectLines("failures", f.key, "?q=ann", 3)
	f.down = false
	f.delay = time.Second
	expectLines("slow searches", f.key, "?q=ann", 3)
	f.delay = 0
	t.Setenv(lambdaenv.LogQueries, "true")
	f.function = must(New(t.Context(), f.base, f, f))
	expectLines("queries that are asked for", f.key, "?q=ann", 3)
}

func TestASlowSearchIsExplainedAndIsNoFailure(t *testing.T) {
	t.Setenv(lambdaenv.SlowSearchMS, "1")
	f := newFixture(t, "")
	f.delay = time.Millisecond
	f.send(f.key, "GET", find+"?viewer=1&limit=1000", "")
	f.logged(`"slow":true,"phases_ms":{"prepare":`, `{"shard":0,"segments":1,"ms":`, `"Failures":0`)
}

func TestSearchersThatStayDown(t *testing.T) {
	f := newFixture(t, "")
	f.down = true
	f.expect(f.send(f.key, "GET", find, ""), 503, "unavailable")
	f.logged(`"level":"ERROR"`, `"Failures":1`, "the function failed")
	f.expect(f.send(f.key, "GET", find+"?allow_partial=true", ""), 200, `"missing":["shard `)
	f.logged(`"level":"WARN"`, `"Failures":1`)
}

// The clock stands still, so that a busy machine misses no deadline.
func TestFullPageFitsAResponse(t *testing.T) { synctest.Test(t, testFullPage) }

func testFullPage(t *testing.T) {
	var rows strings.Builder
	fmt.Fprintf(&rows, "long,zed %s\n", strings.Repeat("\x01", 900_000))
	for i := range 50 {
		fmt.Fprintf(&rows, "s%d,slashes %s\n", i, strings.Repeat(`\`, 50_000))
	}
	f := newFixture(t, rows.String())
	r := f.send(f.key, "GET", find+"?q=slashes&limit=50", "")
	if f.expect(r, 200, `"next"`); len(r.Body) < 4_000_000 {
		t.Errorf("the page has only %d bytes", len(r.Body))
	}
	for _, f.encodings = range []string{"", "br", "gzip;q=0"} {
		f.expect(f.send(f.key, "GET", find+"?q=zed", ""), 400, "over Lambda's limit")
	}
	f.encodings = "br, GZIP;q=0.5"
	f.expect(f.send(f.key, "GET", find+"?q=zed", ""), 200, `"zed `+strings.Repeat(`\u0001`, 900_000)+`"`)
}

func TestWarmReachesHomesAndReplicas(t *testing.T) {
	f := newFixture(t, "3,Bo\n4,Cy\n5,Di\n")
	out := must(f.function.Invoke(t.Context(), []byte(`{"warm": {"index": ""}}`)))
	if slices.Sort(f.invoked); string(out) != `{"warmed":["people"]}` || fmt.Sprint(f.invoked) != "[s-0 s-0 s-1 s-1]" {
		t.Errorf("got %s from %v", out, f.invoked)
	}
	for event, says := range map[string]string{
		`{"warm": {"index": "pets"}}`: `no index "pets"`,
		`{"httpMethod": "GET"}`:       "payload format 2.0",
	} {
		if _, err := f.function.Invoke(t.Context(), []byte(event)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v", event, err)
		}
	}
}

func TestSecretComesFromParameterStore(t *testing.T) {
	f := newFixture(t, "")
	t.Setenv(access.EnvJWTIssuer, "site")
	t.Setenv(access.EnvJWTIndexes, "*")
	t.Setenv(access.EnvJWTAudience, "tsute")
	t.Setenv(lambdaenv.JWTSecretParameter, "/jwt")
	f.function = must(New(t.Context(), f.base, f, f))

	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"iss":"site","aud":"tsute","sub":"1","exp":%d}`, time.Now().Unix()+600)
	signed := encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode(claims)
	for secret, status := range map[string]int{jwtSecret: 200, "another": 401} {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(signed))
		f.expect(f.send(signed+"."+encode(mac.Sum(nil)), "GET", find, ""), status, "{")
	}
}

func TestWrongSettingIsNamed(t *testing.T) {
	f := newFixture(t, "")
	for name, value := range map[string]string{
		lambdaenv.SearcherPrefix: "", lambdaenv.Slots: "",
		lambdaenv.LogQueries: "maybe", lambdaenv.SlowSearchMS: "1s", lambdaenv.JWTSecretParameter: "/absent",
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			if _, err := New(t.Context(), f.base, f, f); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("got %v", err)
			}
		})
	}
}
