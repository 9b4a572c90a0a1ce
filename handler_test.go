package tsute_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/storage/folder"
)

func TestWhomAHandlerLetsIn(t *testing.T) {
	dir, remove := buildExample()
	defer remove()
	s, err := tsute.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	want := func(name string, status int, key string, options ...tsute.HandlerOption) {
		t.Helper()
		server := httptest.NewServer(s.Handler(options...))
		defer server.Close()
		request := httptest.NewRequest(http.MethodGet, server.URL+"/v1/indexes/people/search?viewer=1", nil)
		request.RequestURI = ""
		if key != "" {
			request.Header.Set("Authorization", "Bearer "+key)
		}
		response, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if response.StatusCode != status {
			t.Errorf("%s: got %d, want %d", name, response.StatusCode, status)
		}
	}

	gate, err := s.NewGate(t.Context(), tsute.Access{
		JWTIssuer: "login", JWTAudience: "search", JWTSecret: "a secret that is long enough for HS256", JWTIndexes: []string{"*"},
	})
	if err != nil {
		t.Fatal(err)
	}
	want("no option", 401, "")
	want("loopback", 200, "", tsute.WithLoopbackTrust())
	want("loopback beside JWTs", 401, "", tsute.WithLoopbackTrust(), tsute.WithGate(gate))

	folder, err := folder.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	key, err := access.CreateKey(t.Context(), folder, "", access.Grant{Indexes: []string{"people"}, Scopes: []access.Scope{access.Read}})
	if err != nil {
		t.Fatal(err)
	}
	want("a key", 200, key)
	want("loopback beside a key", 401, "", tsute.WithLoopbackTrust())
	want("everyone", 200, "", tsute.WithEveryoneTrusted())
}

func TestTrustingEveryoneOpensNoOrigin(t *testing.T) {
	s, done := openExample()
	defer done()
	const origin = "https://app.example"
	gate, err := s.NewGate(t.Context(), tsute.Access{Origins: []string{origin}})
	if err != nil {
		t.Fatal(err)
	}
	for want, options := range map[string][]tsute.HandlerOption{
		origin: {tsute.WithEveryoneTrusted(), tsute.WithGate(gate)},
		"":     {tsute.WithGate(gate), tsute.WithEveryoneTrusted()},
	} {
		request, response := httptest.NewRequest(http.MethodGet, "/v1/indexes/people/search", nil), httptest.NewRecorder()
		request.Header.Set("Origin", origin)
		s.Handler(options...).ServeHTTP(response, request)
		if got := response.Header().Get("Access-Control-Allow-Origin"); got != want {
			t.Errorf("allowed the origin %q, want %q", got, want)
		}
	}
}
