package searcher

import "slices"

// topK keeps the best k candidates so far, in a heap with the worst of them at the root.
// The heap is written out because container/heap would allocate for every candidate.
type topK struct {
	order order
	k     int
	// after, unless it is nil, is the last hit of the previous page.
	after []ordinal
	// before, unless it is nil, is the hit with which another segment has filled the page.
	before []ordinal
	heap   []candidate
}

// worst returns the candidate to beat, or nil while there is room.
func (t *topK) worst() *candidate {
	if len(t.heap) < t.k {
		return nil
	}
	return &t.heap[0]
}

// offer keeps a candidate if it belongs on the page and among the best so far.
func (t *topK) offer(c *candidate) {
	worst := t.worst()
	if worst != nil && t.order.compare(c, worst) > 0 || !t.withinPage(c) {
		return
	}
	if worst == nil {
		t.push(c)
	} else {
		t.replaceWorst(c)
	}
}

func (t *topK) withinPage(c *candidate) bool {
	return (t.after == nil || t.order.isAfter(c, t.after)) && (t.before == nil || !t.order.isAfter(c, t.before))
}

func (t *topK) push(c *candidate) {
	at := len(t.heap)
	t.heap = append(t.heap, *c)
	for ; at > 0 && t.order.compare(c, &t.heap[(at-1)/2]) > 0; at = (at - 1) / 2 {
		t.heap[at] = t.heap[(at-1)/2]
	}
	t.heap[at] = *c
}

func (t *topK) replaceWorst(c *candidate) {
	at := 0
	for child := 1; child < len(t.heap); child = 2*at + 1 {
		if child+1 < len(t.heap) && t.order.compare(&t.heap[child+1], &t.heap[child]) > 0 {
			child++
		}
		if t.order.compare(c, &t.heap[child]) > 0 {
			break
		}
		t.heap[at] = t.heap[child]
		at = child
	}
	t.heap[at] = *c
}

// sorted returns the candidates, best first. Nothing may be offered afterwards.
func (t *topK) sorted() []candidate {
	slices.SortFunc(t.heap, func(a, b candidate) int { return t.order.compare(&a, &b) })
	return t.heap
}
