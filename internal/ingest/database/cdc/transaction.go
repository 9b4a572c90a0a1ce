package cdc

import (
	"bytes"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/shardfmt"
)

// maxHeldBytes is the size at which a transaction is passed on in parts.
const maxHeldBytes = 32 << 20

// row is a version of a row, in JSON.
type Row struct {
	// key holds the id, or the two ends.
	Key [2][]byte
	// object is needed only of a document's new version.
	Object []byte
}

type change struct {
	op shardfmt.Op
	// id is a document's.
	id, line []byte
}

// transaction turns the rows that a transaction wrote into change lines.
type Transaction struct {
	Changes []change
	held    int
	// deletesCascade is set if a document's edges go with it, unreported.
	DeletesCascade bool
}

// write notes a row's change. An insert has nothing before, and a delete nothing after.
func (x *Transaction) Write(t Table, before, after *Row) {
	if before != nil && (after == nil || !slices.EqualFunc(before.Key[:], after.Key[:], bytes.Equal)) {
		x.add(t.remove, before)
	}
	if after != nil {
		x.add(t.Add, after)
	}
}

func (x *Transaction) add(op shardfmt.Op, r *Row) {
	start, end := []byte(`{"op":"`+op.String()+`",`), []byte("}")
	c := change{op: op, id: r.Key[0]}
	switch op {
	case shardfmt.Put:
		c.line = slices.Concat(start, []byte(`"doc":`), r.Object, end)
	case shardfmt.Delete:
		c.line = slices.Concat(start, []byte(`"id":`), r.Key[0], end)
	default:
		c.line = slices.Concat(start, []byte(`"from":`), r.Key[0], []byte(`,"to":`), r.Key[1], end)
	}
	x.Changes, x.held = append(x.Changes, c), x.held+len(c.line)
}

func (x *Transaction) TooLarge() bool { return x.held >= maxHeldBytes }

// undo keeps only the first n changes.
func (x *Transaction) Undo(n int) {
	for _, c := range x.Changes[n:] {
		x.held -= len(c.line)
	}
	x.Changes = x.Changes[:n]
}

// take returns the changes so far and forgets them.
//
// It leaves out the delete of a document that is put again, which is how a move
// between partitions or a REPLACE is logged: that would cost a member their edges.
func (x *Transaction) Take(position string, at time.Time) changelog.Entry {
	entry := changelog.Entry{Position: position, At: at}
	putLater := map[string]bool{}
	for _, c := range slices.Backward(x.Changes) {
		if c.op == shardfmt.Put && !x.DeletesCascade {
			putLater[string(c.id)] = true
		}
		if c.op != shardfmt.Delete || !putLater[string(c.id)] {
			entry.Lines = append(entry.Lines, c.line)
		}
	}
	slices.Reverse(entry.Lines)
	x.Changes, x.held = nil, 0
	return entry
}
