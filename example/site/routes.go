package main

import (
	"embed"
	"io"
	"net/http"
	"net/http/httputil"
	"path/filepath"
)

//go:embed static
var static embed.FS

func (s *site) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /login", s.showLogin)
	mux.HandleFunc("POST /login", s.signIn)
	mux.HandleFunc("POST /logout", s.signOut)
	mux.HandleFunc("GET /search-token", s.searchToken)

	mux.HandleFunc("GET /{$}", s.membersOnly(s.showDirectory))
	mux.HandleFunc("GET /people/{id}", s.membersOnly(s.showPerson))
	mux.HandleFunc("GET /profile", s.membersOnly(s.showProfile))
	mux.HandleFunc("POST /profile", s.membersOnly(s.saveProfile))

	mux.Handle("GET /static/", http.FileServerFS(static))
	mux.HandleFunc("GET /vendor/instantsearch.js", nodeModule("instantsearch.js/dist/instantsearch.production.min.js"))
	mux.HandleFunc("GET /vendor/instantsearch.css", nodeModule("instantsearch.css/themes/reset-min.css"))

	tsute := http.StripPrefix("/tsute", s.tsuteProxy())
	mux.Handle("/tsute/v1/", tsute)
	mux.Handle("GET /tsute/web/", tsute)

	// CrossOriginProtection refuses forms that other sites post.
	return securityHeaders(http.NewCrossOriginProtection().Handler(mux))
}

// tsuteProxy puts tsute's API and scripts on the site's own origin, so that the browser needs no CORS.
func (s *site) tsuteProxy() http.Handler {
	return &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(s.tsute)
		// These headers tell tsute not to trust the request as one from its own machine.
		r.SetXForwarded()
		r.Out.Header.Del("Cookie")
		// The server closes a request's body once the response begins. If the proxy then
		// looked for the body's end, it would fail and cut the response short.
		if r.Out.ContentLength > 0 {
			r.Out.Body = io.NopCloser(io.LimitReader(r.Out.Body, r.Out.ContentLength))
		}
	}}
}

func nodeModule(path string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(*nodeModules, path))
	}
}

func securityHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	})
}
