//go:build e2e

package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/visits"
	"github.com/tsute-search/tsute/web"
)

// asset returns the path of one of the page's scripts, given its name without the hash.
func asset(t *testing.T, name string) string {
	t.Helper()
	found, err := fs.Glob(web.Files, "assets/"+name+"-*.js")
	if err != nil || len(found) != 1 {
		t.Fatalf("the scripts named %s are %q, %v", name, found, err)
	}
	return "/web/" + found[0]
}

// endpoints returns the last part of each request's path.
func endpoints(requests []visits.Request) []string {
	var names []string
	for _, r := range requests {
		names = append(names, path.Base(r.Path))
	}
	return names
}

func testTwoVisits(t *testing.T, br *browser, c client) {
	const prefix = "/under/a/prefix"
	seen := &visits.Recorder{Next: http.StripPrefix(prefix, proxy(t, c))}
	address := listen(t, seen.ServeHTTP) + prefix + "/"

	b := br.openPage(t, address+"?q=a")
	b.expectHits(c.page(search.Request{Query: "a"}))
	if first := seen.Take(); len(first.Files) > 4 || len(first.Calls) > 6 || first.MostAtOnce > 4 {
		t.Errorf("the first visit took %+v", first)
	}

	b.press("#viewer", "7"+kb.Enter)
	b.expectVisible(picture, true)
	want := []string{path.Base(asset(t, "network")), "scorer.wasm", path.Base(asset(t, "worker"))}
	if diff := cmp.Diff(want, endpoints(seen.Take().Files)); diff != "" {
		t.Errorf("the files of the picture: %s", diff)
	}

	b.navigate("about:blank")
	b.navigate(address + "?q=a")
	b.expectHits(c.page(search.Request{Query: "a"}))
	b.press("#viewer", "7"+kb.Enter)
	b.expectVisible(picture, true)
	if diff := cmp.Diff([]visits.Request{{Path: prefix + "/", Status: http.StatusNotModified}}, seen.Take().Files); diff != "" {
		t.Errorf("the files of the second visit: %s", diff)
	}
}

func testOneRequestAState(t *testing.T, br *browser, c client) {
	seen := &visits.Recorder{Next: proxy(t, c)}
	b := br.openPage(t, listen(t, seen.ServeHTTP)+"/?q=&viewer=7&compare=1&is.gender=f&is._hops=2")
	r := search.Request{Viewer: "7", Filter: "gender = f AND _hops = 2"}
	b.expectHits(c.page(r))
	b.expectVisible(picture, true)
	var calls []string
	eventually(t, "the viewer is announced, and the suggested ones are checked", func() bool {
		for _, call := range seen.Take().Calls {
			if call.Status != http.StatusOK {
				t.Fatalf("a call failed: %+v", call)
			}
			calls = append(calls, path.Base(call.Path))
		}
		return slices.Contains(calls, "announce") && slices.Contains(calls, "search")
	})

	b.press("#q", "a")
	r.Query = "a"
	b.expectHits(c.page(r))
	expect(b, each("#baseline .hit", "dataset.id"), c.page(search.Request{Query: "a", Filter: "gender = f"}).ids())
	searches := slices.DeleteFunc(endpoints(seen.Take().Calls), func(name string) bool { return name == "nodes" })
	if diff := cmp.Diff([]string{"multi-search"}, searches); diff != "" {
		t.Errorf("the calls for a keystroke: %s", diff)
	}
}

func testBusyLazyFiles(t *testing.T, br *browser, c client) {
	refused := map[string]*atomic.Bool{asset(t, "network"): {}, asset(t, "worker"): {}, "/scorer.wasm": {}}
	next := proxy(t, c)
	b := br.open(t, listen(t, func(w http.ResponseWriter, r *http.Request) {
		if once := refused[r.URL.Path]; once != nil && !once.Swap(true) {
			refuseAsGateway(w, http.StatusTooManyRequests)
			return
		}
		next.ServeHTTP(w, r)
	})+"/?q=a&viewer=7")
	b.tolerated = "status of 429|disallowed MIME type"
	b.expectVisible(picture, true)
	for file, once := range refused {
		if !once.Load() {
			t.Errorf("%s was never asked for", file)
		}
	}
}

// After an upgrade, a page that was left open asks for files that the server has no more.
func testUpgrade(t *testing.T, br *browser, c client) {
	for _, name := range []string{"network", "worker"} {
		gone := asset(t, name)
		var loads atomic.Int32
		next := proxy(t, c)
		front := listen(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/" {
				loads.Add(1)
			}
			if r.URL.Path == gone && loads.Load() == 1 {
				r.URL.Path = "/web/assets/gone.js"
			}
			next.ServeHTTP(w, r)
		})
		// With alpha set, the hits wait for the picture's scorer, and must not wait for ever.
		b := br.openPage(t, front+"/?q=a&viewer=7&alpha=1")
		b.tolerated = "status of 404|disallowed MIME type"
		b.expectHits(c.page(search.Request{Query: "a", Viewer: "7"}))
		expect(b, each(".network-status", `textContent.includes("newer version")`), []bool{true})
		b.click(".network-retry")
		b.expectVisible(picture, true)
	}
}

func TestPageAsksMoreThanOneRequestHolds(t *testing.T) {
	inEachBrowser(t, testPageAsksMoreThanOneRequestHolds)
}

func testPageAsksMoreThanOneRequestHolds(t *testing.T, br *browser) {
	const fields = 12
	var schema, ann, bo, ticks string
	for i := range fields {
		schema += fmt.Sprintf(", f%d: {type: keyword}", i)
		ann += fmt.Sprintf(`, "f%d": "x"`, i)
		bo += fmt.Sprintf(`, "f%d": "y"`, i)
		ticks += fmt.Sprintf("&is.f%d=x", i)
	}
	s := store(t.TempDir())
	s.buildFrom(t, "fields: {name: {type: text}"+schema+"}\n", `[{"id": "a", "name": "Ann Hale"`+ann+`}, {"id": "b", "name": "Bo Hale"`+bo+`}]`, "a,b\n")
	address := s.serve(t).base + "/?q=hale&viewer=a&compare=1"
	counts := each(`#filters [data-key="=x"] ~ small`, "textContent")

	// The counts of the ticked fields alone are over ten searches.
	b := br.openPage(t, address+ticks)
	b.expectIDs("a")
	expect(b, counts, slices.Repeat([]string{"1"}, fields))

	// The last page takes all the hits that one request may ask for, which leaves none for the side by side.
	b.navigate(address + "&page=500")
	expect(b, counts, slices.Repeat([]string{"1"}, fields))
	expect(b, `notice.textContent`, "")
}
