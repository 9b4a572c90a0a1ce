package requery

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
	"github.com/tsute-search/tsute/shardfmt"
)

// index has a document's JSON under its id, an edge's weight under "a-b", and a block under "a>b".
type index map[string]string

func edgeKey(a, b string) string { return min(a, b) + "-" + max(a, b) }

// built returns what a build would make of some tables.
func built(t tables) index {
	x := index{}
	for id := range t.employers {
		x[id] = t.document(id)
	}
	for ends, weight := range t.edges {
		x[edgeKey(ends[0], ends[1])] = fmt.Sprint(max(weight, t.edges[[2]string{ends[1], ends[0]}]))
	}
	for ends := range t.blocks {
		x[ends[0]+">"+ends[1]] = "blocked"
	}
	return x
}

type follower struct {
	*testing.T
	log   changelog.Log
	index index
}

func follow(t *testing.T, d *fakeDatabase, interval time.Duration) follower {
	source := sourcefile.Source{
		Docs:   sourcefile.Docs{Query: "…", Watch: []sourcefile.Watch{{Table: "users", Column: "id"}, {Table: "companies", Query: "… :id"}}},
		Edges:  sourcefile.Pairs{Table: "edges", Columns: []string{"a", "b"}, Weight: "w"},
		Blocks: sourcefile.Pairs{Table: "blocks", Columns: []string{"a", "b"}},
	}
	plan := cdc.NewPlan(database.Postgres, source, &schema.Schema{ID: "id"}, nil)
	log := New(t.Context(), d, &plan, interval)
	t.Cleanup(func() { log.Close() })
	return follower{t, log, index{}}
}

// round applies entries up to one with a position, and returns that.
func (f follower) round() int {
	f.Helper()
	for {
		entry, err := f.log.Next(f.Context())
		if err != nil {
			f.Fatal(err)
		}
		f.apply(entry)
		if position, err := strconv.Atoi(entry.Position); err == nil {
			return position
		}
	}
}

func (f follower) apply(e changelog.Entry) {
	for _, c := range e.Changes {
		separator, isPair := map[shardfmt.Op]string{shardfmt.UnlinkAll: "-", shardfmt.UnblockAll: ">"}[c.Op]
		if !isPair {
			delete(f.index, c.ID)
			continue
		}
		maps.DeleteFunc(f.index, func(key, _ string) bool {
			return strings.HasPrefix(key, c.ID+separator) || strings.HasSuffix(key, separator+c.ID)
		})
	}
	for _, line := range e.Lines {
		var c struct {
			Op, From, To string
			Doc          json.RawMessage
			Weight       int
		}
		if err := json.Unmarshal(line, &c); err != nil {
			f.Fatal(err)
		}
		switch c.Op {
		case "put":
			f.index[strings.Split(string(c.Doc), `"`)[3]] = string(c.Doc)
		case "link":
			f.index[edgeKey(c.From, c.To)] = fmt.Sprint(max(c.Weight, 1))
		case "unlink":
			delete(f.index, edgeKey(c.From, c.To))
		case "block":
			f.index[c.From+">"+c.To] = "blocked"
		case "unblock":
			delete(f.index, c.From+">"+c.To)
		}
	}
}

// writeAtRandom returns a transaction of a few writes.
func writeAtRandom(random *rand.Rand) func(tables) cdc.Transaction {
	return func(t tables) (x cdc.Transaction) {
		for range 1 + random.IntN(4) {
			users := random.Perm(6)
			a, b, company := fmt.Sprint("u", users[0]), fmt.Sprint("u", users[1]), fmt.Sprint("c", random.IntN(3))
			switch ends := [2]string{a, b}; random.IntN(9) {
			case 0, 1:
				t.employers[a] = company
				x.Rows = append(x.Rows, row(watchUsers, a))
			case 2:
				delete(t.employers, a)
				x.Rows = append(x.Rows, row(watchUsers, a))
			case 3:
				t.companies[company] = fmt.Sprint(random.Int())
				x.Rows = append(x.Rows, row(watchCompanies, company))
			case 4, 5:
				t.edges[ends] = 1 + random.IntN(3)
				x.Rows = append(x.Rows, row(watchEdges, a, b))
			case 6:
				delete(t.edges, ends)
				x.Rows = append(x.Rows, row(watchEdges, a, b))
			case 7:
				t.blocks[ends] = true
				maps.DeleteFunc(t.blocks, func(other [2]string, _ bool) bool { return other == [2]string{b, a} })
				x.Rows = append(x.Rows, row(watchBlocks, a, b), row(watchBlocks, b, a))
			case 8:
				maps.DeleteFunc(t.edges, func(other [2]string, _ int) bool { return other[0] == a })
				maps.DeleteFunc(t.blocks, func(other [2]string, _ bool) bool { return other[1] == a })
				x.Cascades = append(x.Cascades, row(watchEdges, a), row(watchBlocks, a))
			}
		}
		return x
	}
}

// Transactions commit while a view is opened, and it sees some of them. After each round the
// index must be just what a build from that view would be, and so never show half a transaction.
// Where the view can tell what it sees, the position must cover all of that.
func TestEachRoundEqualsABuild(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		d := newFakeDatabase()
		d.isUnsure = seed%2 == 0
		last, seen := 0, 0
		d.beforeView = func(oldest int) int {
			for range random.IntN(3) {
				last = d.commit(writeAtRandom(random))
			}
			oldest = max(oldest, seen)
			seen = oldest + random.IntN(last-oldest+1)
			return seen
		}
		f := follow(t, d, 0)
		for position := 0; last < 100; {
			if position == last {
				last = d.commit(writeAtRandom(random))
			}
			if position = f.round(); position > seen || position < seen && !d.isUnsure {
				t.Fatalf("seed %d: the position is %d, but the view saw %d", seed, position, seen)
			}
			if diff := cmp.Diff(built(d.version(seen)), f.index); diff != "" {
				t.Fatalf("seed %d, version %d: -built +followed:\n%s", seed, seen, diff)
			}
		}
	}
}

func join(id string) func(tables) cdc.Transaction {
	return func(t tables) cdc.Transaction {
		t.employers[id] = "c"
		return cdc.Transaction{Rows: []cdc.Row{row(watchUsers, id)}}
	}
}

func TestChangesWithinAnIntervalShareTheirQueries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newFakeDatabase()
		f := follow(t, d, time.Second)
		go func() {
			for i := range 100 {
				d.commit(join(fmt.Sprint(i)))
				time.Sleep(19 * time.Millisecond)
			}
		}()
		for f.round() < 100 {
			continue
		}
		if d.queries != 3 || len(f.index) != 100 {
			t.Errorf("%d queries for %d documents, want one at once and one for each second", d.queries, len(f.index))
		}
	})
}

func TestALargeRoundHidesFirstAndHoldsNoView(t *testing.T) {
	const members = 30_000
	d := newFakeDatabase()
	f := follow(t, d, 0)
	d.commit(func(t tables) cdc.Transaction {
		for i := range members {
			t.employers[fmt.Sprint(i)] = "c"
		}
		t.blocks[[2]string{"1", "2"}] = true
		return cdc.Transaction{Rows: []cdc.Row{row(watchCompanies, "c"), row(watchBlocks, "1", "2"), row(watchUsers, "1")}}
	})
	first, err := f.log.Next(t.Context())
	f.log.(*rounds).refreshing.Wait() // though nothing more is taken
	if err != nil || first.Position != "" || len(first.Lines) != 1 || !strings.Contains(string(first.Lines[0]), `"block"`) || d.open {
		t.Fatalf("%d lines at %q, with the view open: %v, %v", len(first.Lines), first.Position, d.open, err)
	}
	f.apply(first)
	for _, wantBulk := range []bool{false, true} {
		entry, err := f.log.Next(t.Context())
		if f.apply(entry); err != nil || entry.Bulk != wantBulk || f.index["1"] == "" {
			t.Fatalf("bulk is %v and the named document %q, want %v: %v", entry.Bulk, f.index["1"], wantBulk, err)
		}
	}
	f.round()
	if want := 2 + members/batchSize; len(f.index) != members+1 || d.queries != want {
		t.Errorf("%d subjects after %d queries, want %d", len(f.index), d.queries, want)
	}
}

func TestWhatCameBeforeAFailureIsPassedOn(t *testing.T) {
	d := newFakeDatabase()
	d.commit(join("1"))
	d.failure = changelog.Unloggedf("users was truncated")
	close(d.log)
	f := follow(t, d, time.Hour)
	if f.round() != 1 || len(f.index) != 1 {
		t.Errorf("got %v", f.index)
	}
	if _, err := f.log.Next(t.Context()); !errors.Is(err, changelog.ErrUnlogged) {
		t.Errorf("got %v", err)
	}
}
