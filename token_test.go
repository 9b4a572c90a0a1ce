package tsute_test

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

const tokenSecret = "for tests only, and long enough for HS256"

// browser asks a layout over HTTP, with a token for the viewer of each request.
type browser struct {
	layout
	t       *testing.T
	corpus  *plainscan.Corpus
	handler http.Handler
}

func newBrowser(t *testing.T, l layout, c *plainscan.Corpus) browser {
	t.Helper()
	gate, err := l.store.NewGate(t.Context(), tsute.Access{JWTSecret: tokenSecret, JWTIssuer: "login", JWTAudience: "search", JWTIndexes: []string{"*"}})
	check(t, err)
	l.name += ", with a token"
	return browser{l, t, c, l.store.Handler(tsute.WithGate(gate))}
}

func (b browser) post(route, viewer string, claims map[string]any, request any) ([]byte, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: []byte(tokenSecret)}, nil)
	check(b.t, err)
	payload := object{"iss": "login", "aud": "search", "sub": viewer, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(payload, claims)
	signed, err := signer.Sign([]byte(plainscan.JSON(payload)))
	check(b.t, err)
	token, err := signed.CompactSerialize()
	check(b.t, err)

	r := httptest.NewRequest(http.MethodPost, "/v1/indexes/people/"+route, strings.NewReader(plainscan.JSON(request)))
	r.Header.Set("Authorization", "Bearer "+token)
	w := httptest.NewRecorder()
	b.handler.ServeHTTP(w, r)
	if w.Code != http.StatusOK {
		return nil, fmt.Errorf("status %d: %s", w.Code, w.Body)
	}
	return w.Body.Bytes(), nil
}

// checkSearch wants a token to get the first two pages that a key gets, but for their scores.
func (b browser) checkSearch(r search.Request) error {
	if r.Viewer == "" {
		return nil
	}
	r.Explain, r.Weights, r.Offset = false, nil, 0
	confined := r
	confined.Viewer, confined.Claims = "", nil
	for range 2 {
		want := mustSearch(b.t, b.search, r)
		for i := range want.Hits {
			want.Hits[i].Score = 0
		}
		body, err := b.post("search", r.Viewer, r.Claims, confined)
		if err != nil {
			return err
		}
		got, err := b.corpus.DecodeResult(body)
		if err != nil {
			return err
		}
		if err := plainscan.Same(got, want); err != nil {
			return err
		}
		r.Cursor, confined.Cursor = want.Next, got.Next
	}
	return nil
}

// checkPath wants a token to get the hops of the whole path, and only its first person.
func (b browser) checkPath(r search.PathRequest, whole *search.Path) error {
	body, err := b.post("path", r.Viewer, r.Claims, search.PathRequest{To: r.To, Fields: r.Fields})
	if err != nil {
		return err
	}
	if none := `{"hops":null,"people":[]}`; whole.Hops == nil && string(bytes.TrimSpace(body)) != none {
		return fmt.Errorf("the answer is %s, want %s", body, none)
	}
	got, err := b.corpus.DecodePath(body)
	if err != nil {
		return err
	}
	return plainscan.SamePath(got, &search.Path{Hops: whole.Hops, People: whole.People[:min(1, len(whole.People))]})
}
