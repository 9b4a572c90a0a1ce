package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/internal/engine/search"
)

func (*fake) Path(context.Context, string, *search.PathRequest) (*search.Path, error) {
	return &search.Path{People: []search.Person{}}, nil
}

// newChainSite has a chain from 42, who is the token's viewer, through 1, 2 and 3 to 4 and 5.
// There is a short cut to 4 through spy, who is in another tenant.
func newChainSite(t *testing.T) *site {
	s, dir := newRealSite(t), t.TempDir()
	file := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for _, name := range []string{"people", "open"} {
		must(builder.Build(t.Context(), builder.Options{
			Store:  s.folder.String(),
			Schema: file("schema.yaml", "name: "+name+"\nfields: {name: {type: text}, tenant: {type: keyword, hidden: true}}\nvisibility: tenant = $claims.org"),
			Docs:   []string{file("docs.csv", "id,name,tenant\n42,Me,a\n1,Ann,a\n2,Bo,a\n3,Cy,a\n4,Di,a\n5,Ed,a\nspy,Spy,b\n")},
			Edges:  []string{file("edges.csv", "from,to\n42,1\n1,2\n2,3\n3,4\n4,5\n42,spy\nspy,4\n")},
		}))
	}
	return s
}

func TestEachCallerGetsItsShareOfAPath(t *testing.T) {
	s := newChainSite(t)
	server := httptest.NewServer(Handler(s.backend, s.options))
	defer server.Close()
	const (
		none  = `{"hops":null,"people":[]}`
		first = `{"hops":4,"people":[{"id":"1","doc":{"name":"Ann"}}]}`
		asKey = `/people/path?viewer=42&claims={"org":"a"}`
	)
	for _, c := range []struct {
		kind, path, body string
		status           int
		want             string
	}{
		{"key", asKey + "&to=4", "", 200, `{"hops":4,"people":[{"id":"1","doc":{"name":"Ann"}},{"id":"2","doc":{"name":"Bo"}},{"id":"3","doc":{"name":"Cy"}}]}`},
		{"key", "/people/path", `{"viewer":42,"to":2,"claims":{"org":"a"},"fields":[]}`, 200, `{"hops":2,"people":[{"id":"1","doc":{}}]}`},
		{"key", `/people/path?viewer=nobody&to=1&claims={"org":"a"}`, "", 200, none},
		{"key", "/people/path?viewer=42&to=4", "", 403, "org"},
		{"key", `/people/path?to=4&claims={"org":"a"}`, "", 400, "viewer is missing"},
		{"key", asKey, "", 400, "to is missing"},
		{"key", asKey + "&to=4&fields=tenant", "", 400, "unknown field"},
		{"key", asKey + "&to=4&limit=1", "", 400, "unknown parameter"},
		{"key", asKey + "&to=4&unrestricted=true", "", 403, "unrestricted"},
		{"key", asKey + "&to=4&min_generation=x", "", 400, "min_generation"},
		{"all", `/live/path?viewer=42&to=1&claims={"org":"a"}`, "", 200, `{"hops":1,"people":[]}`},
		{"jwt", "/people/path?to=4", "", 200, first},
		{"jwt", "/people/path", `{"to":"4","viewer":"42"}`, 200, first},
		{"jwt", "/people/path?to=42", "", 200, `{"hops":0,"people":[]}`},
		{"jwt", "/people/path?to=5", "", 200, none},
		{"jwt", "/people/path?to=spy", "", 200, none},
		{"jwt", "/people/path?to=nobody", "", 200, none},
		{"jwt", "/people/path?to=" + strings.Repeat("x", 257), "", 200, none},
		{"jwt", "/people/path?to=4&viewer=3", "", 403, "its own viewer"},
		{"jwt", `/people/path?to=spy&claims={"org":"b"}`, "", 403, "brings its own"},
		{"jwt", "/open/path?to=4", "", 403, "a public caller has none"},
		{"none", "/open/path?viewer=42&to=4", "", 403, "a public caller has none"},
		{"none", "/people/path?viewer=42&to=4", "", 401, "credentials"},
	} {
		method := http.MethodGet
		if c.body != "" {
			method = http.MethodPost
		}
		request := must(http.NewRequestWithContext(t.Context(), method, server.URL+"/v1/indexes"+c.path, strings.NewReader(c.body)))
		if c.kind != "none" {
			request.Header.Set("Authorization", s.headers[c.kind])
		}
		response, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body := string(must(io.ReadAll(response.Body)))
		_ = response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(body, c.want) {
			t.Errorf("%s %s with %s: got %d %s", c.path, c.body, c.kind, response.StatusCode, body)
		}
	}
}

func TestASlowPathIsLoggedWithoutItsPeople(t *testing.T) {
	s := newChainSite(t)
	s.options.Slow = 1
	s.send("key", `GET /v1/indexes/people/path?viewer=spy&to=spy&claims={"org":"b"}`)
	line := fmt.Sprint(s.records[0].Attrs(true))
	if !strings.Contains(line, "status=200") || !strings.Contains(line, "route=/v1/indexes/{index}/path") || !strings.Contains(line, "phases_ms") || strings.Contains(line, "spy") {
		t.Errorf("logged %s", line)
	}
}
