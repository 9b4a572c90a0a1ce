package searcher

import (
	"context"
	"sync"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/textindex"
)

// memory is a scan's working space. It serves one window at a time, and is reused.
type memory struct {
	sets  []*docset.Set
	inUse int
	terms textindex.Scratch

	members []member
	list    docset.List
	grades  textindex.Grades
	// quality holds, by document, the sum of the clauses' qualities.
	quality [docset.Size]float64
}

var memories = sync.Pool{New: func() any { return new(memory) }}

func takeMemory(ctx context.Context) *memory {
	m := memories.Get().(*memory)
	m.terms.Cancelled = func() bool { return ctx.Err() != nil }
	return m
}

// abandoned reports whether the caller has gone. From then on results mean nothing.
func (m *memory) abandoned() bool { return m.terms.Cancelled() }

func (m *memory) giveBack() {
	m.terms.Release()
	memories.Put(m)
}

// push lends a set, with any contents, until the matching pop.
func (m *memory) push() *docset.Set {
	if m.inUse == len(m.sets) {
		m.sets = append(m.sets, new(docset.Set))
	}
	m.inUse++
	return m.sets[m.inUse-1]
}

func (m *memory) pop() { m.inUse-- }
