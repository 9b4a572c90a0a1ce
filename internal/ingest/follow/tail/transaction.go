package tail

import (
	"bytes"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/follow"
	"github.com/tsute-search/tsute/shardfmt"
)

// maxHeldBytes is the size at which a transaction is passed on in parts.
const maxHeldBytes = 32 << 20

// row is a version of a row, in JSON.
type row struct {
	// key holds the id, or the two ends.
	key [2][]byte
	// object is needed only of a document's new version.
	object []byte
}

type change struct {
	op shardfmt.Op
	// id is a document's.
	id, line []byte
}

// transaction turns the rows that a transaction wrote into change lines.
type transaction struct {
	changes []change
	held    int
	// deletesCascade is set if a document's edges go with it, unreported.
	deletesCascade bool
}

// write notes a row's change. An insert has nothing before, and a delete nothing after.
func (x *transaction) write(t table, before, after *row) {
	if before != nil && (after == nil || !slices.EqualFunc(before.key[:], after.key[:], bytes.Equal)) {
		x.add(t.remove, before)
	}
	if after != nil {
		x.add(t.add, after)
	}
}

func (x *transaction) add(op shardfmt.Op, r *row) {
	start, end := []byte(`{"op":"`+op.String()+`",`), []byte("}")
	c := change{op: op, id: r.key[0]}
	switch op {
	case shardfmt.Put:
		c.line = slices.Concat(start, []byte(`"doc":`), r.object, end)
	case shardfmt.Delete:
		c.line = slices.Concat(start, []byte(`"id":`), r.key[0], end)
	default:
		c.line = slices.Concat(start, []byte(`"from":`), r.key[0], []byte(`,"to":`), r.key[1], end)
	}
	x.changes, x.held = append(x.changes, c), x.held+len(c.line)
}

func (x *transaction) tooLarge() bool { return x.held >= maxHeldBytes }

// undo keeps only the first n changes.
func (x *transaction) undo(n int) {
	for _, c := range x.changes[n:] {
		x.held -= len(c.line)
	}
	x.changes = x.changes[:n]
}

// take returns the changes so far and forgets them.
//
// It leaves out the delete of a document that is put again, which is how a move
// between partitions or a REPLACE is logged: that would cost a member their edges.
func (x *transaction) take(position string, at time.Time) follow.Entry {
	entry := follow.Entry{Position: position, At: at}
	putLater := map[string]bool{}
	for _, c := range slices.Backward(x.changes) {
		if c.op == shardfmt.Put && !x.deletesCascade {
			putLater[string(c.id)] = true
		}
		if c.op != shardfmt.Delete || !putLater[string(c.id)] {
			entry.Lines = append(entry.Lines, c.line)
		}
	}
	slices.Reverse(entry.Lines)
	x.changes, x.held = nil, 0
	return entry
}
