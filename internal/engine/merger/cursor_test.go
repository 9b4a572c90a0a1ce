package merger

import (
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
)

func TestCursorLastsItsLifetimeFromEachPage(t *testing.T) {
	f := newFixture(t, 2, people(30), "")
	first := f.search(search.Request{})
	f.now = f.now.Add(search.CursorLifetime)
	second := f.search(search.Request{Cursor: first.Next})
	f.now = f.now.Add(time.Second)
	f.refuse(search.Request{Cursor: first.Next}, search.CursorExpired, "15 minutes")
	third := f.search(search.Request{Cursor: second.Next})
	if got := ids(first) + ids(second) + ids(third); got != repeat(30, "%03d ") || third.Next != "" {
		t.Errorf("got %s, then %q", got, third.Next)
	}
}

func TestCursorStaysOnItsGeneration(t *testing.T) {
	f := newFixture(t, 2, people(30), "")
	page := f.search(search.Request{})
	f.publish(3, people(25)+"000a,new,a\n015a,new,a\n", "")
	if fresh := f.search(search.Request{}); fresh.Generation != "2" || fresh.Total != 27 {
		t.Errorf("a new search has %d from generation %s", fresh.Total, fresh.Generation)
	}
	got := ids(page)
	for page.Next != "" {
		if page = f.search(search.Request{Cursor: page.Next}); page.Generation != "1" || page.Total != 25 {
			t.Fatalf("a later page has %d from generation %s", page.Total, page.Generation)
		}
		got += ids(page)
	}
	if got != repeat(25, "%03d ") { // without those who left, or those who came
		t.Errorf("got %s", got)
	}
}

func TestCursorNeverShowsADeletedDocument(t *testing.T) {
	const deleteOne, putOne = `{"op":"delete","id":"001"}`, `{"op":"put","doc":{"id":"001","name":"bo"}}`
	for name, c := range map[string]struct {
		meanwhile func(*fixture)
		// hits is empty if the cursor has to end.
		hits string
	}{
		"others are put": {func(f *fixture) {
			f.apply(deleteOne)
			f.apply(`{"op":"put","doc":{"id":"003"}}`, `{"op":"put","doc":{"id":"9"}}`)
		}, "002 003 "},
		"a build lacks them":     {func(f *fixture) { f.apply(deleteOne); f.publish(1, "000,a,a\n002,a,a\n", "") }, "002 "},
		"put in a later batch":   {func(f *fixture) { f.apply(deleteOne); f.apply(putOne) }, ""},
		"put in the same batch":  {func(f *fixture) { f.apply(deleteOne, putOne) }, ""},
		"built in again":         {func(f *fixture) { f.apply(deleteOne); f.publish(1, people(4), "") }, ""},
		"left out, then deleted": {func(f *fixture) { f.publish(1, people(1), ""); f.apply(deleteOne); f.apply(putOne) }, ""},
		"among too many to note": {func(f *fixture) { f.apply(deleteOne, repeat(3000, `{"op":"delete","id":"x%d"}`+"\n")); f.apply(putOne) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 2, people(4), "")
			r := search.Request{Sort: []string{"id:asc"}, Limit: new(1)}
			r.Cursor, r.Limit = f.search(r).Next, nil
			c.meanwhile(f)
			if c.hits == "" {
				f.refuse(r, search.CursorExpired, "changed too much")
			} else if got := ids(f.search(r)); got != c.hits {
				t.Errorf("got %s, want %s", got, c.hits)
			}
			// A cursor from afterwards goes on through later changes.
			r.Cursor, r.Limit = "", new(1)
			r.Cursor = f.search(r).Next
			f.apply(`{"op":"put","doc":{"id":"zed"}}`)
			if got := f.search(r); len(got.Hits) != 1 {
				t.Errorf("a later cursor got %+v", got)
			}
		})
	}
}

func TestCursorBelongsToOneSearch(t *testing.T) {
	f := newFixture(t, 2, people(30), "")
	next := f.search(search.Request{}).Next
	foreign := newFixture(t, 2, people(30), "").search(search.Request{}).Next
	for _, r := range []search.Request{
		{Cursor: next, Query: "ann"},
		{Cursor: next, Viewer: "001"},
		{Cursor: next, Filter: "tags = a"},
		{Cursor: next, Sort: []string{"id:desc"}},
		{Cursor: next, Weights: map[string]float64{"graph": 0}},
		{Cursor: next[:len(next)-4]},
		{Cursor: "?"},
		{Cursor: foreign},
	} {
		f.refuse(r, search.BadCursor, "cursor")
	}
	f.refuse(search.Request{Cursor: next, Offset: 3}, search.BadRequest, "offset")
	if got := ids(f.search(search.Request{Cursor: next, Limit: new(2), Explain: true})); got != "010 011 " {
		t.Errorf("with another limit: got %s", got)
	}
}

func TestShallowPagingEndsAtTheWindow(t *testing.T) {
	f := newFixture(t, 2, repeat(search.MaxWindow+50, "%05d,ann,a\n"), "")
	for _, offset := range []int{0, 8999} {
		r, seen := search.Request{Offset: offset, Limit: new(700), Fields: []string{}, Shallow: true}, offset
		var page *search.Result
		for page == nil || page.Next != "" {
			page = f.search(r)
			r.Cursor, seen = page.Next, seen+len(page.Hits)
		}
		if last := page.Hits[len(page.Hits)-1].ID; seen != search.MaxWindow || last != "09999" || page.Total != search.MaxWindow+50 {
			t.Errorf("from %d: paged through %d of %d, up to %s", offset, seen, page.Total, last)
		}
	}
	f.refuse(search.Request{Offset: search.MaxWindow - 9, Shallow: true}, search.LimitExceeded, "API key")

	// Someone else's cursor leads no further.
	near := f.search(search.Request{Offset: search.MaxWindow - 12}).Next
	if page := f.search(search.Request{Cursor: near, Shallow: true}); ids(page) != "09998 09999 " || page.Next != "" {
		t.Errorf("got %s, then %q", ids(page), page.Next)
	}
	f.refuse(search.Request{Cursor: f.search(search.Request{Cursor: near}).Next, Shallow: true}, search.LimitExceeded, "10000")
}
