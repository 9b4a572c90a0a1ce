package transform

import (
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"strings"

	"github.com/tsute-search/tsute/builder/intern"
	"github.com/tsute-search/tsute/builder/shuffle"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/shardfmt"
)

// A transform has two stages. Choose lists the documents in order, in batches. Each batch is
// then a task that Run carries out. A document is listed as a pair: its number, and the
// position of its segment in workspace.Segments.

// batchesPerChunk bounds the sections of a chunk, each of which is one batch.
const batchesPerChunk = 1000

// Choose lists the documents of the workspace's base that are to be transformed. It reads only
// the columns that the filter and the order name. The output's Count is that of the documents.
func (s Spec) Choose(ctx context.Context, w *workspace.Workspace, sh shuffle.Shuffle, name string) (chosen shuffle.Output, err error) {
	filter, order, err := s.Compile(w.Schema)
	if err != nil {
		return chosen, err
	}
	runs := &runHeap{descending: order.Descending}
	for i, ref := range workspace.Segments(w.Draft.Base()) {
		r := &run{segment: uint32(i)}
		if r.docs, err = w.Select(ctx, ref, filter); err != nil {
			return chosen, err
		}
		if len(r.docs) == 0 {
			continue
		}
		if s.OrderBy == "" {
			r.groupAll()
		} else if err := r.sort(ctx, w.Blobs, ref, order); err != nil {
			return chosen, err
		}
		chosen.Count += int64(len(r.docs))
		heap.Push(runs, r)
	}
	// A writer spills only when it is told to, so each chunk has whole batches.
	size := s.BatchSize(int(chosen.Count))
	left := int(chosen.Count)
	var out *shuffle.Writer
	var written, capacity int // of the chunk under way, in documents
	for doc, segment := range runs.merge {
		if written == 0 {
			capacity = min(left, size*batchesPerChunk)
			out = sh.NewWriter(fmt.Sprint(name, "-", len(chosen.Chunks)), (capacity+size-1)/size)
		}
		out.AddPair(written/size, doc, segment)
		written++
		if written == capacity {
			chunks, err := out.Finish(ctx)
			if err != nil {
				return chosen, err
			}
			chosen.Chunks = append(chosen.Chunks, chunks...)
			left -= written
			written = 0
		}
	}
	return chosen, nil
}

// run is the chosen documents of one segment, in order. Those with the same value in the
// order's field are a group.
type run struct {
	segment uint32
	docs    []uint32
	// values has each group's value, which is "" if it is missing. bounds has where in docs each
	// group starts, and then where the last one ends.
	values *intern.List
	bounds []uint32
	// next is the first group that is still to be merged.
	next uint32
}

// groupAll makes one group of the documents, as they stand.
func (r *run) groupAll() {
	r.values = intern.NewList()
	r.values.Push("")
	r.bounds = []uint32{0, uint32(len(r.docs))}
}

// sort orders the documents with a counting sort of their codes in a column. Codes ascend
// with the values, and code 0, which is a missing value, goes last in either direction.
func (r *run) sort(ctx context.Context, b workspace.Blobs, ref shardfmt.SegmentRef, order query.SortKey) error {
	chosen := r.docs
	return b.ReadSegment(ctx, ref, func(reader *shardfmt.Reader, stored *shardfmt.Segment) {
		column := stored.Attributes.IDs
		if order.Field != query.IDField {
			column = stored.Attributes.Field(order.Field)
		}
		codes := column.Codes(reader)
		if reader.Incomplete() {
			return
		}
		// next first counts the documents of each code, and then says where its next one goes.
		next := make([]uint32, column.Values.Len()+1)
		for _, doc := range chosen {
			next[codes.At(doc)]++
		}
		r.values = intern.NewList()
		r.bounds = []uint32{0}
		for i := range next {
			code := (i + 1) % len(next)
			if order.Descending {
				code = len(next) - 1 - i
			}
			if next[code] == 0 {
				continue
			}
			value := ""
			if code > 0 {
				value = column.Values.At(reader, code-1)
			}
			start := r.bounds[len(r.bounds)-1]
			r.values.Push(value)
			r.bounds = append(r.bounds, start+next[code])
			next[code] = start
		}
		r.docs = make([]uint32, len(chosen))
		for _, doc := range chosen {
			code := codes.At(doc)
			r.docs[next[code]] = doc
			next[code]++
		}
	})
}

// runHeap has on top the run whose next group comes first.
type runHeap struct {
	runs       []*run
	descending bool
}

// merge yields each document, with its segment, in order. It empties the heap.
func (h *runHeap) merge(yield func(doc, segment uint32) bool) {
	for h.Len() > 0 {
		r := h.runs[0]
		for _, doc := range r.docs[r.bounds[r.next]:r.bounds[r.next+1]] {
			if !yield(doc, r.segment) {
				return
			}
		}
		r.next++
		if int(r.next) == r.values.Len() {
			heap.Pop(h)
		} else {
			heap.Fix(h, 0)
		}
	}
}

func (h *runHeap) Len() int      { return len(h.runs) }
func (h *runHeap) Swap(i, j int) { h.runs[i], h.runs[j] = h.runs[j], h.runs[i] }
func (h *runHeap) Push(r any)    { h.runs = append(h.runs, r.(*run)) }

func (h *runHeap) Pop() any {
	h.runs = h.runs[:len(h.runs)-1]
	return nil
}

func (h *runHeap) Less(i, j int) bool {
	x, y := h.runs[i], h.runs[j]
	a, b := x.values.At(x.next), y.values.At(y.next)
	// A missing value is the least string, and goes last.
	if h.descending || a == "" || b == "" {
		a, b = b, a
	}
	return cmp.Or(strings.Compare(a, b), cmp.Compare(x.segment, y.segment)) < 0
}
