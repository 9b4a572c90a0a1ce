//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	esbuild "github.com/evanw/esbuild/pkg/api"
)

// The heaviest name field is neither the first field, the heaviest one, nor called "name".
const boxSchema = `id: id
fields:
  bio: {type: text, weight: 4}
  company: {type: name, weight: 1}
  called: {type: name, weight: 3}
  handle: {type: keyword}
  photo: {type: keyword}
  age: {type: int}
`

const (
	hostileID   = `a/b?"#\`
	hostileName = `<img class="injected" src="x" onerror="console.error(1)"> Mallory`
)

var boxPeople = []map[string]any{
	{"id": "me", "called": "Mia Smith"},
	{"id": "a", "called": "Ann", "handle": "ann", "age": 31, "photo": "/photo.svg"},
	{"id": "b", "called": "Bo"},
	{"id": "c", "called": "Cy"},
	{"id": "d", "called": "Di Smith", "bio": "Nurse and runner", "handle": "di", "age": 40},
	{"id": "e", "called": "山田 花子", "bio": "写真と登山が好きです"},
	{"id": "f", "called": "أحمد منصور", "bio": "مهندس في القاهرة"},
	{"id": hostileID, "called": hostileName, "bio": "<b class=injected>bold</b>", "handle": "javascript", "photo": "javascript:alert(1)"},
	{"id": "zoe", "called": "Zoe Smith", "bio": "Photography and jazz", "age": 28},
	{"id": "yan", "called": "Yan Smith", "company": "Acme"},
	{"id": "sam", "called": "Sam Smith", "bio": "Thirty years at sea, and now a baker"},
	{"id": "wes", "called": "Wes Hale"},
	{"id": "..", "called": "Dot Dot"},
}

// boxFriendships gives "me" seven friends, of whom Zoe knows all, Yan three and Wes one.
func boxFriendships() string {
	hostile := `"` + strings.ReplaceAll(hostileID, `"`, `""`) + `"`
	edges := "yan,a\nyan,b\nyan,c\nwes," + hostile + "\n"
	for _, friend := range []string{"a", "b", "c", "d", "e", "f", hostile} {
		edges += fmt.Sprintf("me,%s\nzoe,%[1]s\n", friend)
	}
	return edges
}

// boxSite is a site that shows the files of example/search-box under a strict CSP. A tsute server on another
// origin accepts its tokens for the index "people", and has the public index "clubs".
type boxSite struct {
	url   string
	tsute client

	mutex sync.Mutex
	// shortLived is the last token that the route /short-token gave.
	shortLived string
}

func startBoxSite(t *testing.T) *boxSite {
	t.Setenv("TSUTE_JWT_SECRET", jwtSecret)
	docs, err := json.Marshal(boxPeople)
	must(t, err)
	s := store(t.TempDir())
	s.buildFrom(t, boxSchema, string(docs), boxFriendships())
	run(t, s.args("build", "--schema", tempFile(t, "clubs.yaml", "name: clubs\nfields: {about: {type: text}, title: {type: text, weight: 2}}\n"),
		"--docs", tempFile(t, "clubs.csv", "id,title,about\n1,Chess club,Every Monday\n"))...)
	run(t, "public", "enable", "--store", string(s), "--index", "clubs")

	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	site := &boxSite{url: server.URL}
	site.tsute = start(t, s.args("serve", "--listen", "127.0.0.1:0", "--cors-origins", site.url,
		"--jwt-indexes", "people", "--jwt-issuer", "login", "--jwt-audience", "search")...).client()

	serve := func(pattern, contentType, content string) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType+"; charset=utf-8")
			w.Header().Set("Content-Security-Policy",
				fmt.Sprintf("default-src 'none'; img-src 'self'; script-src 'self' %s; connect-src 'self' %[1]s", site.tsute.base))
			_, _ = io.WriteString(w, strings.ReplaceAll(content, "https://search.example.com", site.tsute.base))
		})
	}
	const blank = `<!doctype html><html lang="en"><title>Another site</title>`
	page, err := os.ReadFile("../example/search-box/index.html")
	must(t, err)
	serve("/", "text/html", blank)
	serve("/{$}", "text/html", string(page))
	serve("/react", "text/html", blank+`<script type="module" src="/react.js"></script><div id="root"></div>`)
	serve("/react.js", "text/javascript", bundleReactExample(t))
	serve("/photo.svg", "image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>`)
	routes.HandleFunc("/search-token", serveMemberToken)
	routes.HandleFunc("/short-token", func(w http.ResponseWriter, _ *http.Request) {
		site.mutex.Lock()
		defer site.mutex.Unlock()
		site.shortLived = signJWT("me", 2*time.Second)
		fmt.Fprintf(w, `{"token": %q}`, site.shortLived)
	})
	return site
}

// serveMemberToken is the token route. The cookie "member" stands for the site's login.
func serveMemberToken(w http.ResponseWriter, r *http.Request) {
	member, err := r.Cookie("member")
	if err != nil {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	fmt.Fprintf(w, `{"token": %q}`, signJWT(member.Value, time.Hour))
}

func (s *boxSite) lastShortToken() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.shortLived
}

func bundleReactExample(t *testing.T) string {
	root, err := filepath.Abs("..")
	must(t, err)
	result := esbuild.Build(esbuild.BuildOptions{
		Stdin: &esbuild.StdinOptions{ResolveDir: root, Loader: esbuild.LoaderJSX, Contents: `
			import { StrictMode } from "react";
			import { createRoot } from "react-dom/client";
			import { App } from "./example/search-box/app.tsx";
			createRoot(document.getElementById("root")).render(<StrictMode><App /></StrictMode>);`},
		Tsconfig: filepath.Join(root, "tsconfig.json"), // its paths lead from "tsute" to web/
		Bundle:   true,
		Format:   esbuild.FormatESModule,
		JSX:      esbuild.JSXAutomatic,
	})
	if len(result.Errors) > 0 {
		t.Fatalf("bundling the React example: %v", result.Errors)
	}
	return string(result.OutputFiles[0].Contents)
}

// visit loads a page of the site as the member "me". In the page, `sent` then lists the requests, `events` the
// element's events, and `hold(words)` keeps back the answer to a search until the function that it gives is called.
func (s *boxSite) visit(b *tab, path string) {
	b.t.Helper()
	b.navigate(s.url + path)
	b.run(`{
		document.cookie = "member=me; path=/; samesite=lax";
		const realFetch = fetch, held = new Map();
		window.sent = [];
		window.answered = [];
		window.hold = (words) => {
			const { promise, resolve } = Promise.withResolvers();
			held.set(words, promise);
			return resolve;
		};
		window.fetch = async (url, request) => {
			const route = String(url).split("/").at(-1), words = JSON.parse(request.body ?? "{}").q;
			sent.push(words === undefined ? route : "q=" + words);
			// Without the signal, the answer arrives even though it is no longer wanted.
			const response = await realFetch(url, { ...request, signal: null });
			await held.get(words);
			answered.push(words);
			return response;
		};
		window.events = [];
		for (const type of ["tsute-select", "tsute-submit", "tsute-error"]) {
			document.addEventListener(type, ({ detail }) => events.push(type + " " + (detail.hit?.id ?? detail.query ?? detail.error.message)));
		}
		window.box = document.querySelector("tsute-search");
		undefined; // the script's value, since React's elements are too deep to send back
	}`)
}
