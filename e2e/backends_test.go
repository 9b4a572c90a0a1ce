//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// checkingProxy passes requests on to a server, and holds each POST to the server's OpenAPI file.
func checkingProxy(t *testing.T, base string) string {
	t.Helper()
	target, err := url.Parse(base)
	must(t, err)
	doc, err := openapi3.NewLoader().LoadFromURI(target.JoinPath("openapi.json"))
	must(t, err)
	openapi3filter.RegisterBodyDecoder("application/x-ndjson", openapi3filter.PlainBodyDecoder)
	forward, mux := httputil.NewSingleHostReverseProxy(target), http.NewServeMux()
	mux.Handle("GET /", forward)
	for path, item := range doc.Paths.Map() {
		if item.Post == nil {
			continue
		}
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
			if err := openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
				Request: r, PathParams: map[string]string{"index": r.PathValue("index")},
				Route:   &routers.Route{Spec: doc, PathItem: item, Method: r.Method, Operation: item.Post},
				Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
			}); err != nil {
				t.Errorf("%s: %v", path, err)
			}
			forward.ServeHTTP(w, r)
		})
	}
	proxy := httptest.NewServer(mux)
	t.Cleanup(proxy.Close)
	return proxy.URL
}

var indentation = regexp.MustCompile(`(?m)^ +`)

func TestBackends(t *testing.T) {
	s := store(t.TempDir())
	s.buildExampleWithBlocks(t)
	env := append(settingLines(t, "../deploy/tsute.env"), "TSUTE_JWT_SECRET="+strings.Repeat("5e", 32))
	c := startProgram(t, env, filepath.Join(programs, "tsute"), s.args("serve", "--listen", "127.0.0.1:0")...).client()
	env = append(env, "no_proxy=127.0.0.1", "PYTHONUTF8=1", "TSUTE_URL="+checkingProxy(t, c.base)+"/", "TSUTE_KEY="+s.createKey(t, "--scope", "read,write"))
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer broken.Close()
	guide := readText(t, "../docs/guides/backends.md")

	for _, backend := range []struct{ language, program, file, newName string }{
		// Debian's PyJWT is for Debian's Python, which need not be the first on the PATH.
		{"python", "/usr/bin/python3", "../example/backends/search.py", "Alice Müller"},
		{"ruby", "ruby", "../example/backends/search.rb", "Alice Møller"},
	} {
		t.Run(backend.language, func(t *testing.T) {
			output := startProgram(t, env, backend.program, backend.file).wantExit(0).stdout.String()
			route, ok := strings.CutPrefix(output, backend.newName+"\nbad_filter\n")
			var answer struct{ Token string }
			if !ok || json.Unmarshal([]byte(route), &answer) != nil {
				t.Fatalf("it printed %q", output)
			}
			if hits := c.with(answer.Token).search("q", "alice").Hits; len(hits) != 1 || hits[0].Graph == nil {
				t.Errorf("the token of viewer 42 finds %+v", hits)
			}

			failed := startProgram(t, append(env, "TSUTE_URL="+broken.URL), backend.program, backend.file).wantExit(1)
			wantText(t, failed.stderr.String(), "HTTP status 502")

			source := indentation.ReplaceAllString(readText(t, backend.file), "")
			shown := regexp.MustCompile("(?s)```" + backend.language + "\n(.*?)```").FindStringSubmatch(guide)[1]
			for paragraph := range strings.SplitSeq(indentation.ReplaceAllString(shown, ""), "\n\n") {
				wantText(t, source, strings.TrimSpace(paragraph))
			}
		})
	}
}
