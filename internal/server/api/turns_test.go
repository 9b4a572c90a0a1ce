package api

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tsute-search/tsute/internal/base/admission"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// queued notes whose turn each search would take.
type queued struct {
	Backend
	credential string
}

func (q *queued) Search(ctx context.Context, index string, r *search.Request) (*search.Result, error) {
	q.credential = admission.Credential(ctx)
	return q.Backend.Search(ctx, index, r)
}

func TestEachCallerQueuesUnderOneName(t *testing.T) {
	s := newSite(t)
	backend := &queued{Backend: s}
	owners := map[string]string{}
	for _, c := range []struct{ caller, kind, index, address string }{
		{"a key", "key", "people", "192.0.2.1:1"}, {"a key", "key", "people", "192.0.2.2:2"},
		{"another key", "all", "people", "192.0.2.1:1"},
		{"a member", "jwt", "people", "192.0.2.1:1"},
		{"a visitor", "", "open", "192.0.2.1:1"}, {"a visitor", "", "open", "192.0.2.1:2"},
		{"another visitor", "", "open", "192.0.2.2:1"},
		{"a network", "", "open", "[2001:db8::1]:1"}, {"a network", "", "open", "[2001:db8::2]:1"},
	} {
		r := newRequest(t, "GET /v1/indexes/"+c.index+"/search")
		r.RemoteAddr = c.address
		if c.kind != "" {
			r.Header.Set("Authorization", s.headers[c.kind])
		}
		Handler(backend, s.options).ServeHTTP(httptest.NewRecorder(), r)
		if owner, taken := owners[backend.credential]; taken && owner != c.caller {
			t.Errorf("%s and %s both queue as %q", owner, c.caller, backend.credential)
		}
		owners[backend.credential] = c.caller
	}
	if len(owners) != 6 {
		t.Errorf("six callers have these names: %q", owners)
	}
}

func TestPublicCallersAreToldApartByNetwork(t *testing.T) {
	for _, c := range []struct{ peer, forwarded, want string }{
		{"198.51.100.7:1", "", "198.51.100.7"},
		{"198.51.100.7:1", "203.0.113.1", "198.51.100.7"},
		{"127.0.0.1:1", "192.0.2.9, 203.0.113.1", "203.0.113.1"},
		{"10.0.0.2:1", "2001:db8::5", "2001:db8::/64"},
		{"10.0.0.2:1", "unknown", "10.0.0.2"},
	} {
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": {c.forwarded}}}
		if got := networkOf(clientAddress(r)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
