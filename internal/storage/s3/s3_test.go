package s3_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/s3"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

func open(t *testing.T, location string) store.Store {
	t.Helper()
	s, err := storage.Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantErr(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

// wantFailure wants an error that no caller takes for a fact about the store.
func wantFailure(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), storetest.Secret) ||
		errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrConflict) || errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got error %v, want a failure with %q", err, text)
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func put(ctx context.Context, s store.Store, key string, data []byte) error {
	return s.Put(ctx, key, bytes.NewReader(data), int64(len(data)))
}

func wantObject(t *testing.T, s store.Store, key string, want []byte) store.Version {
	t.Helper()
	got, version, err := s.Get(t.Context(), key)
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%s has %d bytes, %.20q, %v; want %d, %.20q", key, len(got), got, err, len(want), want)
	}
	return version
}

func TestS3(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		s, p := newS3(t)
		p.ask(http.MethodPut, "/bucket/some/prefix-of-another/a/b", "not ours")
		return s
	})
}

func TestS3ReadsAreRightOrFail(t *testing.T) {
	s, p := newS3(t)
	s3.Shrink(s, partBytes, 100*time.Millisecond)
	data := noise(100_000)
	wantErr(t, put(t.Context(), s, "blob", data), nil)
	for name, c := range map[string]struct {
		faults  []fault
		failure string
	}{
		"throttled":        {faults: []fault{throttle, throttle, throttle, throttle}},
		"hung up on":       {faults: []fault{hangUp, hangUp}},
		"cut short":        {faults: []fault{halfThen(hangUp), throttle, halfThen(hangUp)}},
		"no reply":         {faults: []fault{hang}},
		"stalled body":     {faults: []fault{halfThen(hang)}},
		"always throttled": {always(throttle), "SlowDown"},
		"always cut short": {always(halfThen(hangUp)), "broke off"},
		"always silent":    {always(hang), "silent"},
	} {
		t.Run(name, func(t *testing.T) {
			got := make([]byte, 50_000)
			p.inject(c.faults...)
			err := s.ReadAt(t.Context(), "blob", got, 1234)
			if c.failure != "" {
				wantFailure(t, err, c.failure)
				return
			}
			if err != nil || !bytes.Equal(got, data[1234:][:len(got)]) {
				t.Errorf("wrong bytes, or %v", err)
			}
			p.inject(c.faults...)
			wantObject(t, s, "blob", data)
		})
	}
	for _, sent := range []string{"", "bytes=0-9", "bytes=10-14", "bytes=10-29"} {
		p.inject(always(withRange(sent))...) // on a busy machine the first try may count as stalled
		wantFailure(t, s.ReadAt(t.Context(), "blob", make([]byte, 10), 10), "asked for bytes 10-19")
	}

	p.inject(always(halfThen(hang))...)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	wantErr(t, s.ReadAt(ctx, "blob", make([]byte, 10), 0), context.DeadlineExceeded)
}

func TestS3SwapKnowsWhoWon(t *testing.T) {
	s, p := newS3(t)
	rivalThen := func(data string, f fault) fault {
		return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			p.ask(http.MethodPut, r.URL.EscapedPath(), data)
			f(w, r, server)
		}
	}
	const won, lost, unknown = "", "lost", "may or may not"
	for name, c := range map[string]struct {
		faults         []fault
		outcome, after string
	}{
		"409 and then free":      {[]fault{busy, busy}, won, "ours"},
		"throttled":              {[]fault{throttle, throttle}, won, "ours"},
		"request lost":           {[]fault{hangUp}, won, "ours"},
		"reply lost":             {[]fault{landThen(hangUp)}, won, "ours"},
		"500 after landing":      {[]fault{landThen(refuse(http.StatusInternalServerError, "InternalError")), busy}, won, "ours"},
		"every reply lost":       {slices.Repeat([]fault{landThen(hangUp)}, 8), won, "ours"},
		"412":                    {[]fault{rivalThen("theirs", pass)}, lost, "theirs"},
		"409 and then 412":       {[]fault{rivalThen("theirs", busy)}, lost, "theirs"},
		"409 for ever":           {always(rivalThen("theirs", busy)), lost, "theirs"},
		"throttled and then 412": {[]fault{rivalThen("theirs", throttle)}, lost, "theirs"},
		"rival sends the same":   {[]fault{rivalThen("ours", pass)}, lost, "ours"},
	} {
		for _, exists := range []bool{false, true} {
			key := fmt.Sprint(name, ", replacing: ", exists)
			t.Run(key, func(t *testing.T) {
				var version store.Version
				if exists {
					wantErr(t, put(t.Context(), s, key, []byte("old")), nil)
					version = wantObject(t, s, key, []byte("old"))
				}
				p.inject(c.faults...)
				err := s.Swap(t.Context(), key, []byte("ours"), version)
				p.inject()
				wantErr(t, err, map[string]error{won: nil, lost: store.ErrConflict}[c.outcome])
				wantObject(t, s, key, []byte(c.after))
			})
		}
	}

	// This write landed and was replaced, so it did not lose.
	p.inject(landThen(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		p.ask(http.MethodDelete, r.URL.EscapedPath(), "") // or gofakes3 would keep the metadata
		rivalThen("theirs", hangUp)(w, r, server)
	}))
	wantFailure(t, s.Swap(t.Context(), "replaced", []byte("ours"), ""), unknown)
}

func TestS3UploadsInParts(t *testing.T) {
	s, p := newS3(t)
	data := noise(6*partBytes + 1)
	for _, size := range []int{partBytes, partBytes + 1, 2 * partBytes, len(data)} {
		p.inject(throttle, pass, hangUp, landThen(hangUp))
		wantErr(t, put(t.Context(), s, "blob", data[:size]), nil)
		p.inject()
		wantObject(t, s, "blob", data[:size])
	}

	lastReplyLost := func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPost && r.URL.Query().Has("uploadId") {
			p.inject()
			landThen(hangUp)(w, r, server)
		}
		pass(w, r, server)
	}
	p.inject(always(lastReplyLost)...)
	wantErr(t, put(t.Context(), s, "another", data), nil)
	wantObject(t, s, "another", data)
}

func TestS3AbortsAFailedUpload(t *testing.T) {
	data, other := noise(2*partBytes), make([]byte, 3*partBytes)
	// Each has a server of its own, or a part that was given up could arrive late and take the next one's fault.
	fail := func(ctx context.Context, size int64, faults ...fault) error {
		t.Helper()
		s, p := newS3(t)
		wantErr(t, put(ctx, s, "blob", data), nil)
		p.inject(faults...)
		err := s.Put(ctx, "blob", bytes.NewReader(other), size)
		if open := p.ask(http.MethodGet, "/bucket?uploads", ""); strings.Contains(open, "<Upload>") {
			t.Errorf("left behind after %v: %s", err, open)
		}
		wantObject(t, s, "blob", data)
		return err
	}
	err := fail(t.Context(), 3*partBytes, pass, denied)
	if wantFailure(t, err, "access denied"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("%v is not fs.ErrPermission", err)
	}
	wantFailure(t, fail(t.Context(), 3*partBytes, pass, pass, pass, pass, refuse(http.StatusNotFound, "NoSuchUpload")), "NoSuchUpload")
	wantFailure(t, fail(t.Context(), 4*partBytes), "its source")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	wantErr(t, fail(ctx, 3*partBytes, pass, func(http.ResponseWriter, *http.Request, http.Handler) { cancel() }), context.Canceled)
}

func TestS3ListsEveryPage(t *testing.T) {
	s, p := newS3(t)
	const count = 1100
	for i := range count {
		p.ask(http.MethodPut, fmt.Sprintf("/bucket/some/prefix/%04d/x", i), "x")
	}
	p.ask(http.MethodPut, "/bucket/some/prefix/0000/x.lock", "copied from a folder")
	p.inject(pass, throttle)
	objects, err := s.List(t.Context(), "")
	if err != nil || len(objects) != count || objects[count-1].Key != "1099/x" {
		t.Errorf("%d objects, %v", len(objects), err)
	}
	if folders, err := s.Folders(t.Context()); err != nil || len(folders) != count {
		t.Errorf("%d folders, %v", len(folders), err)
	}
	p.inject(pass, denied)
	_, err = s.List(t.Context(), "")
	wantFailure(t, err, "access denied")
}

func TestS3KeepsHundredsOfConnections(t *testing.T) {
	s, p := newS3(t)
	wantErr(t, put(t.Context(), s, "blob", []byte("x")), nil)
	const reads = 300
	var mu sync.Mutex
	connections := map[string]bool{}
	for range 2 {
		var arrived sync.WaitGroup
		arrived.Add(reads)
		p.inject(slices.Repeat([]fault{func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			mu.Lock()
			connections[r.RemoteAddr] = true
			mu.Unlock()
			arrived.Done()
			arrived.Wait()
			server.ServeHTTP(w, r)
		}}, reads)...)
		var group errgroup.Group
		for range reads {
			group.Go(func() error { return s.ReadAt(t.Context(), "blob", make([]byte, 1), 0) })
		}
		wantErr(t, group.Wait(), nil)
	}
	if len(connections) > reads*4/3 {
		t.Errorf("two bursts of %d reads took %d connections", reads, len(connections))
	}
}

func TestS3ExplainsRefusals(t *testing.T) {
	s, p := newS3(t)
	check := func(s store.Store, text string) {
		t.Helper()
		_, _, getErr := s.Get(t.Context(), "a")
		_, listErr := s.Folders(t.Context())
		for _, err := range []error{getErr, listErr, s.Swap(t.Context(), "a", []byte("a"), ""), put(t.Context(), s, "a", []byte("a")), s.Delete(t.Context(), "a")} {
			wantFailure(t, err, text)
			wantFailure(t, err, s.String())
		}
	}
	check(open(t, "s3://absent"), `there is no bucket "absent"`)
	for text, f := range map[string]fault{
		"s3:ListBucket":         denied,
		"wrong or have expired": refuse(http.StatusBadRequest, "ExpiredToken"),
		"AWS_REGION=eu-west-3":  refuse(http.StatusMovedPermanently, "PermanentRedirect"),
	} {
		p.inject(always(f)...)
		check(s, text)
	}
	p.inject(denied)
	wantFailure(t, s.ReadAt(t.Context(), "a", make([]byte, 1), 0), "the object is missing")

	down := httptest.NewServer(p)
	down.Close()
	storetest.UseEndpoint(t, down.URL)
	s = open(t, "s3://bucket")
	s3.Shrink(s, partBytes, time.Minute)
	check(s, "cannot reach "+down.Listener.Addr().String())
}

func TestS3Locations(t *testing.T) {
	newS3(t)
	for location, want := range map[string]string{"s3://b": "s3://b", "s3://b/": "s3://b", "S3://b//x//y/": "s3://b/x/y"} {
		if got := open(t, location).String(); got != want {
			t.Errorf("%s is %s", location, got)
		}
	}
	refused := func(location, text string) {
		t.Helper()
		_, err := storage.Open(t.Context(), location)
		wantFailure(t, err, text)
	}
	refused("s3:/b", "two slashes")
	refused("S3:b", "two slashes")
	refused("s3:///prefix", "no bucket")
	refused("s3://b/../c", "cannot have")
	refused("s3://id:"+storetest.Secret+"@b/c", "AWS environment")

	t.Setenv("AWS_ACCESS_KEY_ID", "")
	refused("s3://b", "no AWS credentials")
	config := filepath.Join(t.TempDir(), "config")
	wantErr(t, os.WriteFile(config, []byte("[default]\ncredential_process = echo "+storetest.Secret), 0o600), nil)
	t.Setenv("AWS_CONFIG_FILE", config)
	refused("s3://b", "credential_process")
}

func TestS3GrowsPatientWithASlowServer(t *testing.T) {
	s, p := newS3(t)
	wantErr(t, put(t.Context(), s, "blob", []byte("x")), nil)
	const stall = 100 * time.Millisecond
	s3.Shrink(s, partBytes, stall)
	p.inject(always(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		time.Sleep(stall * 3 / 2)
		server.ServeHTTP(w, r)
	})...)
	wantObject(t, s, "blob", []byte("x"))
}
