package main

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder/progress"
)

func TestTextWidth(t *testing.T) {
	for text, want := range map[string]int{"abc": 3, "山田": 4, "ｶﾞｽ": 3, "か\u3099": 2, "e\u0301": 1, "👩‍👩‍👧": 2} {
		if got := plainCell(text).width(); got != want {
			t.Errorf("%q is %d wide, want %d", text, got, want)
		}
	}
}

func TestClip(t *testing.T) {
	tests := []struct {
		cell cell
		want string
	}{
		{plainCell("0123456789"), "0123456789"},
		{plainCell("0123456789a"), "012345678…"},
		{plainCell("あいうえおか"), "あいうえ…"},
		{plainCell("far too far to the ").add(matched, "hit"), "…the hit"},
		{plainCell("far too far to the ").add(matched, "hit").add("", " and on"), "…the hit …"},
	}
	for _, tt := range tests {
		if got := tt.cell.clip(10).String(); got != tt.want {
			t.Errorf("%q clipped is %q, want %q", tt.cell, got, tt.want)
		}
	}
}

func TestHitsTable(t *testing.T) {
	hits := []tsute.Hit{
		{
			ID: "7", Score: 2.5, Graph: &tsute.Connection{Hops: 2, Mutual: 3},
			Doc:        map[string]any{"name": "山田 花子", "age": int64(9), "bio": "Photography, jazz and long walks"},
			Highlights: map[string][]tsute.Span{"name": {{Text: "山田", Match: true}, {Text: " 花子"}}},
		},
		{ID: "12", Score: 1, Doc: map[string]any{"name": "a\x1b[2J\nb\u202e\u009b", "age": int64(31)}},
	}
	tests := map[string]struct {
		screen screen
		want   string
	}{
		"pipe": {screen{}, `
id  name       bio                               age  connection        score
7   山田 花子  Photography, jazz and long walks    9  3 mutual friends  2.500
12  a�[2J b�                                      31                    1.000
`},
		"narrow": {screen{width: 58}, `
id  name       bio                 connection        score
7   山田 花子  Photography, jazz…  3 mutual friends  2.500
12  a�[2J b�                                         1.000
No room for age; choose with --fields
`},
	}
	view := resultView{fields: []string{"name", "bio", "empty", "age"}}
	for name, tt := range tests {
		var got strings.Builder
		tt.screen.w = &got
		view.printHits(&tt.screen, hits)
		if diff := cmp.Diff(tt.want[1:], got.String()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
	var coloured strings.Builder
	view.printHits(&screen{w: &coloured, colour: true}, hits)
	wantText(t, coloured.String(), "7   \x1b[1;33m山田\x1b[0m 花子  Photo")
}

func TestStatus(t *testing.T) {
	for width, want := range map[int]string{
		0:  "reading: 25% of 4.0 kB\nnotice\nreading: 75% of 4.0 kB\nsorting: 1,200 edges\n",
		80: "\r\x1b[Kreading: 25% of 4.0 kB\r\x1b[Knotice\n\r\x1b[Kreading: 75% of 4.0 kB\r\x1b[Ksorting: 1,200 edges\r\x1b[K",
	} {
		var got strings.Builder
		s := newStatus(&screen{w: &got, width: width})
		read := func(done int64) {
			s.progress(progress.Report{Stage: "reading", Done: done, Total: 4000, Unit: "bytes"})
		}
		read(1000)
		s.shown = time.Now().Add(time.Hour)
		read(2000)
		s.say("notice")
		s.shown = time.Now().Add(-time.Hour)
		read(3000)
		s.progress(progress.Report{Stage: "sorting", Done: 1200, Unit: "edges"})
		s.clear()
		if got.String() != want {
			t.Errorf("width %d: got %q, want %q", width, got.String(), want)
		}
	}
}
