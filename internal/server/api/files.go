package api

import (
	"bytes"
	_ "embed" // for openAPI
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/engine/search"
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
	header.Set("ETag", fmt.Sprintf(`"%016x"`, xxh3.Hash(f.content)))
	if header.Get("Cache-Control") == "" {
		header.Set("Cache-Control", "no-cache") // names stay the same from one version to the next
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(f.content))
}

func (f file) serve(*http.Request, *exchange) (any, error) { return f, nil }

func page(*http.Request, *exchange) (any, error) { return webFile("index.html") }

func pageFile(r *http.Request, _ *exchange) (any, error) { return webFile(r.PathValue("file")) }

func webFile(name string) (file, error) {
	content, err := fs.ReadFile(web.Files, name)
	if err != nil {
		return file{}, search.Errorf(search.NotFound, "the page has no file named %.100q", name)
	}
	return file{name, content}, nil
}
