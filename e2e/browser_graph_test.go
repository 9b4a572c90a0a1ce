//go:build e2e

package e2e

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/tsute-search/tsute/internal/community"
	"github.com/tsute-search/tsute/internal/engine/search"
)

func (b *tab) expectTotal(total int) {
	b.t.Helper()
	expect(b, `parseInt(summary.firstChild.textContent.replace(",", ""))`, total)
}

const (
	firstDegree  = `#filters fieldset:first-child [data-key="=1"]`
	secondDegree = `#filters fieldset:first-child [data-key="=2"]`
)

func (b *tab) expectDegrees(first, second int) {
	b.t.Helper()
	want := []string{fmt.Sprint("1st ", first), fmt.Sprint("2nd ", second)}
	expect(b, each("#filters fieldset:first-child label", `textContent.replace(",", "")`), want)
}

// pressChain asks for a hit's chain, or closes it, by keyboard.
func (b *tab) pressChain(id string) {
	b.t.Helper()
	b.press(fmt.Sprintf(`#hits [data-id=%q] .chain-toggle`, id), kb.Enter)
}

func (b *tab) expectChain(steps ...string) {
	b.t.Helper()
	expect(b, each(".chain .steps", `textContent.replaceAll("\u00a0", " ")`), []string{strings.Join(steps, " → ")})
}

// asker is a viewer who has a home, a dozen friends and a long way to some people.
const asker = "7"

func TestPageAsksTheGraph(t *testing.T) {
	t.Setenv("TSUTE_JWT_SECRET", jwtSecret)
	s, files := buildCommunity(t, community.Options{People: crowd, Seed: 1, Weights: true, Places: true}, "")
	r := readRoll(t, files)
	key := strings.TrimSpace(run(t, s.args("keys", "create")...))
	guarded := start(t, s.args("serve", "--listen", "127.0.0.1:0", "--jwt-indexes", "*", "--jwt-issuer", "login", "--jwt-audience", "search")...).client()

	secrets := map[string]string{"key": key, "token": signJWT(asker, time.Hour)}
	tests := map[string]func(*tab, client, roll){
		"degrees": testDegrees, "suggestions": testSuggestions, "chains": testChains, "near me": testNearMe,
	}
	inEachBrowser(t, func(t *testing.T, br *browser) {
		for caller, secret := range secrets {
			for name, test := range tests {
				t.Run(caller+"/"+name, func(t *testing.T) {
					b := br.open(t, guarded.base+"/?q=&viewer="+asker)
					b.tolerated = "status of 401"
					b.signIn(secret)
					b.expectVisible("#try-words button", true)
					b.expectVisible("#hits .hit", true)
					test(b, client{t: t, base: guarded.base, token: key}, r)
				})
			}
		}
	})
}

func testDegrees(b *tab, c client, r roll) {
	first, second := len(r.at(1, "")), len(r.at(2, ""))
	b.expectDegrees(first, second)
	b.press(firstDegree, " ")
	b.expectTotal(first)
	b.expectHits(c.page(search.Request{Viewer: asker, Filter: "_friend"}))
	b.expectDegrees(first, second)
	b.press(secondDegree, " ")
	b.expectTotal(first + second)

	b.click(firstDegree)
	b.expectTotal(second)
	b.click(`#filters [data-key="=f"]`)
	first, second = len(r.at(1, "f")), len(r.at(2, "f"))
	b.expectTotal(second)
	b.expectDegrees(first, second)
	expect(b, `new URLSearchParams(location.search).getAll("is._hops")`, []string{"2"})

	b.reload()
	b.expectTotal(second)
	expect(b, each(firstDegree+", "+secondDegree, "checked"), []bool{false, true})
	b.choose("#sort", "Most mutual")
	b.expectHits(c.page(search.Request{Viewer: asker, Filter: "_hops = 2 AND gender = f", Sort: []string{"_mutual:desc"}}))
}

func testSuggestions(b *tab, c client, r roll) {
	request := search.Request{Viewer: asker, Filter: "id IN [" + strings.Join(r.at(2, ""), ", ") + "]", Sort: []string{"_closeness:desc"}}
	suggested := c.page(request)
	b.expectHits(suggested)
	b.expectTotal(suggested.Total)
	expect(b, each("#audience button", "ariaPressed"), []string{"true", "false"})
	var mutual []string
	for _, hit := range suggested.Hits {
		var names []string
		for _, id := range hit.Graph.Via {
			names = append(names, r.people[id].Name)
		}
		mutual = append(mutual, strings.Join(names, ", "))
	}
	expect(b, each("#hits .connection", `textContent.split(": ")[1].replace(/ and \d+ more$/, "")`), mutual)
	b.click("#next")
	request.Offset = pageSize
	b.expectHits(c.page(request))

	b.press("#q", "a")
	b.expectHits(c.page(search.Request{Viewer: asker, Query: "a"}))
	b.expectVisible("#audience", false)
	b.press("#q", kb.Backspace)
	b.expectHits(suggested)

	b.press("#everyone", kb.Enter)
	b.expectTotal(crowd)
	b.expectHits(c.page(search.Request{Viewer: asker}))
	b.click(`#filters [data-key="=f"]`)
	b.expectHits(c.page(search.Request{Viewer: asker, Filter: "gender = f"}))
	b.press("#may-know", kb.Enter)
	b.expectHits(suggested)
}

func testChains(b *tab, c client, r roll) {
	hasKey := evaluate[bool](b, `!viewer.disabled`)
	for hops := 2; hops <= 4; hops++ {
		to := r.people[r.at(hops, "")[0]]
		path := c.get("/v1/indexes/people/path?viewer=" + asker + "&to=" + to.ID).Path
		if len(path.People) != hops-1 {
			b.t.Fatalf("%s is %d hops away, and the path is %+v", to.ID, hops, path)
		}
		var names []string
		for i, person := range path.People {
			if hasKey || i == 0 {
				names = append(names, r.people[person.ID].Name)
			} else {
				names = append(names, "someone")
			}
		}
		names = append(names, to.Name)

		b.run(`q.focus(); q.select()`)
		b.insert(`"` + to.Name + `"`)
		b.expectHits(c.page(search.Request{Viewer: asker, Query: `"` + to.Name + `"`}))
		b.expectVisible(".chain, .in-chain", false)
		b.pressChain(to.ID)
		b.expectChain(append([]string{"You"}, names...)...)
		if hasKey {
			expect(b, each(".network-label.in-chain", "textContent"), names)
			expect(b, each(".network-paths.in-chain path", "tagName")+".length", hops)
		}
	}
	b.keys(kb.Enter)
	b.expectVisible(".chain, .in-chain", false)
}

func testNearMe(b *tab, c client, r roll) {
	const radius = 25
	neighbours := r.within(asker, radius)
	if len(neighbours) <= pageSize {
		b.t.Fatalf("the viewer has only %d neighbours", len(neighbours))
	}
	expect(b, each("#filters legend", "textContent")+`.includes("home")`, false)
	b.choose("#near", "Within 25")
	b.expectTotal(len(neighbours))
	expect(b, each("#hits .hit", "dataset.id"), neighbours[:pageSize])
	for i, text := range evaluate[[]string](b, each("#hits .distance", "textContent")) {
		var shown float64
		var unit string
		_, err := fmt.Sscanf(text, "%f %s away", &shown, &unit)
		must(b.t, err)
		km, want := shown*map[string]float64{"m": 0.001, "km": 1}[unit], r.km(asker, neighbours[i])
		if math.Abs(km-want) > 0.05*max(want, 0.02) {
			b.t.Errorf("%s is %.3f km away, and the page says %q", neighbours[i], want, text)
		}
	}
	expect(b, each("#hits .distance", "tagName")+".length", pageSize)

	b.reload()
	expect(b, each("#near, #sort", "selectedOptions[0].text"), []string{"Within 25 km", "Nearest first"})
	b.choose("#sort", "Best first")
	b.expectHits(c.page(search.Request{Viewer: asker, Filter: "id IN [" + strings.Join(neighbours, ", ") + "]"}))
	b.choose("#near", "Anywhere")
	b.expectTotal(len(r.at(2, "")))
	b.expectVisible("#hits .distance", false)
}

func TestPageDrawsStrongerTiesThicker(t *testing.T) {
	inEachBrowser(t, testPageDrawsStrongerTiesThicker)
}

func testPageDrawsStrongerTiesThicker(t *testing.T, br *browser) {
	const (
		schema = "name: people\nfields: {name: {type: text}}\n"
		docs   = `[{"id": "v", "name": "Vi"}, {"id": "a", "name": "Ann Hale"}, {"id": "b", "name": "Bo Hale"}, {"id": "c", "name": "Cy Hale"}]`
	)
	s := store(t.TempDir())
	run(t, s.args("build", "--schema", tempFile(t, "schema.yaml", schema), "--docs", tempFile(t, "docs.json", docs),
		"--edges", tempFile(t, "edges.csv", "from,to,w\nv,a,1\nv,b,100\nv,c,10\n"), "--edge-weight", "w")...)
	c := s.serve(t)
	// With alpha set, the scores shown come from the scorer in the page.
	b := br.openPage(t, c.base+"/?q=hale&viewer=v&alpha=1")
	b.expectScores(c.page(search.Request{Query: "hale", Viewer: "v"}))
	expect(b, each("#hits .hit", "dataset.id"), []string{"b", "c", "a"})
	expect(b, `network.innerText.includes("stronger the tie")`, true)

	// Each hit's line runs straight out from the centre, and the canvas has the same tie beneath it.
	const widths = `[...document.querySelectorAll(".network-paths path")].map((line) => {
		const canvas = document.querySelector(".network canvas");
		// Firefox's getPointAtLength misplaces points on some straight curves.
		const [x0, y0, , , , , x1, y1] = line.getAttribute("d").match(/[\d.]+/g).map(Number);
		const [x, y] = [(2 * x0 + x1) / 3, (2 * y0 + y1) / 3];
		const { data } = canvas.getContext("2d").getImageData(x - 8, y - 8, 16, 16);
		// A disc holds as much of a line at any angle.
		const inDisc = (pixel) => Math.hypot(pixel % 16 - 7.5, (pixel >> 4) - 7.5) <= 6;
		const ink = data.filter((_, i) => i % 4 === 3 && inDisc(i >> 2)).reduce((a, b) => a + b, 0);
		return { line: parseFloat(getComputedStyle(line).strokeWidth), ink };
	})`
	b.tolerated = "willReadFrequently"
	expect(b, `((w) => [w[0].line > w[1].line, w[1].line > w[2].line, w[0].ink > 1.3 * w[1].ink, w[1].ink > 1.3 * w[2].ink])(`+widths+`)`,
		[]bool{true, true, true, true})
}

func TestPageForViewersWhoLackSomething(t *testing.T) {
	inEachBrowser(t, testPageForViewersWhoLackSomething)
}

func testPageForViewersWhoLackSomething(t *testing.T, br *browser) {
	s := store(t.TempDir())
	s.buildFrom(t, "fields: {name: {type: text}, secret: {type: place, hidden: true}, home: {type: place}}\n", `[
		{"id": "a", "name": "Ann Hale", "home": [-33.87, -0.0000001]}, {"id": "b", "name": "Bo Hale", "secret": [1, 2]},
		{"id": "c", "name": "Cy Hale", "home": [-33.87, 0.05]}]`, "a,b\n")
	c := s.serve(t)

	// Ann has no second degree, and no chain to Cy.
	b := br.openPage(t, c.base+"/?q=&viewer=a")
	b.expectIDs("a", "b", "c")
	expect(b, each("#no-suggestions", `textContent.includes("no friends of friends")`), []bool{true})
	b.expectDegrees(1, 0)
	expect(b, each(`[data-id="c"] .facts dd`, "textContent"), []string{"33.87°S 0.05°E"})
	expect(b, each(".chain-toggle", `closest(".hit").dataset.id`), []string{"c"})
	b.pressChain("c")
	expect(b, each(".chain", `textContent.includes("no chain")`), []bool{true})

	b.navigate(c.base + "/?q=&viewer=a&near=7&lang=ja")
	b.expectIDs("a", "c")
	expect(b, each("#near", "selectedOptions[0].text"), []string{"7 km 以内"})
	expect(b, each(`[data-id="c"] .distance`, "textContent"), []string{"4.6 km 先"})

	// Bo has only a hidden place, and nobody has no friends, so what the URL asks of them is set aside.
	b.navigate(c.base + "/?q=hale&viewer=b&near=7&sort=home:asc")
	b.expectIDs("a", "b", "c")
	b.expectVisible("#near, .distance, #clear-filters", false)
	b.expectVisible(".near p", true)
	b.navigate(c.base + "/?q=hale&viewer=a&is._hops=1&sort=_closeness:desc&compare=1")
	b.expectIDs("b")
	expect(b, each("#baseline .hit", "dataset.id"), []string{"a", "b", "c"})
	b.click("#no-viewer")
	b.expectIDs("a", "b", "c")
	b.expectVisible("#filters, #audience, .chain-toggle", false)
}

// A real viewer past the limit takes millions of friendships, so a relay gives the server's refusal in its place.
func TestPageForAViewerPastTheLimitOfTheSecondDegree(t *testing.T) {
	inEachBrowser(t, testPageForAViewerPastTheLimitOfTheSecondDegree)
}

func testPageForAViewerPastTheLimitOfTheSecondDegree(t *testing.T, br *browser) {
	c := buildCrowd(t, "").serve(t)
	front := proxyTo(t, c, func(w http.ResponseWriter, _ *http.Request, asked search.Request) bool {
		if !strings.Contains(asked.Filter, "_hops") && !slices.Contains(asked.Facets, "_hops") {
			return false
		}
		http.Error(w, `{"error": {"code": "limit_exceeded", "message": "too many friendships"}}`, http.StatusBadRequest)
		return true
	})
	b := br.openPage(t, front+"/?q=&viewer="+asker)
	b.tolerated = "status of 400"
	b.expectHits(c.page(search.Request{Viewer: asker}))
	expect(b, each("#no-suggestions", `textContent.includes("too many")`), []bool{true})
	b.expectVisible(firstDegree, false)
	b.expectVisible(`#filters [data-key="=f"]`, true)

	b.navigate(front + "/?q=a&is._hops=2&viewer=" + asker)
	expect(b, `notice.innerText.includes("too many friendships")`, true)
	b.click(secondDegree)
	b.expectHits(c.page(search.Request{Viewer: asker, Query: "a"}))
}
