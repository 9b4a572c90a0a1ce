package api

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/folder"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// site has three indexes, of which open is public, and credentials of each kind.
type site struct {
	fake
	t       *testing.T
	backend Backend // the site itself, unless it is replaced
	options Options
	folder  *folder.Store
	headers map[string]string // Authorization, by kind
	records []Record
	applied batches
}

var siteIndexes = []string{"open", "people", "staff"}

func (*site) Names(context.Context) ([]string, error) { return slices.Clone(siteIndexes), nil }

func (s *site) Resolve(ctx context.Context, index, viewer string) (catalog.Resolved, error) {
	if !slices.Contains(siteIndexes, index) {
		return s.fake.Resolve(ctx, index, viewer)
	}
	r, err := s.fake.Resolve(ctx, "people", viewer)
	r.Index = index
	return r, err
}

func (s *site) Search(ctx context.Context, index string, r *search.Request) (*search.Result, error) {
	if _, err := s.Resolve(ctx, index, ""); err != nil {
		return nil, err
	}
	return s.fake.Search(ctx, index, r)
}

func newSite(t *testing.T) *site {
	signing := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: signing.Public()}}})
	}))
	t.Cleanup(issuer.Close)
	claims := map[string]any{"iss": "login", "aud": "search", "sub": "42", "org": "a", "exp": time.Now().Add(time.Hour).Unix()}
	token := "Bearer " + must(jwt.Signed(must(jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: signing}, nil))).Claims(claims).Serialize())
	s := &site{t: t, folder: must(folder.Open(t.TempDir()))}
	key := func(scope access.Scope, index string) string {
		return must(access.CreateKey(t.Context(), s.folder, "", access.Grant{Indexes: []string{index}, Scopes: []access.Scope{scope}}))
	}
	s.headers = map[string]string{
		"all": "bearer  " + key(access.Read, "*"), "key": "Bearer " + key(access.Read, "people"), "writer": "Bearer " + key(access.Write, "*"),
		"jwt": token, "unknown": "Bearer tsute_a_b",
	}
	s.backend = s
	s.setPublic(true)
	s.answer = func() (*search.Result, error) {
		return &search.Result{Total: 1, Index: "people", Generation: "3", Missing: []string{}, Hits: []search.Hit{{ID: "7", Score: 2.5, Doc: map[string]any{"name": "<b>"}}}}, nil
	}
	config := access.Config{JWTIssuer: "login", JWTAudience: "search", JWKSURL: issuer.URL, JWTViewerClaim: "sub", JWTIndexes: []string{"people", "split"}}
	s.options = Options{Gate: must(access.New(t.Context(), s.folder, config)), Observe: func(_ *http.Request, r Record) { s.records = append(s.records, r) }}
	s.options.Changes = &s.applied
	s.options.Slow, s.options.Metrics = time.Hour, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "up 1") })
	return s
}

func (s *site) setPublic(public bool) {
	if err := access.SetPublic(s.t.Context(), s.folder, "open", public); err != nil {
		s.t.Fatal(err)
	}
}

// newRequest makes a request such as "GET /path BODY", with headers' names and values in turn.
func newRequest(t *testing.T, line string, headers ...string) *http.Request {
	method, rest, _ := strings.Cut(line, " ")
	path, body, _ := strings.Cut(rest, " ")
	r := httptest.NewRequestWithContext(t.Context(), method, "http://localhost"+path, strings.NewReader(body))
	r.RemoteAddr = "127.0.0.1:1234"
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	return r
}

func (s *site) send(kind, line string, headers ...string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), newRequest(s.t, line, headers...)
	if kind != "none" {
		r.Header.Set("Authorization", s.headers[kind])
	}
	Handler(s.backend, s.options).ServeHTTP(w, r)
	return w
}

func TestOtherIndexesStayUnknown(t *testing.T) {
	s := newSite(t)
	for kind, want := range map[string]string{"all": "[{open} {people} {staff}]", "key": "[{open} {people}]", "jwt": "[{open} {people}]", "writer": "[{open}]", "none": "[{open}]"} {
		var list struct{ Indexes []struct{ Name string } }
		if err := json.Unmarshal(s.send(kind, "GET /v1/indexes").Body.Bytes(), &list); err != nil || fmt.Sprint(list.Indexes) != want {
			t.Errorf("%s sees %v, want %s: %v", kind, list.Indexes, want, err)
		}
		there, absent := s.send(kind, "GET /v1/indexes/staff/search").Body.String(), s.send(kind, "GET /v1/indexes/ghost/search").Body.String()
		if kind != "all" && strings.ReplaceAll(there, "staff", "ghost") != absent {
			t.Errorf("%s can tell %sfrom %s", kind, there, absent)
		}
	}
	s = newSite(t)
	s.setPublic(false)
	wantError(t, s.send("none", "GET /v1/indexes"), 401, search.Unauthorized, "Bearer")
}

func TestWhatEachCallerAsksAndGets(t *testing.T) {
	const head = `{"total":1,"index":"people","generation":"3","took_ms":0,"missing":[],"hits":[{"id":"7",`
	const scored, unscored = head + `"score":2.5,"doc":{"name":"<b>"}}]}` + "\n", head + `"doc":{"name":"<b>"}}]}` + "\n"
	s := newSite(t)
	for _, tt := range []struct {
		kind, index, body string
		asks              search.Request
	}{
		{"key", "people", scored, search.Request{}},
		{"key", "open", unscored, search.Request{Shallow: true}},
		{"none", "open", unscored, search.Request{Shallow: true}},
		{"jwt", "open", unscored, search.Request{Shallow: true}},
		{"jwt", "people", unscored, search.Request{Viewer: "42", Claims: map[string]any{"iss": "login", "aud": "search", "sub": "42", "org": "a"}, Shallow: true}},
	} {
		body := s.send(tt.kind, "GET /v1/indexes/"+tt.index+"/search").Body.String()
		if diff := cmp.Diff([]any{tt.asks, tt.body}, []any{*s.got, body}, cmp.AllowUnexported(search.Request{})); diff != "" {
			t.Errorf("%s on %s: %s", tt.kind, tt.index, diff)
		}
	}
}

func TestOnlyAKeyIsToldTheRanking(t *testing.T) {
	s := newSite(t)
	for _, tt := range []struct{ kind, index, caller string }{
		{"jwt", "people", `{"kind":"token","viewer":"42"}`},
		{"jwt", "open", `{"kind":"public"}`},
		{"key", "open", `{"kind":"public"}`},
		{"none", "open", `{"kind":"public"}`},
	} {
		if body := s.send(tt.kind, "GET /v1/indexes/"+tt.index).Body.String(); !strings.HasSuffix(body, `}],"caller":`+tt.caller+"}\n") {
			t.Errorf("%s on %s: got %s", tt.kind, tt.index, body)
		}
	}
}

func TestRecords(t *testing.T) {
	s := newSite(t)
	s.send("key", "GET "+searchPath+"?q=words&filter=a=1")
	s.send("unknown", "GET /v1/indexes/%20")
	s.answer = func() (*search.Result, error) { return nil, search.Errorf(search.Unavailable, "the bucket is gone") }
	if w := s.send("jwt", "GET "+searchPath); w.Code != 503 || strings.Contains(w.Body.String(), "bucket") {
		t.Errorf("a browser got %d %s", w.Code, w.Body)
	}
	const route = "/v1/indexes/{index}/search"
	id := access.IDOf(strings.Fields(s.headers["key"])[1])
	want := []Record{
		{Method: "GET", Route: route, Index: "people", Status: 200, Caller: "key", KeyID: id, Total: 1, Generation: "3", Query: "words", Filter: "a=1"},
		{Method: "GET", Route: "/v1/indexes/{index}", Status: 401, Code: search.Unauthorized},
		{Method: "GET", Route: route, Index: "people", Status: 503, Code: search.Unavailable, Failure: "the bucket is gone", Caller: "token"},
	}
	if diff := cmp.Diff(want, s.records, cmpopts.IgnoreFields(Record{}, "Duration", "timing")); diff != "" {
		t.Error(diff)
	}
	for _, withQuery := range []bool{false, true} {
		if line := fmt.Sprint(want[0].Attrs(withQuery)); strings.Contains(line, "words") != withQuery || strings.Contains(line, "a=1") != withQuery {
			t.Errorf("with the query %v: %s", withQuery, line)
		}
	}
}

func TestEveryOriginMayLoadTheModules(t *testing.T) {
	s := newSite(t)
	for _, origins := range [][]string{nil, {"https://app.example"}, {"https://other.example"}} {
		s.options.Origins = origins
		for _, path := range []string{
			"/web/client.js", "/web/search-box.js", "/web/instantsearch.js", "/web/scorer.js", "/web/scorer-wasi.js", "/scorer.wasm",
		} {
			w := s.send("none", "GET "+path, "Origin", "https://app.example")
			allowed := strings.Join(w.Header().Values("Access-Control-Allow-Origin"), ",")
			if w.Code != 200 || allowed != "*" || w.Header().Get("Cross-Origin-Resource-Policy") != "cross-origin" {
				t.Errorf("%s with the origins %q: got %d %v", path, origins, w.Code, w.Header())
			}
		}
	}
}

func TestOrigins(t *testing.T) {
	s := newSite(t)
	const allow = "Access-Control-Allow-Origin"
	if got := s.send("key", "GET "+searchPath, "Origin", "https://app.example").Header().Get(allow); got != "" {
		t.Errorf("with no list, %q is allowed", got)
	}
	s.options.Origins = []string{"https://App.example/", "https://*.preview.example"}
	for origin, allowed := range map[string]bool{
		"https://app.example": true, "https://a.preview.example": true,
		"http://app.example": false, "https://app.example.test": false, "https://apreview.example": false, "null": false,
	} {
		preflight := s.send("none", "OPTIONS "+searchPath, "Origin", origin,
			"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "authorization,content-type")
		if got := preflight.Header().Get("Access-Control-Allow-Headers"); preflight.Code != 204 || (got == "authorization,content-type") != allowed {
			t.Errorf("%s: the preflight got %d %v", origin, preflight.Code, preflight.Header())
		}
		responses := []*httptest.ResponseRecorder{preflight, s.send("jwt", "GET /elsewhere", "Origin", origin)}
		for _, kind := range []string{"jwt", "none", "writer"} {
			responses = append(responses, s.send(kind, "POST "+searchPath, "Origin", origin))
		}
		for _, w := range responses {
			if got := w.Header().Get(allow); (got == origin) != allowed || (got == "") == allowed || !strings.Contains(w.Header().Get("Vary"), "Origin") {
				t.Errorf("%s: got %d %v", origin, w.Code, w.Header())
			}
		}
	}
}
