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

// Row is a version of a row, in JSON.
type Row struct {
	// Key holds the id, or the two ends.
	Key [2][]byte
	// Object is needed only of a document's new version.
	Object []byte
	// Weight is that of an edge's new version, if its table has weights.
	Weight []byte
}

type change struct {
	op shardfmt.Op
	// id is a document's.
	id, line []byte
}

// Transaction turns the rows that a transaction wrote into change lines.
type Transaction struct {
	changes []change
	// held is the size of their lines.
	held int
	// DeletesCascade is set if deleting a document's row deletes the rows of its edges
	// without logging them.
	DeletesCascade bool
}

// Write adds a row's change. An insert has nothing before, and a delete nothing after. An
// update that changes the key removes the old one first.
func (x *Transaction) Write(t Table, before, after *Row) {
	if before != nil && (after == nil || !slices.EqualFunc(before.Key[:], after.Key[:], bytes.Equal)) {
		x.add(t.remove, before)
	}
	if after != nil {
		x.add(t.Add, after)
	}
}

func (x *Transaction) add(op shardfmt.Op, r *Row) {
	c := change{op: op, id: r.Key[0], line: lineOf(op, r)}
	x.changes = append(x.changes, c)
	x.held += len(c.line)
}

func lineStart(op shardfmt.Op) []byte { return []byte(`{"op":"` + op.String() + `",`) }

func lineOf(op shardfmt.Op, r *Row) []byte {
	start, end := lineStart(op), []byte("}")
	switch {
	case op == shardfmt.Put:
		return slices.Concat(start, []byte(`"doc":`), r.Object, end)
	case op == shardfmt.Delete:
		return slices.Concat(start, []byte(`"id":`), r.Key[0], end)
	case op == shardfmt.Link && r.Weight != nil:
		end = slices.Concat([]byte(`,"weight":`), r.Weight, end)
	}
	return slices.Concat(start, []byte(`"from":`), r.Key[0], []byte(`,"to":`), r.Key[1], end)
}

// Len returns the number of changes held.
func (x *Transaction) Len() int { return len(x.changes) }

// TooLarge reports whether the changes should be taken before the transaction ends.
func (x *Transaction) TooLarge() bool { return x.held >= maxHeldBytes }

// Undo keeps only the first n changes.
func (x *Transaction) Undo(n int) {
	for _, c := range x.changes[n:] {
		x.held -= len(c.line)
	}
	x.changes = x.changes[:n]
}

// Take returns the changes so far and forgets them.
//
// A REPLACE, or a move between partitions, is logged as a delete and an insert. Deleting a
// document removes its edges from the index, so Take leaves out the delete of a document
// that is put again later, unless the database has deleted the edges too.
func (x *Transaction) Take(position string, at time.Time) changelog.Entry {
	entry := changelog.Entry{Position: position, At: at}
	putLater := map[string]bool{}
	for _, c := range slices.Backward(x.changes) {
		if c.op == shardfmt.Put && !x.DeletesCascade {
			putLater[string(c.id)] = true
		}
		if c.op != shardfmt.Delete || !putLater[string(c.id)] {
			entry.Lines = append(entry.Lines, c.line)
		}
	}
	slices.Reverse(entry.Lines)
	*x = Transaction{DeletesCascade: x.DeletesCascade}
	return entry
}
