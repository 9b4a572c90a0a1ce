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
	// rows has the distinct values of each watch, by keyOf.
	rows []map[string][]cdc.Value
	// cascades has the ids of Transaction.Cascades, by their text.
	cascades map[string]cdc.Value
	keys     int
	commits  []any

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
	t := &touched{cascades: map[string]cdc.Value{}}
	for range plan.Watches {
		t.rows = append(t.rows, map[string][]cdc.Value{})
	}
	return t
}

func (t *touched) isEmpty() bool { return t.keys == 0 }

func (t *touched) isFull() bool { return t.keys+len(t.commits) >= maxRoundKeys }

func (t *touched) add(x cdc.Transaction) {
	t.addRows(x)
	if len(x.Rows)+len(x.Cascades) > 0 {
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
		key := keyOf(row.Values)
		if _, isKnown := t.rows[row.Watch][key]; !isKnown {
			t.rows[row.Watch][key] = row.Values
			t.keys++
		}
	}
	for _, id := range x.Cascades {
		t.cascades[id.Text] = id
		t.keys++
	}
}

func keyOf(values []cdc.Value) string {
	var key strings.Builder
	for _, v := range values {
		key.WriteString(strconv.Itoa(len(v.Bound)) + ":" + v.Bound)
	}
	return key.String()
}

// rowsOf returns the values of a watch, in an order that depends on nothing else.
func (t *touched) rowsOf(watch int) [][]cdc.Value {
	var rows [][]cdc.Value
	for _, key := range slices.Sorted(maps.Keys(t.rows[watch])) {
		rows = append(rows, t.rows[watch][key])
	}
	return rows
}

// end returns the entry that ends the round.
func (t *touched) end() changelog.Entry {
	return changelog.Entry{Position: t.position, CaughtUp: t.caughtUp}
}
