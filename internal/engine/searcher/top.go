package searcher

import "slices"

// top keeps the best candidates so far, in a heap with the worst of them first.
type top struct {
	order order
	size  int
	after []place // nil on a first page
	// before, unless nil, is where another segment has already filled the page.
	before []place
	heap   []candidate
}

// worst returns the candidate to beat, or nil while there is room.
func (t *top) worst() *candidate {
	if len(t.heap) < t.size {
		return nil
	}
	return &t.heap[0]
}

func (t *top) offer(c *candidate) {
	worst := t.worst()
	if worst != nil && t.order.compare(c, worst) > 0 || t.after != nil && !t.order.isAfter(c, t.after) ||
		t.before != nil && t.order.isAfter(c, t.before) {
		return
	}
	at := 0
	if worst == nil {
		at, t.heap = len(t.heap), append(t.heap, *c)
		for ; at > 0 && t.order.compare(c, &t.heap[(at-1)/2]) > 0; at = (at - 1) / 2 {
			t.heap[at] = t.heap[(at-1)/2]
		}
	} else {
		for child := 1; child < len(t.heap); at, child = child, 2*child+1 {
			if child+1 < len(t.heap) && t.order.compare(&t.heap[child+1], &t.heap[child]) > 0 {
				child++
			}
			if t.order.compare(c, &t.heap[child]) > 0 {
				break
			}
			t.heap[at] = t.heap[child]
		}
	}
	t.heap[at] = *c
}

// sorted ends the offers and returns the candidates, best first.
func (t *top) sorted() []candidate {
	slices.SortFunc(t.heap, func(a, b candidate) int { return t.order.compare(&a, &b) })
	return t.heap
}
