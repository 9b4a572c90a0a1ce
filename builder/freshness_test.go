package builder

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/builder/compact"
	"github.com/tsute-search/tsute/builder/rollback"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/ingest/export"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/shardfmt"
)

// export copies the index, or else the input of a build, and returns a build from the copy.
func (s *site) export(files *Options) Options {
	to := must(folder.Open(s.TempDir()))
	o := export.Options{Index: s.index()}
	if files != nil {
		o = export.Options{Docs: export.Input{Locations: files.Docs}, Edges: export.Input{Locations: files.Edges}}
	}
	time.Sleep(20 * time.Millisecond) // the times of files lag by a tick of the kernel's clock
	must(export.Run(s.Context(), to, o))
	time.Sleep(20 * time.Millisecond)
	from := s.input(guardedSchema, "")
	from.Docs, from.Edges = []string{to.String()}, []string{to.String()}
	return from
}

func (s *site) community() Options {
	o := s.input(guardedSchema, members+"di,Di,f\ned,Ed,f\n")
	o.Edges = s.files("edges.csv", "ann,cy\nann,di\nann,ed\n")
	o.Blocks = s.files("blocks.csv", "from,to\nbo,ed\n")
	return o
}

var laterChanges = []string{
	`{"op":"delete","id":"cy"}`,
	`{"op":"put","doc":{"id":"di","private":true}}`,
	`{"op":"block","from":"ed","to":"ann"}`,
	`{"op":"put","doc":{"id":"flo"}}`,
}

func TestABuildFromAnExportGetsTheChangesSince(t *testing.T) {
	for _, ofIndex := range []bool{true, false} {
		bothWays(t, func(s *site) {
			files := s.community()
			s.ok(s.build(files))
			s.apply(`{"op":"put","doc":{"id":"early"}}`)
			from, want := s.export(&files), "ann|flo"
			if ofIndex {
				from, want = s.export(nil), "ann|early|flo"
				from.Blocks = from.Docs
			}
			for _, change := range laterChanges {
				s.apply(change)
			}
			collect := func() { must(s.index().Collect(s.Context(), catalog.CollectOptions{})) }
			for range 2 {
				s.ok(s.buildWhile(from, collect))
				s.sees("ann", want)
				if edges := s.head().Graph.Edges; edges != 2 {
					s.Errorf("%d edges, want those of Di and Ed", edges)
				}
			}
			from.DiscardChanges = true
			s.ok(s.build(from))
			s.expect(search.Request{Filter: "id IN [cy, di, flo]"}, "cy|di")
		})
	}
}

func TestAnExportOfOneKindLeavesTheOthersAlone(t *testing.T) {
	s := newSite(t)
	s.ok(s.build(s.community()))
	from := s.export(nil)
	s.apply(`{"op":"delete","id":"cy"}`)
	s.ok(s.build(s.input(guardedSchema, members)))
	from.Docs = nil
	s.ok(s.build(from))
	s.sees("ann", "ann|cy")
	s.expect(search.Request{Viewer: "ann", Filter: "_friend"}, "")
}

func TestAnExportThatCannotCatchUpIsRefused(t *testing.T) {
	erase := func(s *site) {
		s.apply(laterChanges...)
		must(compact.Run(s.Context(), s.index(), compact.Options{}))
		must(s.index().Collect(s.Context(), catalog.CollectOptions{ExpireCursors: true}))
	}
	bothWays(t, func(s *site) {
		files := s.community()
		s.ok(s.build(files))
		ofIndex, ofFiles := s.export(nil), s.export(&files)
		erase(s)
		s.refused(s.build(ofIndex), "no longer keeps", "the option DiscardChanges")
		s.refused(s.build(ofFiles), "no longer keeps", "the option DiscardChanges")
		s.sees("ann", "ann|flo")

		// What was collected before an export is no obstacle to it.
		ofIndex = s.export(nil)
		s.ok(s.build(ofIndex))
		s.ok(s.build(s.export(&files)))
		s.refused(s.build(ofIndex), "a build has replaced the index's documents")
	})
}

func TestWhichBuildsMakeAPositionStale(t *testing.T) {
	bothWays(t, func(s *site) {
		s.ok(s.build(s.community()))
		w := must(s.writers.Writer(s.Context(), "people"))
		must(w.Commit(s.Context(), writer.Batch{Schema: s.head().Schema, Source: "log", To: "1"}))
		stale := func(after, want string) {
			s.Helper()
			if got := strings.Join(s.head().Logs["log"].Stale, " "); got != want {
				s.Errorf("after %s, %q is stale, want %q", after, got, want)
			}
		}
		s.ok(s.build(s.export(nil)))
		s.ok(s.rebuild(guardedSchema, false, func() {}))
		stale("an export and a rebuild", "")
		s.ok(s.build(s.input(guardedSchema, members)))
		must(compact.Run(s.Context(), s.index(), compact.Options{}))
		stale("files", "documents")
		s.ok(s.rollback(rollback.Options{}))
		stale("undoing that", "")
		buildSnapshot(s.Context(), s.community(), "2")
		stale("a snapshot", "")
		s.ok(s.rollback(rollback.Options{}))
		stale("undoing a snapshot", "documents edges blocks")
		must(w.Commit(s.Context(), writer.Batch{Schema: s.head().Schema, Source: "log", From: "2", To: "2", Repairs: s.head().Built}))
		stale("a restart", "")
	})
}

func TestAnIndexIsNoFresherForItsOwnExport(t *testing.T) {
	bothWays(t, func(s *site) {
		s.ok(s.build(s.community()))
		w := must(s.writers.Writer(s.Context(), "people"))
		must(w.Commit(s.Context(), writer.Batch{Schema: s.head().Schema, Source: "log", To: "1"}))
		s.ok(s.build(s.input(guardedSchema, members)))
		s.ok(s.build(s.export(nil)))
		if stale := s.head().Logs["log"].Stale; !slices.Equal(stale, []string{"documents"}) {
			s.Errorf("%q is stale, want the documents that came from files", stale)
		}
	})
}

func TestAnExportOutlastsABuildFromItByASlowClock(t *testing.T) {
	s := newSite(t)
	s.ok(s.build(s.community()))
	from := s.export(nil)
	s.withClock(0, func(s *site) { s.ok(s.build(from)) })
	s.ok(s.build(from))
}

func TestAChangeUndoesNoFileThatMayBeNewer(t *testing.T) {
	bothWays(t, func(s *site) {
		s.ok(s.build(s.community()))
		from := s.export(nil)
		s.apply(`{"op":"put","doc":{"id":"cy","private":false}}`, `{"op":"put","doc":{"id":"di","private":false}}`)
		from.Docs = append(from.Docs, s.files("later.csv", "id,name,private\ncy,Cy,t\n")...)
		s.ok(s.build(from))
		s.sees("", "ann|di|ed")
		s.expect(search.Request{Unrestricted: true, Filter: "id = cy"}, "cy")
	})
}

func TestARebuildThatAddsAHidingFieldAsksForItsValues(t *testing.T) {
	s := newSite(t)
	s.ok(s.build(s.input(openSchema, members)))
	w := must(s.writers.Writer(s.Context(), "people"))
	must(w.Commit(s.Context(), writer.Batch{Schema: s.head().Schema, Source: "log", To: "1"}))
	s.ok(s.rebuild(guardedSchema, false, func() {}))
	if stale := s.head().Logs["log"].Stale; !slices.Equal(stale, []string{shardfmt.NewFields}) {
		s.Errorf("%q is stale, want the new fields", stale)
	}
}
