package requery

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// The watches of a fake database's plan.
const (
	watchUsers = iota
	watchCompanies
	watchEdges
	watchBlocks
)

// tables are those of a fake database at one moment.
type tables struct {
	// employers has each user's company, and companies each company's name.
	employers, companies map[string]string
	// edges has each row's weight.
	edges  map[[2]string]int
	blocks map[[2]string]bool
}

func (t tables) clone() tables {
	return tables{maps.Clone(t.employers), maps.Clone(t.companies), maps.Clone(t.edges), maps.Clone(t.blocks)}
}

func (t tables) document(id string) string {
	return fmt.Sprintf(`{"id":%q,"company":%q}`, id, t.companies[t.employers[id]])
}

// fakeDatabase keeps every version of its tables. Version n is the result of the nth transaction.
type fakeDatabase struct {
	log chan cdc.Transaction
	// beforeView is called as a view is opened, and returns the version that it sees. It is
	// given the oldest that it may.
	beforeView func(oldest int) int
	// isUnsure is set if a view cannot tell which transactions it sees.
	isUnsure bool

	mu       sync.Mutex
	versions []tables
	failure  error
	// open is set while a view is.
	open    bool
	queries int
}

func newFakeDatabase() *fakeDatabase {
	empty := tables{map[string]string{}, map[string]string{}, map[[2]string]int{}, map[[2]string]bool{}}
	return &fakeDatabase{log: make(chan cdc.Transaction, 10_000), versions: []tables{empty}, beforeView: func(oldest int) int { return oldest }}
}

func value(id string) cdc.Value { return cdc.Value{Text: id, Bound: "text:" + id} }

func row(watch int, ids ...string) cdc.Row {
	r := cdc.Row{Watch: watch}
	for _, id := range ids {
		r.Values = append(r.Values, value(id))
	}
	return r
}

// commit logs what write returns, and returns the new version.
func (d *fakeDatabase) commit(write func(tables) cdc.Transaction) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	next := d.versions[len(d.versions)-1].clone()
	t := write(next)
	version := len(d.versions)
	d.versions = append(d.versions, next)
	t.Commit = version
	t.Offset = uint64(version)
	t.Position = fmt.Sprint(version)
	t.At = time.Now()
	t.CaughtUp = true
	d.log <- t
	return version
}

func (d *fakeDatabase) version(n int) tables {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.versions[n]
}

func (d *fakeDatabase) Next(ctx context.Context) (cdc.Transaction, error) {
	select {
	case t, isOpen := <-d.log:
		if !isOpen {
			return t, d.failure
		}
		return t, nil
	case <-ctx.Done():
		return cdc.Transaction{}, ctx.Err()
	}
}

func (d *fakeDatabase) View(_ context.Context, commits []any) (cdc.View, error) {
	version := d.beforeView(commits[len(commits)-1].(int))
	d.open = true
	return fakeView{d, d.version(version), version}, nil
}

func (*fakeDatabase) Acknowledge(context.Context, string) error { return nil }
func (*fakeDatabase) Close() error                              { return nil }

type fakeView struct {
	database *fakeDatabase
	tables
	version int
}

func (v fakeView) Offset() uint64 { return uint64(v.version) }
func (v fakeView) Close()         { v.database.open = false }

func (v fakeView) Sees(commit any) bool { return !v.database.isUnsure && commit.(int) <= v.version }

func (v fakeView) Touched(_ context.Context, _ cdc.Watch, rows [][]cdc.Value, use func(cdc.Value)) error {
	v.database.queries++
	for _, row := range rows {
		for id, company := range v.employers {
			if company == row[0].Text {
				use(value(id))
			}
		}
	}
	return nil
}

func (v fakeView) Documents(_ context.Context, ids []cdc.Value, use func(string, []byte)) error {
	v.database.queries++
	for _, id := range ids {
		if _, exists := v.employers[id.Text]; exists {
			use(id.Text, []byte(v.document(id.Text)))
		}
	}
	return nil
}

func (v fakeView) Pairs(_ context.Context, part cdc.Part, wanted [][2]cdc.Value, use func(cdc.Pair)) error {
	v.database.queries++
	isWanted := func(ends [2]string) bool {
		return slices.ContainsFunc(wanted, func(w [2]cdc.Value) bool {
			return (w[0].IsNull() || w[0].Text == ends[0]) && (w[1].IsNull() || w[1].Text == ends[1])
		})
	}
	for ends, weight := range v.edges {
		if part == cdc.Edges && isWanted(ends) {
			use(cdc.Pair{Ends: ends, Weight: fmt.Sprint(weight)})
		}
	}
	for ends := range v.blocks {
		if part == cdc.Blocks && isWanted(ends) {
			use(cdc.Pair{Ends: ends})
		}
	}
	return nil
}
