package indexer

import (
	"cmp"
	"container/heap"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// Unless told otherwise, a task transforms usualBatch documents, or as many as keep
	// the tasks to maxBatches. A small job still has minBatches, which most numbers of
	// workers share evenly, and without which it would have no order to speak of.
	minBatch, usualBatch   = 20, 1000
	minBatches, maxBatches = 36, 20_000
	// A chunk lists the documents of this many tasks.
	batchesPerChunk = 1000
	placeBytes      = 8
)

// transformation says which documents go through which program.
type transformation struct {
	Where   string `json:"where,omitempty"`
	OrderBy string `json:"order_by,omitempty"`
	Program string `json:"program"`
	Batch   int    `json:"batch,omitempty"`
}

func (x transformation) batchFor(documents int) int {
	return cmp.Or(x.Batch, max(minBatch, min(usualBatch, ceilDiv(documents, minBatches)), ceilDiv(documents, maxBatches)))
}

// compile reads the filter and the order. Whoever can rebuild may name hidden fields.
func (x transformation) compile(s *schema.Schema) (f query.Filter, order query.SortKey, err error) {
	open := schema.Schema{ID: s.ID, Fields: slices.Clone(s.Fields)}
	for i := range open.Fields {
		open.Fields[i].Hidden = false
	}
	q, err := query.Compile(&open, &search.Request{Filter: x.Where, Sort: []string{cmp.Or(x.OrderBy, "_id")}})
	if err != nil {
		return nil, order, err
	}
	if q.Sort[0].Field == query.ScoreField {
		return nil, order, fmt.Errorf("documents cannot be ordered by %s without a search", x.OrderBy)
	}
	return q.Filter, q.Sort[0], nil
}

// run is a segment's chosen documents that are still to be placed, in order.
type run struct {
	segment uint32
	docs    []uint32
	// values has the distinct values of the order's field, and ends where the
	// documents of each end. Without an order they are one stretch.
	values stringList
	ends   []uint32
	next   uint32
}

func (r *run) value() string { return r.values.at(r.next) }

// choose lists the documents to be transformed, by segment and number, in order.
// It reads only the columns that the filter and the order name.
func (t *task) choose(ctx context.Context) error {
	filter, order, err := t.Transform.compile(t.schema)
	if err != nil {
		return err
	}
	h := &runs{descending: order.Descending}
	for i, ref := range t.segments() {
		r := &run{segment: uint32(i)}
		err := t.cache.WithSegments(ctx, t.index.Name(), []shardfmt.SegmentRef{ref}, func(segments []*shardfmt.Segment) (err error) {
			if r.docs, err = searcher.Select(ctx, segments[0], filter); err != nil {
				return err
			}
			if r.values, r.ends = newStringList(), []uint32{0, uint32(len(r.docs))}; t.Transform.OrderBy == "" {
				r.values.push("")
				return nil
			}
			return r.sort(ctx, segments[0], order)
		})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if t.out.Count += int64(len(r.docs)); len(r.docs) > 0 {
			heap.Push(h, r)
		}
	}
	return t.putBatches(ctx, h, t.Transform.batchFor(int(t.out.Count)))
}

// sort orders a run by counting its codes, with missing values last.
func (r *run) sort(ctx context.Context, s *shardfmt.Segment, order query.SortKey) error {
	column, chosen := s.Attributes.IDs, r.docs
	if order.Field != query.IDField {
		column = s.Attributes.Field(order.Field)
	}
	return shardfmt.Read(ctx, func(reader *shardfmt.Reader) {
		codes, distinct := column.Codes(reader), column.Values.Len()
		if reader.Incomplete() {
			return
		}
		next := make([]uint32, distinct+1)
		for _, doc := range chosen {
			next[codes.At(doc)]++
		}
		r.values, r.ends = newStringList(), []uint32{0}
		for i := range next {
			code, value := (i+1)%len(next), ""
			if order.Descending {
				code = distinct - i
			}
			if next[code] == 0 {
				continue
			}
			if code > 0 {
				value = column.Values.At(reader, code-1)
			}
			start := r.ends[len(r.ends)-1]
			r.values.push(value)
			r.ends, next[code] = append(r.ends, start+next[code]), start
		}
		r.docs = make([]uint32, len(chosen))
		for _, doc := range chosen {
			at := &next[codes.At(doc)]
			r.docs[*at] = doc
			*at++
		}
	})
}

// putBatches merges runs into a section for each task.
func (t *task) putBatches(ctx context.Context, h *runs, size int) error {
	var batches [][]byte
	flush := func() error {
		c, err := t.putChunk(ctx, fmt.Sprint(len(t.out.Chunks)), batches)
		t.out.Chunks, batches = append(t.out.Chunks, c), nil
		return err
	}
	for placed := 0; h.Len() > 0; {
		r := h.runs[0]
		for _, doc := range r.docs[r.ends[r.next]:r.ends[r.next+1]] {
			if placed%size == 0 {
				if len(batches) == batchesPerChunk {
					if err := flush(); err != nil {
						return err
					}
				}
				batches = append(batches, nil)
			}
			last := &batches[len(batches)-1]
			*last, placed = binary.LittleEndian.AppendUint64(*last, uint64(r.segment)<<32|uint64(doc)), placed+1
		}
		if r.next++; int(r.next) == r.values.len() {
			heap.Pop(h)
		} else {
			heap.Fix(h, 0)
		}
	}
	if batches == nil {
		return nil
	}
	return flush()
}

// runs is a heap, with the run whose next value comes first on top.
type runs struct {
	runs       []*run
	descending bool
}

func (h *runs) Len() int      { return len(h.runs) }
func (h *runs) Swap(i, j int) { h.runs[i], h.runs[j] = h.runs[j], h.runs[i] }
func (h *runs) Push(r any)    { h.runs = append(h.runs, r.(*run)) }

func (h *runs) Pop() any {
	h.runs = h.runs[:len(h.runs)-1]
	return nil
}

func (h *runs) Less(i, j int) bool {
	a, b := h.runs[i].value(), h.runs[j].value()
	if h.descending || a == "" || b == "" {
		a, b = b, a
	}
	return cmp.Or(strings.Compare(a, b), cmp.Compare(h.runs[i].segment, h.runs[j].segment)) < 0
}
