package api

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/wasm"
	"github.com/tsute-search/tsute/web"
)

func TestFilesAreOpenToAll(t *testing.T) {
	if err := mime.AddExtensionType(".js", "text/plain"); err != nil { // as some Windows machines have it
		t.Fatal(err)
	}
	types := map[string]string{
		"": "text/html", ".html": "text/html", ".css": "text/css", ".js": "text/javascript",
		".svg": "image/svg+xml", ".json": "application/json", ".wasm": "application/wasm",
	}
	files := map[string][]byte{"/?q=a": must(fs.ReadFile(web.Files, "index.html")), "/scorer.wasm": wasm.Module, "/openapi.json": openAPI}
	for _, pattern := range []string{"*.*", "assets/*"} {
		for _, name := range must(fs.Glob(web.Files, pattern)) {
			files["/web/"+name] = must(fs.ReadFile(web.Files, name))
		}
	}
	s := newSite(t)
	for target, content := range files {
		w := s.send("none", "GET "+target)
		mediaType, _, _ := strings.Cut(w.Header().Get("Content-Type"), ";")
		if w.Code != http.StatusOK || mediaType != types[path.Ext(target)] || !bytes.Equal(w.Body.Bytes(), content) {
			t.Errorf("%s: got %d, %d bytes and %v", target, w.Code, w.Body.Len(), w.Header())
		}
		policy := w.Header().Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "'unsafe-") {
			t.Errorf("%s: the policy is %q", target, policy)
		}
		if again := s.send("none", "GET "+target, "If-None-Match", w.Header().Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s: its own ETag got %d", target, again.Code)
		}
	}
	otherTag := s.send("none", "GET /").Header().Get("ETag")
	if w := s.send("none", "GET /scorer.wasm", "If-None-Match", otherTag); w.Code != http.StatusOK {
		t.Errorf("another file's ETag got %d", w.Code)
	}
	for _, name := range []string{"web.go", "%2e", "..%2fgo.mod", "", "assets", "assets/", "page/app.js", "search-box/row.js", "assets/..%2fclient.js"} {
		wantError(t, s.send("none", "GET /web/"+name), 404, search.NotFound, "no file")
	}
}

// asset returns the URL of the page's first file that matches a pattern.
func asset(pattern string) string { return "/web/" + must(fs.Glob(web.Files, "assets/"+pattern))[0] }

func TestOnlyURLsWithAHashAreCachedForGood(t *testing.T) {
	const immutable = "public, max-age=31536000, immutable"
	s := newSite(t)
	for target, want := range map[string]string{
		asset("app-*.js"): immutable, asset("*.css") + "?retry=1": immutable, builtInScorerURL: immutable,
		"/": "no-cache", "/web/client.js": "no-cache", "/scorer.wasm": "no-cache", "/scorer.wasm?hash=0": "no-cache",
		"/web/assets/app-000000000000.js": "no-store",
	} {
		if got := s.send("none", "GET "+target).Header().Get("Cache-Control"); got != want {
			t.Errorf("%s: Cache-Control is %q, want %q", target, got, want)
		}
	}
}

func TestFilesAreCompressedForThoseWhoAsk(t *testing.T) {
	s := newSite(t)
	for _, request := range []string{"GET /", "GET /web/client.js", "GET " + asset("app-*.js")} {
		plain := s.send("none", request, "Accept-Encoding", "br, gzip;q=0")
		packed := s.send("none", request, "Accept-Encoding", "gzip, br")
		if packed.Header().Get("Content-Encoding") != "gzip" || packed.Header().Get("Vary") != "Accept-Encoding" {
			t.Fatalf("%s: the headers are %v", request, packed.Header())
		}
		if !bytes.Equal(must(io.ReadAll(must(gzip.NewReader(packed.Body)))), plain.Body.Bytes()) {
			t.Errorf("%s: the two encodings hold different files", request)
		}
		for tag, want := range map[string]int{packed.Header().Get("ETag"): http.StatusNotModified, plain.Header().Get("ETag"): http.StatusOK} {
			if got := s.send("none", request, "Accept-Encoding", "gzip", "If-None-Match", tag).Code; got != want {
				t.Errorf("%s: the ETag %s got %d, want %d", request, tag, got, want)
			}
		}
	}
}

func TestSharedCachesKeepNoPlugIn(t *testing.T) {
	if got := newSite(t).send("key", "GET /v1/indexes/people/scorer.wasm").Header().Get("Cache-Control"); got != "private, no-cache" {
		t.Errorf("Cache-Control is %q", got)
	}
}
