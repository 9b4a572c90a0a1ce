package s3_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/tsute-search/tsute/internal/storage/s3"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

const partBytes = 1 << 20

// A fault stands between a request and the server.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// proxy fronts an S3 server that has one bucket, named "bucket".
type proxy struct {
	server http.Handler

	mu     sync.Mutex
	faults []fault
}

// newS3 returns an empty store behind a proxy.
func newS3(t *testing.T) (store.Store, *proxy) {
	backend := s3mem.New()
	wantErr(t, backend.CreateBucket("bucket"), nil)
	p := &proxy{server: gofakes3.New(backend).Server()}
	listener := httptest.NewServer(p)
	t.Cleanup(listener.Close)
	// By a name, since the SDK uses path style for an address anyway.
	url := strings.Replace(listener.URL, "127.0.0.1", "localhost", 1)
	storetest.UseEndpoint(t, url)
	s := open(t, "s3://bucket/some/prefix")
	s3.Shrink(s, partBytes, time.Minute)
	return s, p
}

// inject sets a fault for each of the next requests. Those after them pass.
func (p *proxy) inject(faults ...fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = faults
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	next := pass
	p.mu.Lock()
	if len(p.faults) > 0 {
		next, p.faults = p.faults[0], p.faults[1:]
	}
	p.mu.Unlock()
	next(w, r, p.server)
}

// ask goes straight to the server.
func (p *proxy) ask(method, target, body string) string {
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Header.Set("Content-Length", fmt.Sprint(len(body)))
	return record(r, p.server).Body.String()
}

func record(r *http.Request, server http.Handler) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	server.ServeHTTP(reply, r)
	return reply
}

func pass(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) }

func refuse(status int, code string) fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>injected</Message></Error>", code)
	}
}

var (
	throttle = refuse(http.StatusServiceUnavailable, "SlowDown")
	busy     = refuse(http.StatusConflict, "ConditionalRequestConflict")
	denied   = refuse(http.StatusForbidden, "AccessDenied")
)

func hangUp(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

func hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

// landThen lets a request take effect, and puts a fault in place of its reply.
func landThen(f fault) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		record(r, server)
		f(w, r, server)
	}
}

// halfThen sends half of a reply's body, and then does f.
func halfThen(f fault) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		reply := record(r, server)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Next(reply.Body.Len() / 2))
		w.(http.Flusher).Flush()
		f(w, r, server)
	}
}

// withRange changes the range that a request asks for.
func withRange(byteRange string) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		r.Header.Set("Range", byteRange)
		server.ServeHTTP(w, r)
	}
}

func always(f fault) []fault { return slices.Repeat([]fault{f}, 100) }
