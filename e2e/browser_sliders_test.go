//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tsute-search/tsute/internal/engine/search"
)

func TestSlidersBreakTiesAsTheServerDoes(t *testing.T) {
	example := store(t.TempDir())
	run(t, example.args("build", "--schema", "../example/schema.yaml", "--docs", "../example/members.csv", "--edges", "../example/friendships.csv")...)
	// By UTF-16, which JavaScript compares, the emoji would come before the full-width letter.
	oddIDs := store(t.TempDir())
	oddIDs.buildFrom(t, "fields: {name: {type: text}}\n", `[{"id": "😀", "name": "Al Smith"}, {"id": "ｚ", "name": "Bo Smith"},
		{"id": "10", "name": "Cy Smith"}, {"id": "1", "name": "Di Smith"}, {"id": "9", "name": "Ed Smith"}]`, "42,😀\n42,9\n9,10\n")
	servers := []client{example.serve(t), oddIDs.serve(t)}

	inEachBrowser(t, func(t *testing.T, br *browser) {
		b := br.open(t, "about:blank")
		for _, c := range servers {
			c.t = t
			want := c.page(search.Request{Query: "smith", Viewer: "42", Weights: map[string]float64{"graph": 0}})
			wantOtherOrder(t, want, c.page(search.Request{Query: "smith", Viewer: "42"}))
			b.navigate(c.base + "/?q=smith&viewer=42&weight=0")
			b.expectScores(want)
			b.expectText("#arrows", "through the sliders")
		}

		// Settings that are the index's own re-rank nothing.
		b.navigate(servers[0].base + "/?q=smith&viewer=42&weight=2&alpha=1")
		b.expectIDs("3", "5", "7", "8")
		expect(b, `reranked.textContent`, "")
	})
}

func testArrowsFollowTheSliders(t *testing.T, br *browser, c client) {
	r := search.Request{Query: "smith", Viewer: "7"}
	loaded, nobody := c.page(r), c.page(search.Request{Query: "smith"})
	r.Filter, r.Weights = "id IN ["+strings.Join(loaded.ids(), ", ")+"]", map[string]float64{"graph": 0}
	tuned := c.page(r)
	wantOtherOrder(t, loaded, tuned)
	b := br.openPage(t, c.base+"/?q=smith&viewer=7&compare=1")
	b.expectHits(loaded)
	b.press("#graph-weight", kb.Home)
	b.expectHits(tuned)

	want := map[string][]string{}
	for with, id := range tuned.ids() {
		without := slices.Index(nobody.ids(), id)
		switch {
		case without < 0:
		case without > with:
			want[id] = slices.Repeat([]string{fmt.Sprint("↑", without-with)}, 2)
		case without < with:
			want[id] = slices.Repeat([]string{fmt.Sprint("↓", with-without)}, 2)
		default:
			want[id] = []string{"=", "="}
		}
	}
	if len(want) < 2 {
		t.Fatalf("only %q are in both columns", want)
	}
	expect(b, `Object.fromEntries([...baseline.children]
		.map(({ dataset: { id } }) => [id, [...lists.querySelectorAll('[data-id="' + id + '"] .move')].map((e) => e.textContent)])
		.filter(([, arrows]) => arrows.length === 2))`, want)
}

// The pool has one place past the second degree. Alpha decides whether it goes to x, who is reached
// once through people with few friends, or to y, who is reached four times through people with more.
func TestTheWiderCircleFollowsAlpha(t *testing.T) {
	const docs = `[{"id": "v", "name": "Vi"}, {"id": "x", "name": "Xi Hale"}, {"id": "y", "name": "Yo Hale"}]`
	edges := "v,a\na,b\nb,x\nv,c\n"
	for i := range 4 {
		edges += fmt.Sprintf("c,d%d\nd%[1]d,y\nd%[1]d,e%[1]d\nd%[1]d,f%[1]d\n", i)
	}
	circle := func(alpha int) (client, []string) {
		s := store(t.TempDir())
		s.buildFrom(t, fmt.Sprintf("fields: {name: {type: text}}\ngraph: {alpha: %d, keep: [100, 6]}\n", alpha), docs, edges)
		c := s.serve(t)
		var ids []string
		for _, hit := range c.page(search.Request{Query: "hale", Viewer: "v"}).Hits {
			if hit.Graph != nil {
				ids = append(ids, hit.ID)
			}
		}
		return c, ids
	}
	c, before := circle(0)
	_, after := circle(100)
	if len(before) != 1 || len(after) != 1 || before[0] == after[0] {
		t.Fatalf("the wider circle goes from %q to %q", before, after)
	}

	inEachBrowser(t, func(t *testing.T, br *browser) {
		b := br.openPage(t, c.base+"/?q=hale&viewer=v")
		labelled := each("#hits .hit:has(.hop3)", "dataset.id")
		expect(b, labelled, before)
		b.press("#alpha", kb.End)
		expect(b, labelled, after)
	})
}

// The one mutual friend has no document, so via is empty, and too many friends for the scorer to read.
func TestThePictureHasEverySecondDegreeHit(t *testing.T) {
	s := store(t.TempDir())
	s.buildFrom(t, "fields: {name: {type: text}}\ngraph: {max_fanout: 2}\n",
		`[{"id": "v", "name": "Vi"}, {"id": "a", "name": "Ann Hale"}, {"id": "b", "name": "Bo Hale"}]`, "v,ghost\nghost,a\nghost,b\n")
	address := s.serve(t).base + "/?q=hale&viewer=v"
	inEachBrowser(t, func(t *testing.T, br *browser) {
		b := br.openPage(t, address)
		expect(b, each("#hits .connection", "textContent"), []string{"2nd · 1 mutual friend", "2nd · 1 mutual friend"})
		expect(b, each(".network-labels button", "ariaLabel"), []string{"Ann Hale, a friend of a friend", "Bo Hale, a friend of a friend"})
	})
}
