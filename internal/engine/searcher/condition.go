package searcher

import (
	"slices"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/textindex"
)

// condition is a clause of the query or a part of the filter.
type condition interface {
	// narrow removes from a window's set the documents that fail. It may return
	// false instead if they all do, leaving the set in any state.
	narrow(window int, set *docset.Set, m *memory) bool
}

type allOf []condition

func (all allOf) narrow(window int, set *docset.Set, m *memory) bool {
	for _, c := range all {
		if m.abandoned() || !c.narrow(window, set, m) {
			return false
		}
	}
	return true
}

type anyOf []condition

func (alternatives anyOf) simplest() condition {
	if len(alternatives) == 1 {
		return alternatives[0]
	}
	return alternatives
}

func (alternatives anyOf) narrow(window int, set *docset.Set, m *memory) bool {
	failing := m.push()
	defer m.pop()
	*failing = *set
	for _, c := range alternatives {
		if m.abandoned() {
			return false
		}
		not{c}.narrow(window, failing, m)
	}
	set.AndNot(failing)
	return true
}

type not struct{ condition }

func (n not) narrow(window int, set *docset.Set, m *memory) bool {
	passing := m.push()
	defer m.pop()
	*passing = *set
	if n.condition.narrow(window, passing, m) {
		set.AndNot(passing)
	}
	return true
}

type hasTerm struct{ *textindex.Iterator }

func (t hasTerm) narrow(window int, set *docset.Set, m *memory) bool {
	found := m.push()
	defer m.pop()
	found.Clear()
	if !t.Match(window, set, found) {
		return false
	}
	set.And(found)
	return true
}

// oneOf holds for some documents, given in order.
type oneOf []uint32

func (docs oneOf) narrow(window int, set *docset.Set, m *memory) bool {
	listed := m.push()
	defer m.pop()
	listed.Clear()
	first, end := docs.in(window)
	for _, doc := range docs[first:end] {
		listed.Add(uint16(doc))
	}
	set.And(listed)
	return first < end
}

func (docs oneOf) holds(doc uint32) bool {
	_, found := slices.BinarySearch(docs, doc)
	return found
}

func (docs oneOf) in(window int) (first, end int) {
	first, _ = slices.BinarySearch(docs, uint32(window)<<docset.Shift)
	end, _ = slices.BinarySearch(docs, uint32(window+1)<<docset.Shift)
	return first, end
}
