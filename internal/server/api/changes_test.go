package api

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
)

const (
	changesPath = "/v1/indexes/people/changes"
	postChange  = "POST " + changesPath + ` {"op":"delete","id":"7"}` + "\n"
)

// batches remembers what it was given.
type batches []string

func (b *batches) Apply(_ context.Context, index string, changes io.Reader) (*search.Applied, error) {
	text := must(io.ReadAll(changes))
	if bytes.Contains(text, []byte("oops")) {
		return nil, search.Errorf(search.BadChange, "line 1: oops")
	}
	*b = append(*b, string(text))
	return &search.Applied{Index: index, Generation: "4", Changes: bytes.Count(text, []byte("\n"))}, nil
}

func TestChanges(t *testing.T) {
	s := newSite(t)
	const want = `{"index":"people","generation":"4","changes":1,"unchanged":false}` + "\n"
	if w := s.send("writer", postChange); w.Body.String() != want || len(s.applied) != 1 || s.records[0].Generation != "4" {
		t.Errorf("got %s after %q, and logged %+v", w.Body, s.applied, s.records)
	}
	wantError(t, s.send("writer", "POST "+changesPath+" oops"), http.StatusBadRequest, search.BadChange, "line 1")
	wantError(t, s.send("writer", "POST "+changesPath+"?wait=false"), http.StatusBadRequest, search.BadRequest, "wait")
	wantError(t, s.send("writer", "POST "+changesPath+" \x1f\x8b\x08"), http.StatusBadRequest, search.BadRequest, "not compressed")

	full := strings.Repeat("\n", search.MaxRequestBytes)
	for body, status := range map[string]int{full: http.StatusOK, full + "\n": http.StatusRequestEntityTooLarge} {
		unsized := io.MultiReader(strings.NewReader(body))
		if w := call(t, ChangesHandler(Options{Changes: &s.applied}), http.MethodPost, changesPath, unsized); w.Code != status {
			t.Errorf("%d bytes got %d", len(body), w.Code)
		}
	}
	if len(s.applied) != 2 {
		t.Errorf("%d batches were applied", len(s.applied))
	}

	s.options.Changes = nil
	wantError(t, s.send("writer", postChange), http.StatusForbidden, search.Forbidden, "read-only")
}

func TestOtherSitesCannotBorrowLoopbackTrust(t *testing.T) {
	const other = "https://app.example.com"
	s := newSite(t)
	s.options.Loopback = TrustAlways
	s.options.Origins = []string{other}
	for _, c := range []struct {
		kind    string
		headers []string
		allowed bool
	}{
		{"none", nil, true},
		{"none", []string{"Origin", "http://localhost", "Sec-Fetch-Site", "same-origin"}, true},
		{"none", []string{"Origin", other, "Sec-Fetch-Site", "cross-site", "Content-Type", "text/plain"}, false},
		{"none", []string{"Origin", "http://localhost:3000", "Sec-Fetch-Site", "same-site"}, false},
		{"none", []string{"Origin", other}, false}, // an older browser
		{"none", []string{"Origin", "null"}, false},
		{"writer", []string{"Origin", other, "Sec-Fetch-Site", "cross-site"}, true},
	} {
		s.applied = nil
		w := s.send(c.kind, postChange, c.headers...)
		if (len(s.applied) == 1) != c.allowed || (w.Code == http.StatusForbidden) == c.allowed {
			t.Errorf("%s with %q: got %d, and applied %q", c.kind, c.headers, w.Code, s.applied)
		}
	}
}
