package api

import (
	"bytes"
	"compress/gzip"
	_ "embed" // for openAPI
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/wasm"
	"github.com/tsute-search/tsute/web"
)

//go:embed openapi.json
var openAPI []byte

// contentSecurityPolicy goes with every file, because a worker obeys the policy
// that its own script came with.
const contentSecurityPolicy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; " +
	"style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// contentTypes is used in place of package mime, which believes the system's
// table. A browser refuses a module that Windows has called text/plain.
var contentTypes = map[string]string{
	".css":  "text/css; charset=utf-8",
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".json": "application/json",
	".svg":  "image/svg+xml",
	".wasm": "application/wasm",
}

// cachedForGood is the Cache-Control of a URL that holds a hash of its content.
const cachedForGood = "public, max-age=31536000, immutable"

// builtInScorerURL is how a description names the built-in scorer.
var builtInScorerURL = builtInScorer + "?hash=" + hashOf(wasm.Module)

func hashOf(content []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(content)) }

// file is a body that is sent as it is. The extension of its name decides its type.
type file struct {
	name    string
	content []byte
}

func (f file) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Type", contentTypes[path.Ext(f.name)])
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("Referrer-Policy", "no-referrer") // the page's address holds the search
	header.Set("ETag", strconv.Quote(hashOf(f.content)))
	if header.Get("Cache-Control") == "" {
		header.Set("Cache-Control", "no-cache") // the name stays the same from one version to the next
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(f.content))
}

func (f file) serve(*http.Request, *exchange) (any, error) { return f, nil }

func builtInScorerFile(r *http.Request, x *exchange) (any, error) {
	// Another hash is from before an upgrade, and must not be cached with this content.
	if r.URL.RequestURI() == builtInScorerURL {
		x.Header().Set("Cache-Control", cachedForGood)
	}
	shareWithEveryOrigin(x.Header())
	return file{"scorer.wasm", wasm.Module}, nil
}

// shareWithEveryOrigin lets any page load a file that holds nothing from the store.
// Whether that page may then call the API still depends on the allowed origins.
func shareWithEveryOrigin(header http.Header) {
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Cross-Origin-Resource-Policy", "cross-origin")
}

func page(r *http.Request, x *exchange) (any, error) { return webFile(r, x, "index.html") }

func pageFile(r *http.Request, x *exchange) (any, error) { return webFile(r, x, r.PathValue("file")) }

func webFile(r *http.Request, x *exchange, name string) (file, error) {
	content, err := fs.ReadFile(web.Files, name)
	if err != nil {
		return file{}, search.Errorf(search.NotFound, "the page has no file named %.100q", name)
	}
	header := x.Header()
	if path.Dir(name) == "assets" {
		header.Set("Cache-Control", cachedForGood)
	} else if path.Ext(name) == ".js" {
		shareWithEveryOrigin(header)
	}
	header.Add("Vary", "Accept-Encoding")
	if AcceptsGzip(r) {
		header.Set("Content-Encoding", "gzip")
		content = compressOnce(name, content)
	}
	return file{name, content}, nil
}

// AcceptsGzip reports whether the response to a request may be compressed with gzip.
func AcceptsGzip(r *http.Request) bool {
	for offer := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		if coding, params, _ := mime.ParseMediaType(offer); coding == "gzip" {
			weight, err := strconv.ParseFloat(params["q"], 64)
			return err != nil || weight > 0
		}
	}
	return false
}

// compressed holds the gzip of each web file that has been asked for, by name.
var compressed sync.Map

func compressOnce(name string, content []byte) []byte {
	if known, ok := compressed.Load(name); ok {
		return known.([]byte)
	}
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	_, _ = compressor.Write(content) // writing to memory cannot fail
	_ = compressor.Close()
	compressed.Store(name, out.Bytes())
	return out.Bytes()
}
