package shardfmt

import (
	"math"
	"slices"
)

// A table is a numbered list of byte strings, in three sections:
//
//	NAME         the records, end to end
//	NAME.ends    per record: where it ends, from the start of its group; u16 if
//	             they all fit, else u32
//	NAME.groups  hot; u64: the number of records, where each group of 64 starts,
//	             and the size of NAME
const (
	groupSize = 64
	// A cold reader fetches a group up to this size along with its ends, which
	// saves a round of reads.
	smallGroup = 32 << 10
)

type tableWriter struct {
	blob   *blobWriter
	name   string
	start  uint64
	groups []uint64
	ends   []uint32
}

// newTableWriter starts a table. Nothing else may be written until it is closed.
func newTableWriter(w *blobWriter, name string) *tableWriter {
	return &tableWriter{blob: w, name: name, start: w.begin()}
}

func (t *tableWriter) add(record []byte) {
	if len(t.ends)%groupSize == 0 {
		t.groups = append(t.groups, t.blob.size-t.start)
	}
	t.blob.write(record)
	t.ends = append(t.ends, uint32(t.blob.size-t.start-t.groups[len(t.groups)-1]))
}

func (t *tableWriter) close() {
	t.blob.hotSection(t.name+".groups", raw(slices.Concat([]uint64{uint64(len(t.ends))}, t.groups, []uint64{t.blob.size - t.start})))
	t.blob.end(t.name, t.start)
	if len(t.ends) > 0 && slices.Max(t.ends) <= math.MaxUint16 {
		t.blob.section(t.name+".ends", narrow[uint16](t.ends))
	} else {
		t.blob.section(t.name+".ends", raw(t.ends))
	}
}

type table struct {
	data, ends region
	groups     []uint64
	count      int
}

func openTable(r *Reader, b *Blob, name string) table {
	t := table{data: r.section(b, name), ends: r.section(b, name+".ends")}
	head := all[uint64](r, r.section(b, name+".groups"))
	if r.Incomplete() {
		return t
	}
	if len(head) < 2 || head[0] > t.ends.size || uint64(len(head)) != (head[0]+groupSize-1)/groupSize+2 {
		r.fail(b, "table %q has the wrong number of groups", name)
		return t
	}
	t.count = int(head[0])
	t.groups = head[1:]
	return t
}

// ends is a stretch of a table's NAME.ends, in whichever of the two widths it has.
type ends struct {
	short []uint16
	long  []uint32
}

func (e *ends) at(i int) uint32 {
	if e.short != nil {
		return uint32(e.short[i])
	}
	return e.long[i]
}

func (t *table) readEnds(r *Reader, first, n int) (e ends, ok bool) {
	if t.ends.size == 2*uint64(t.count) {
		e.short = values[uint16](r, t.ends, first, n)
	} else {
		e.long = values[uint32](r, t.ends, first, n)
	}
	return e, len(e.short)+len(e.long) == n
}

// locate returns where record i lies in the data.
func (t *table) locate(r *Reader, i int) (offset, size uint64, ok bool) {
	if i >= t.count {
		r.fail(t.data.blob, "it points past the end of a table")
		return 0, 0, false
	}
	// A record starts where the one before it ends, or at 0 if it is the first of its group.
	before := min(i%groupSize, 1)
	e, ok := t.readEnds(r, i-before, 1+before)
	if !ok {
		return 0, 0, false
	}
	start := e.at(0) * uint32(before)
	return t.groups[i/groupSize] + uint64(start), uint64(e.at(before) - start), true
}

func (t *table) record(r *Reader, i int) []byte {
	offset, size, ok := t.locate(r, i)
	if ok {
		b, _ := r.bytes(t.data, offset, size)
		return b
	}
	// Its offset has yet to be fetched. Asking for its whole group now saves a round.
	if r.err == nil {
		if start, end := t.groups[i/groupSize], t.groups[i/groupSize+1]; end-start <= smallGroup {
			r.bytes(t.data, start, end-start)
		}
	}
	return nil
}

// run is consecutive records of a table, starting with the first of a group.
type run struct {
	data   []byte
	ends   ends
	groups []uint64
}

// run reads n records from the given one in a single round.
func (t *table) run(r *Reader, first, n int) (run, bool) {
	groups := t.groups[first/groupSize : (first+n+groupSize-1)/groupSize+1]
	data, ok := r.bytes(t.data, groups[0], groups[len(groups)-1]-groups[0])
	e, endsOK := t.readEnds(r, first, n)
	return run{data, e, groups}, ok && endsOK
}

func (u *run) record(i int) []byte {
	group := u.data[u.groups[i/groupSize]-u.groups[0]:]
	if i%groupSize == 0 {
		return group[:u.ends.at(i)]
	}
	return group[u.ends.at(i-1):u.ends.at(i)]
}
