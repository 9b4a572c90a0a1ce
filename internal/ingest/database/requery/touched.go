package requery

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// maxRoundKeys is the number of keys and commits at which a round is full. It bounds memory.
const maxRoundKeys = 100_000

// touched is what a stretch of the log has said.
type touched struct {
	// rows and cascades have a set for each watch, and keys is the size of them all.
	rows, cascades []rowSet
	keys           int
	commits        []any

	// hasNews is set once there has been a transaction, even a heartbeat.
	hasNews bool
	// position is that of the last whole transaction, and at the time of the last one with rows.
	position string
	at       time.Time
	caughtUp bool
	// isCurrent is set if the last transaction is near the end of the log.
	isCurrent bool
}

func newTouched(plan *cdc.Plan) *touched {
	t := new(touched)
	for range plan.Watches {
		t.rows = append(t.rows, rowSet{})
		t.cascades = append(t.cascades, rowSet{})
	}
	return t
}

func (t *touched) isEmpty() bool { return t.keys == 0 }

func (t *touched) isFull() bool { return t.keys+len(t.commits) >= maxRoundKeys }

func hasRows(x cdc.Transaction) bool { return len(x.Rows)+len(x.Cascades) > 0 }

func (t *touched) add(x cdc.Transaction) {
	t.addRows(x)
	if hasRows(x) {
		t.commits = append(t.commits, x.Commit)
		t.at = x.At
	}
	t.hasNews = true
	t.position = cmp.Or(x.Position, t.position)
	t.caughtUp = x.CaughtUp
	t.isCurrent = x.CaughtUp || x.Position != "" && cdc.IsRecent(x.At)
}

// addRows takes a transaction's keys, and leaves the position where it is.
func (t *touched) addRows(x cdc.Transaction) {
	for _, row := range x.Rows {
		t.keys += t.rows[row.Watch].add(row.Values)
	}
	for _, row := range x.Cascades {
		t.keys += t.cascades[row.Watch].add(row.Values)
	}
}

// end returns the entry that ends the round.
func (t *touched) end() changelog.Entry {
	return changelog.Entry{Position: t.position, CaughtUp: t.caughtUp}
}

// rowSet has the distinct values that a watch has seen.
type rowSet map[string][]cdc.Value

// add returns by how many the set has grown.
func (s rowSet) add(values []cdc.Value) int {
	var key strings.Builder
	for _, v := range values {
		key.WriteString(strconv.Itoa(len(v.Bound)) + ":" + v.Bound)
	}
	before := len(s)
	s[key.String()] = values
	return len(s) - before
}

// sorted returns the rows in an order that depends on nothing else.
func (s rowSet) sorted() (rows [][]cdc.Value) {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		rows = append(rows, s[key])
	}
	return rows
}
