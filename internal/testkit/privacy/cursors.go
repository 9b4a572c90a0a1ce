package privacy

import (
	"slices"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// cursor is a search through the alias whose second page is asked for after every event.
type cursor struct {
	request plainscan.Request
	first   *search.Result
	index   *index
	then    view
	// deletes is how many its index had taken.
	deletes   int
	leftAlias bool
}

func (l *life) openCursor(x *index, v view, viewer string) {
	const mostOpen = 6
	r := l.newRequest(v, viewer)
	r.Limit = new(1)
	if l.typist.IntN(3) == 0 {
		r.Query = l.typist.NameQuery(namesakes...)
	} else if l.typist.IntN(2) == 0 {
		r = l.bySecondDegree(r)
	}
	if first := l.compare(Alias, v, r); first.Next != "" {
		l.cursors = append(l.cursors, &cursor{request: r, first: first, index: x, then: v, deletes: len(x.deleted)})
	}
	if len(l.cursors) > mostOpen {
		l.cursors = l.cursors[1:]
	}
}

func (l *life) checkCursors() {
	l.cursors = slices.DeleteFunc(l.cursors, func(c *cursor) bool { return !l.turnPage(c) })
}

// turnPage reports whether a cursor still works. It may end at any time, but until
// then shows exactly those whom its viewer might see both then and now.
func (l *life) turnPage(c *cursor) bool {
	r := c.request
	r.Limit = new(100)
	r.Cursor = c.first.Next
	got, err := l.site.Search(Alias, r.Text(), c.then.corpus)
	r.Cursor = ""
	mustEnd := l.whyCursorEnds(c)
	if search.HasCode(err, search.CursorExpired) {
		if mustEnd != "" {
			l.count("cursor: ends because " + mustEnd)
		}
		return false
	}
	l.must(err)
	if mustEnd != "" {
		l.Fatalf("a cursor on %s still works although %s", c.first.Generation, mustEnd)
	}
	// Whoever returns after a delete must not be shown as they were before it.
	now := c.index.clone()
	for _, id := range c.index.deleted[c.deletes:] {
		now.set(id, nil)
	}
	if err := c.then.scanner.Before(l.newView(now).scanner).CheckAfter(r, c.first, got); err != nil {
		l.Fatalf("a cursor on %s gave a wrong answer to %s\n%v\nthe answer: %s\nthen: %+v\nnow: %+v",
			c.first.Generation, plainscan.JSON(r), err, plainscan.JSON(got), *c.then.content, *now)
	}
	if got.Total < c.first.Total {
		l.count("cursor: goes on without someone")
	}
	return true
}

func (l *life) whyCursorEnds(c *cursor) string {
	serving := l.serving(c.request.Viewer)
	switch {
	case c.leftAlias:
		return "its index left the alias"
	case c.then.design.withdrawsField(c.index.design):
		return "a field was hidden or dropped"
	case c.index.design.withdrawsField(serving.design), len(serving.design.loosenings(c.index.design)) > 0:
		return "a stricter index took over"
	}
	return ""
}
