package api

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/httpserver"
)

// searchFunc is a backend that can only search.
type searchFunc struct {
	Backend
	search func(ctx context.Context, index string, r *search.Request)
}

func (s searchFunc) Search(ctx context.Context, index string, r *search.Request) (*search.Result, error) {
	s.search(ctx, index, r)
	return &search.Result{}, nil
}

func TestASearchIsCancelledWhenItsCallerLeaves(t *testing.T) {
	begun, ended := make(chan struct{}), make(chan error)
	backend := searchFunc{search: func(ctx context.Context, _ string, _ *search.Request) {
		begun <- struct{}{}
		<-ctx.Done()
		ended <- ctx.Err()
	}}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = httpserver.Serve(t.Context(), listener, Handler(backend, Options{}), nil) }()

	const host = " HTTP/1.1\r\nHost: localhost\r\n"
	long := strings.Repeat("a", 100_000)
	for _, request := range []string{
		"GET " + searchPath + host + "\r\n",
		"GET " + searchPath + "?filter=" + long + host + "\r\n",
		"POST " + searchPath + host + "Content-Length: 2\r\n\r\n{}",
		"POST " + searchPath + host + "Content-Length: 100013\r\n\r\n" + `{"filter":"` + long + `"}`,
		"POST " + searchPath + host + "Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n",
	} {
		conn := must(net.Dial("tcp", listener.Addr().String()))
		fmt.Fprint(conn, request)
		<-begun
		_ = conn.Close()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("%.80q: the search ended with %v", request, err)
		}
	}
}

func TestWhatABackendKeepsKeepsNoURLAlive(t *testing.T) {
	var kept []any
	backend := searchFunc{search: func(_ context.Context, index string, r *search.Request) {
		kept = append(kept, index, r.Viewer, r.Query, r.Facets)
	}}
	handler := Handler(backend, Options{Observe: func(_ *http.Request, r Record) { kept = append(kept, r.Method, r.Index) }})
	heap := func() int {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heap()
	for range 100 {
		target := searchPath + "?viewer=7&q=a&facets=b&filter=" + strings.Repeat("c", 500_000)
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, target, nil))
	}
	if grown := heap() - before; grown > 5<<20 || len(kept) != 600 {
		t.Errorf("%d short values hold %d bytes", len(kept), grown)
	}
}
