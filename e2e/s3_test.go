//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/storage"
	objects "github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

func TestS3(t *testing.T) {
	endpoint := startSeaweed(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Run("Store", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) objects.Store { return inBucket(t).open(t) })
	})
	t.Run("LargeBlob", testLargeBlob)
	t.Run("Mistakes", testMistakes)
	t.Run("Copies", testCopies)
	t.Run("Backup", func(t *testing.T) { testBackupOfABusyStore(t, inBucket(t)) })
	t.Run("Upgrade", func(t *testing.T) { testUpgradeAndTheWayBack(t, inBucket(t)) })
	t.Run("RacingBuilders", func(t *testing.T) { testRacingBuilders(t, endpoint) })
	t.Run("Warm", func(t *testing.T) { testWarm(t, endpoint) })
	t.Run("Lambda", testLambda)
	t.Run("JobsOnAWS", testJobsOnAWS)
}

// inBucket returns a store of the test's own.
func inBucket(t *testing.T) store { return store("s3://bucket/" + t.Name()) }

func (s store) open(t *testing.T) objects.Store {
	t.Helper()
	opened, err := storage.Open(t.Context(), string(s))
	must(t, err)
	return opened
}

// intercept shows each of the test's later S3 requests to see before it passes.
func intercept(t *testing.T, endpoint string, see func(*http.Request)) {
	t.Helper()
	target, err := url.Parse(endpoint)
	must(t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		see(r.In)
		r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host
	}})
	t.Cleanup(proxy.Close)
	t.Setenv("AWS_ENDPOINT_URL_S3", proxy.URL)
}

func testLargeBlob(t *testing.T) {
	s := inBucket(t).open(t)
	data, got := make([]byte, 40<<20), make([]byte, 40<<20-1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	must(t, s.Put(t.Context(), "blob", bytes.NewReader(data), int64(len(data))))
	must(t, s.ReadAt(t.Context(), "blob", got, 1))
	if !bytes.Equal(got, data[1:]) {
		t.Error("read other bytes than were written")
	}
}

func testMistakes(t *testing.T) {
	wantFailure := func(s store, text string) {
		t.Helper()
		wantText(t, start(t, s.args("search")...).wantExit(1).stderr.String(), text)
	}
	wantFailure(inBucket(t), "no index")
	wantFailure("s3://absent/prefix", `there is no bucket "absent"`)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
	wantFailure(inBucket(t), "credentials are wrong")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	wantFailure(inBucket(t), "no AWS credentials")
}

// testCopies takes every file of a store to S3, works on it there, and brings it back.
func testCopies(t *testing.T) {
	here, there, back := store(t.TempDir()), inBucket(t), store(t.TempDir())
	here.build(t, 500)
	want := here.serve(t).search("q", "a", "viewer", "7").Hits
	wantSame := func(s store) {
		t.Helper()
		wantText(t, run(t, s.args("verify")...), "intact")
		if diff := cmp.Diff(want, s.serve(t).search("q", "a", "viewer", "7").Hits); diff != "" || len(want) == 0 {
			t.Errorf("%s, %d hits:\n%s", s, len(want), diff)
		}
	}
	bucket, files := there.open(t), os.DirFS(string(here))
	must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		must(t, err)
		return bucket.Put(t.Context(), name, bytes.NewReader(data), int64(len(data)))
	}))
	wantSame(there)

	there.build(t, 300)
	run(t, there.args("rollback")...)
	run(t, there.args("gc")...)
	listed, err := bucket.List(t.Context(), "")
	must(t, err)
	for _, object := range listed {
		data, _, err := bucket.Get(t.Context(), object.Key)
		must(t, err)
		must(t, back.open(t).Put(t.Context(), object.Key, bytes.NewReader(data), object.Size))
	}
	wantSame(back)
}

// testRacingBuilders holds each builder's publication until its rival's arrives,
// first for a new index and then for one that exists.
func testRacingBuilders(t *testing.T, endpoint string) {
	s, meet := inBucket(t), make(chan struct{})
	var arrivals atomic.Int64
	// Over an index, each first writes its hold to the manifest. The last step before
	// they publish is then to archive their base.
	var meetAt atomic.Value
	intercept(t, endpoint, func(r *http.Request) {
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, meetAt.Load().(string)) && arrivals.Add(1) <= 2 {
			select {
			case meet <- struct{}{}:
			case <-meet:
			case <-t.Context().Done():
			}
		}
	})
	for i, key := range []string{"/manifest.json", "/generations/1.json"} {
		generation := i + 1
		meetAt.Store(key)
		arrivals.Store(0)
		winner, loser := start(t, s.buildArgs(t, 300)...), start(t, s.buildArgs(t, 400)...)
		people := 300
		if winner.wait() != 0 {
			winner, loser, people = loser, winner, 400
		}
		wantText(t, winner.wantExit(0).stdout.String(), fmt.Sprint("Published generation ", generation))
		wantText(t, loser.wantExit(1).stderr.String(), "another writer published first")
		wantText(t, run(t, s.args("search")...), fmt.Sprint(people, " matches"))
		wantText(t, run(t, s.args("verify")...), fmt.Sprintf("Generation %d of people is intact", generation))
	}
}

func testWarm(t *testing.T, endpoint string) {
	s, cache := inBucket(t), t.TempDir()
	s.build(t, 5000)
	var reads atomic.Int64
	intercept(t, endpoint, func(r *http.Request) {
		if strings.Contains(r.URL.Path, "/blobs/") {
			reads.Add(1)
		}
	})
	readsOfSearch := func(cache string) int64 {
		reads.Store(0)
		run(t, s.args("search", "--cache", cache, "--viewer", "7", "--facets", "region", "a")...)
		return reads.Load()
	}
	wantText(t, run(t, s.args("warm", "--cache", cache)...), "Warmed people")
	if warm, cold := readsOfSearch(cache), readsOfSearch(t.TempDir()); warm != 0 || cold == 0 {
		t.Errorf("a search read %d ranges with a warm cache, and %d with a cold one", warm, cold)
	}
	small := start(t, s.args("warm", "--cache", t.TempDir(), "--cache-size", "1MB")...)
	wantText(t, small.wantExit(0).stderr.String(), "stay cold")
}
