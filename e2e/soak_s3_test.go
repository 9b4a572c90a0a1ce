//go:build e2e && linux

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

const (
	s3Error     = "S3: 500"
	s3SlowDown  = "S3: 503"
	s3Reset     = "S3: connection reset"
	s3Truncated = "S3: body cut short"
	s3LostReply = "S3: written, but the reply lost"
)

var s3Mishaps = []string{s3Error, s3SlowDown, s3Reset, s3Truncated, s3LostReply}

// faultyS3 is a bucket in memory that can mishandle some of its requests.
type faultyS3 struct {
	sound http.Handler
	tally *tally

	mu      sync.Mutex
	random  *rand.Rand
	percent int
}

// startFaultyS3 points the AWS environment at a bucket named "bucket".
func startFaultyS3(t *testing.T, tally *tally) *faultyS3 {
	t.Helper()
	backend := s3mem.New()
	must(t, backend.CreateBucket("bucket"))
	s := &faultyS3{sound: gofakes3.New(backend).Server(), tally: tally, random: rand.New(rand.NewPCG(*soakSeed, 3))}
	server := s.listen()
	t.Cleanup(server.Close)
	storetest.UseEndpoint(t, server.URL)
	return s
}

// listen gives the bucket an address, of which it may have several.
func (s *faultyS3) listen() *httptest.Server {
	server := httptest.NewUnstartedServer(s)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // it complains of each reply to a killed process
	server.Start()
	return server
}

func (s *faultyS3) fault(name string, percent int) fault {
	set := func(percent int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.percent = percent
	}
	return fault{name, func(actor) func() {
		set(percent)
		return func() { set(0) }
	}}
}

// mishap chooses what happens to a request, if anything.
func (s *faultyS3) mishap(r *http.Request) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.random.IntN(100) >= s.percent {
		return ""
	}
	late := s3LostReply
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		late = s3Truncated
	}
	return []string{s3Error, s3SlowDown, s3Reset, late, late, late}[s.random.IntN(6)]
}

func (s *faultyS3) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the sender was killed
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	mishap, reply := s.mishap(r), httptest.NewRecorder()
	switch mishap {
	case "":
		s.sound.ServeHTTP(w, r)
		return
	case s3Error:
		refuse(w, http.StatusInternalServerError, "InternalError")
	case s3SlowDown:
		refuse(w, http.StatusServiceUnavailable, "SlowDown")
	case s3Reset:
		reset(w)
	case s3LostReply:
		s.sound.ServeHTTP(reply, r)
		reset(w)
	case s3Truncated:
		s.sound.ServeHTTP(reply, r)
		maps.Copy(w.Header(), reply.Header())
		if reply.Body.Len() > 0 {
			w.Header().Set("Content-Length", fmt.Sprint(reply.Body.Len()))
		}
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Next(reply.Body.Len() / 2)) // the server then closes the connection
	}
	if reply.Code < http.StatusMultipleChoices {
		s.tally.add(mishap, 1)
	}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func reset(w http.ResponseWriter) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	}
}
