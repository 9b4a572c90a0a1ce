package builder

import (
	"strconv"
	"testing"

	"github.com/tsute-search/tsute/builder/compact"
	"github.com/tsute-search/tsute/builder/rollback"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// send commits an op that no change line asks for.
func (s *site) send(op shardfmt.Op, ids ...string) {
	b := writer.Batch{Schema: s.head().Schema}
	for _, id := range ids {
		b.Changes = append(b.Changes, shardfmt.Change{Op: op, ID: id})
	}
	must(must(s.writers.Writer(s.Context(), "people")).Commit(s.Context(), b))
}

func TestARemoveErasesTheDocumentAndKeepsItsEdges(t *testing.T) {
	bothWays(t, func(s *site) {
		o := s.input(openSchema, "id,name\nann,Ann\nbo,zyzzyva\ncy,Cy\n")
		o.Edges = s.files("edges.csv", "from,to\nann,bo\n")
		s.ok(s.build(o))
		s.ok(s.buildWhile(o, func() { s.send(shardfmt.Remove, "bo") }))
		s.sees("", "ann|cy")
		s.ok(s.rollback(rollback.Options{}))
		s.sees("", "ann|cy")
		must(compact.Run(s.Context(), s.index(), compact.Options{}))
		must(s.index().Collect(s.Context(), catalog.CollectOptions{ExpireCursors: true}))
		if left := filesHolding(s.T, o.Store, "zyzzyva"); left != nil {
			s.Errorf("the document is still in %q", left)
		}
		if edges := s.storedTies(); edges[[2]string{"ann", "bo"}] != 1 {
			s.Errorf("the edges are %v", edges)
		}
		s.apply(put("bo", "Bo"))
		s.sees("", "ann|bo|cy")
	})
}

func TestARemoveEndsOnlyCursorsThatCouldShowItsDocument(t *testing.T) {
	var strangers []string
	for i := range 5000 {
		strangers = append(strangers, strconv.Itoa(i))
	}
	for name, test := range map[string]struct {
		before  func(*site)
		removed []string
		ends    bool
	}{
		"a member":              {func(*site) {}, []string{"bo"}, true},
		"ids without documents": {func(*site) {}, strangers, false},
		"someone withheld":      {func(s *site) { s.send(shardfmt.Withhold, "bo") }, []string{"bo"}, true},
		"someone left out":      {func(s *site) { s.ok(s.build(s.input(openSchema, "id,name\nann,Ann\ncy,Cy\n"))) }, []string{"bo"}, true},
	} {
		s := newSite(t)
		s.ok(s.build(s.input(openSchema, members)))
		cursor := s.head().Generation
		s.apply(put("di", "Di"))
		test.before(s)
		s.send(shardfmt.Remove, test.removed...)
		s.apply(put(test.removed[0], "Back"))
		if d := s.head().Deletes; (d.OldestCursor > cursor) != test.ends || len(d.Batches) > 0 {
			t.Errorf("%s: the recent deletes are %+v", name, d)
		}
	}
}

func TestUnlinkAllAndUnblockAllTouchNothingElse(t *testing.T) {
	bothWays(t, func(s *site) {
		o := s.input(openSchema, "id,name\nann,Ann\nbo,Bo\ncy,Cy\n")
		o.Edges = s.files("edges.csv", "from,to\nann,bo\nbo,cy\nann,cy\n")
		o.Blocks = s.files("blocks.csv", "from,to\nann,bo\nbo,cy\nann,cy\n")
		s.ok(s.build(o))
		s.ok(s.buildWhile(o, func() { s.send(shardfmt.UnlinkAll, "bo") }))
		s.sees("bo", "bo")
		s.send(shardfmt.UnblockAll, "bo")
		s.sees("bo", "ann|bo|cy")
		s.sees("ann", "ann|bo")
		if edges := s.storedTies(); edges[[2]string{"ann", "cy"}] != 1 || edges[[2]string{"ann", "bo"}]+edges[[2]string{"bo", "cy"}] != 0 {
			s.Errorf("the edges are %v", edges)
		}
	})
}
