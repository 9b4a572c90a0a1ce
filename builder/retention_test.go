package builder

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsute-search/tsute/builder/compact"
	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

const (
	day             = 24 * time.Hour
	retentionSchema = "name: people\nfields: {at: {type: time}}\nretention: {field: at, keep: 10d}\n"
)

// withClock runs a test on a clock that starts in 2000, and that only sleeping moves.
// The store outlasts it, so a second call finds the traces of a clock that ran ahead.
func (s *site) withClock(ahead time.Duration, test func(*site)) {
	synctest.Test(s.T, func(t *testing.T) {
		time.Sleep(ahead)
		inner := &site{T: t, store: s.store, asJob: s.asJob}
		inner.writers = writer.New(s.store, writer.Options{Notice: inner.notice})
		defer inner.writers.Close()
		test(inner)
	})
}

func (s *site) tidyAfter(d time.Duration) {
	s.Helper()
	time.Sleep(d)
	s.ok(must(s.writers.Writer(s.Context(), "people")).Tidy(s.Context()))
}

// documentsAged returns a document for each of some ages in days, with that as its id.
func TestABlockOnAPaddedIDOutlastsItsExpiredRow(t *testing.T) {
	bothWays(t, func(s *site) {
		const schema = "name: people\nid: id\nfields:\n  name: {type: text}\n  seen: {type: time}\nretention: {field: seen, keep: 30d}\n"
		o := s.input(schema, "id,name,seen\nann,Ann,\n\" bo\",Bo,1990-01-01\n")
		o.Blocks = s.files("blocks.csv", "from,to\nann,\" bo\"\n")
		s.ok(s.build(o))
		s.apply(`{"op":"put","doc":{"id":" bo","name":"Bo"}}`)
		s.sees("ann", "ann")
		s.sees("cy", " bo|ann")
	})
}

func documentsAged(days ...int) string {
	text := "id,at\n"
	for _, n := range days {
		text += fmt.Sprintf("%d,%s\n", n, time.Now().Add(-time.Duration(n)*day).Format(time.RFC3339))
	}
	return text
}

func (s *site) expectErased(text string) {
	s.Helper()
	if left := filesHolding(s.T, s.store.String(), text); left != nil {
		s.Errorf("%s is still in %q", text, left)
	}
}

func TestRetentionRunsHoweverOftenBuildsCome(t *testing.T) {
	bothWays(t, func(s *site) {
		s.withClock(0, func(s *site) {
			// An expired row still replaces an earlier one.
			docs := strings.Replace(documentsAged(1, 9, 11), "9,", "nine,", 1) + "gone,2000-01-01\ngone,1990-01-01\n"
			s.ok(s.build(s.input(retentionSchema, docs)))
			s.sees("", "1|nine")
			edges := s.input(retentionSchema, "")
			edges.Edges = s.files("edges.csv", "1,2\n")
			for i := range 8 {
				time.Sleep(5 * time.Hour)
				if i%2 == 0 {
					s.ok(s.build(edges))
				} else {
					s.ok(s.rebuild(retentionSchema, false, func() {}))
				}
			}
			s.sees("", "1")
			s.tidyAfter(0)
			s.tidyAfter(time.Hour)
			s.expectErased("nine")
		})
	})
}

func TestAClockThatJumpsEmptiesNoIndex(t *testing.T) {
	for _, jump := range []time.Duration{20 * day, 365 * day} {
		s := newSite(t)
		s.withClock(0, func(s *site) {
			s.ok(s.build(s.input(retentionSchema, documentsAged(1, 2, 9)+"leaver,\n")))
			s.apply(`{"op":"delete","id":"leaver"}`)
		})
		s.withClock(jump, func(s *site) {
			s.tidyAfter(0)
			s.tidyAfter(time.Hour)
			s.sees("", "1|2|9")
			s.noticed("the option TrustClock")
			s.expectErased("leaver")
		})
		s.withClock(36*time.Hour, func(s *site) { // put right
			s.tidyAfter(0)
			s.sees("", "1|2")
			s.noticed("retention dropped 1 document of people")
		})
	}
}

func TestABuildByAFastClockEmptiesNoIndex(t *testing.T) {
	bothWays(t, func(s *site) {
		var docs string
		s.withClock(0, func(s *site) {
			docs = documentsAged(1, 2, 3) + "timeless,\n"
			s.ok(s.build(s.input(retentionSchema, docs)))
		})
		s.withClock(365*day, func(s *site) {
			s.refused(s.build(s.input(retentionSchema, docs)), "clock is 365 days past")
			s.sees("", "1|2|3|timeless")
		})
	})
}

func TestRetentionCatchesUpAfterALongPause(t *testing.T) {
	newSite(t).withClock(0, func(s *site) {
		s.ok(s.build(s.input(retentionSchema, documentsAged(1, 7, 9))))
		s.tidyAfter(60 * day)
		s.tidyAfter(day)
		s.sees("", "1|7")
		s.tidyAfter(day)
		s.sees("", "1")
		if c := must(compact.Run(s.Context(), s.index(), compact.Options{TrustClock: true})); c.Expired != 1 || c.RetentionLag != 0 {
			s.Errorf("with the clock trusted: %+v", c)
		}
	})
}

func TestErasureOutlastsAWrongClock(t *testing.T) {
	const now = 400 * day
	for _, wrong := range []time.Duration{now + 365*day, now - 365*day} {
		s := newSite(t)
		s.withClock(now, func(s *site) { s.ok(s.build(s.input(openSchema, members))) })
		s.withClock(wrong, func(s *site) {
			s.ok(s.build(s.input(openSchema, members)))
			s.apply(`{"op":"put","doc":{"id":"leaver"}}`)
			// Work that is killed there leaves its hold and its turn.
			draft := must(s.index().Begin(s.Context()))
			ctx, kill := context.WithCancel(s.Context())
			s.ok(draft.LeaseWithTurn(ctx, "build", time.Minute))
			kill()
		})
		s.withClock(now, func(s *site) {
			s.apply(`{"op":"delete","id":"leaver"}`)
			s.tidyAfter(erasurePeriod)
			s.tidyAfter(17 * time.Minute)
			s.expectErased("leaver")
		})
	}
}

func TestAJobThatNobodyRunsDelaysNoErasure(t *testing.T) {
	for name, c := range map[string]struct {
		stop      func(*site, *job.Board, job.Ref)
		resumable bool
	}{
		"failed":  {func(s *site, b *job.Board, ref job.Ref) { s.ok(b.Fail(s.Context(), ref, "broken")) }, false},
		"killed":  {func(*site, *job.Board, job.Ref) { time.Sleep(61 * time.Minute) }, false},
		"running": {func(*site, *job.Board, job.Ref) { time.Sleep(20 * time.Minute) }, true},
	} {
		t.Run(name, func(t *testing.T) {
			newSite(t).withClock(0, func(s *site) {
				o := s.input(openSchema, members+"oldtimer,,\n")
				s.ok(s.build(o))
				board := pipeline.Jobs(s.writers, nil)
				ref := must(must(pipeline.ProposeBuild(s.Context(), s.writers.Store(), pipeline.Options(o))).Start(s.Context(), board, 1))
				s.ok(board.Task(s.Context(), job.Task{Ref: ref, Round: must(board.Step(s.Context(), ref)).Round}))
				c.stop(s, board, ref)

				s.apply(`{"op":"put","doc":{"id":"newcomer"}}`)
				s.apply(`{"op":"delete","id":"newcomer"}`, `{"op":"delete","id":"oldtimer"}`)
				must(compact.Run(s.Context(), s.index(), compact.Options{}))
				must(s.index().Collect(s.Context(), catalog.CollectOptions{ExpireCursors: true}))
				err := board.Resume(s.Context(), ref, 0)
				if c.resumable {
					s.ok(err)
					must(board.RunLocally(s.Context(), ref))
					s.sees("", "ann|bo|cy")
					return
				}
				s.refused(err, "start it again")
				s.expectErased("newcomer")
				s.expectErased("oldtimer")
			})
		})
	}
}

func TestOldBuildsGoByThemselves(t *testing.T) {
	newSite(t).withClock(0, func(s *site) {
		for _, id := range []string{"firstcomer", "secondcomer", "thirdcomer"} {
			s.ok(s.build(s.input(openSchema, members+id+",,\n")))
		}
		s.tidyAfter(time.Hour)
		s.expectErased("firstcomer")
		s.tidyAfter(6 * day)
		if filesHolding(s.T, s.store.String(), "secondcomer") == nil {
			s.Error("the build before went early")
		}
		s.tidyAfter(day)
		s.expectErased("secondcomer")
	})
}
