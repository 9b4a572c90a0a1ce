package shardfmt

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
)

// maxRecentDeletes keeps a manifest small. Past it, the oldest cursors end early.
const maxRecentDeletes = 2048

const idHashBytes = 8

// RecentDeletes keeps a deleted document from returning through a cursor.
//
// A cursor reads an older generation, less the ids that the current one lacks. If a
// deleted id is put again, the cursor would show the document from before the delete.
// So the ids are remembered for as long as such a cursor can last, and one that
// returns ends the cursors that are older than its delete.
type RecentDeletes struct {
	// OldestCursor is the first generation that a cursor may still read.
	OldestCursor uint64 `json:"oldest_cursor,omitempty"`
	// Dropped is when documents last went without being listed here: by a build, by
	// retention or by being withheld. It is zero once no cursor from before can last.
	Dropped time.Time `json:"dropped,omitzero"`
	// Batches are in order of generation.
	Batches []DeletedIDs `json:"batches,omitempty"`
}

// DeletedIDs are those that one generation deleted.
type DeletedIDs struct {
	Generation uint64    `json:"generation"`
	At         time.Time `json:"at"`
	// Hashes has eight bytes for each id. The manifest must not name someone who was deleted.
	Hashes []byte `json:"hashes"`
}

// Add notes that a generation deletes some ids.
func (d *RecentDeletes) Add(generation uint64, at time.Time, ids []string) {
	if len(ids) == 0 {
		return
	}
	batch := DeletedIDs{Generation: generation, At: at}
	for _, id := range ids {
		batch.Hashes = binary.LittleEndian.AppendUint64(batch.Hashes, xxh3.HashString(id))
	}
	d.Batches = append(slices.Clip(d.Batches), batch)
	remembered := 0
	for _, b := range slices.Backward(d.Batches) {
		remembered += len(b.Hashes) / idHashBytes
		if remembered > maxRecentDeletes {
			d.EndCursorsBefore(b.Generation)
			return
		}
	}
}

// Finder returns a function that gives the last generation to delete an id, or 0.
func (d *RecentDeletes) Finder() func(id string) uint64 {
	byHash := map[uint64]uint64{}
	for _, b := range d.Batches {
		for rest := b.Hashes; len(rest) >= idHashBytes; rest = rest[idHashBytes:] {
			byHash[binary.LittleEndian.Uint64(rest)] = b.Generation
		}
	}
	return func(id string) uint64 { return byHash[xxh3.HashString(id)] }
}

// EndCursorsBefore ends the cursors on earlier generations, and forgets the deletes
// that only they could undo.
func (d *RecentDeletes) EndCursorsBefore(generation uint64) {
	d.OldestCursor = max(d.OldestCursor, generation)
	for len(d.Batches) > 0 && d.Batches[0].Generation <= generation {
		d.Batches = d.Batches[1:]
	}
}

// ForgetBefore forgets the deletes that are older than a time. Their cursors should
// have expired, and are ended in case a clock is wrong.
func (d *RecentDeletes) ForgetBefore(t time.Time) {
	if d.Dropped.Before(t) {
		d.Dropped = time.Time{}
	}
	for _, b := range slices.Backward(d.Batches) {
		if b.At.Before(t) {
			d.EndCursorsBefore(b.Generation)
			return
		}
	}
}
