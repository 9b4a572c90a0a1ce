package admission

import "container/list"

// line is those who wait, as a tree: by credential, and within that by viewer.
// The branches of a line take turns, so a caller who sends much delays only itself.
type line struct {
	name   string
	parent *line
	// waiting and working count the requests of the line and of all its branches.
	waiting, working int
	// mostWorking leaves some turns free for other lines.
	mostWorking int

	branches map[string]*line
	// queue holds the branches that have someone waiting, or in a viewer's line
	// the waiters themselves. The next to be served is first.
	queue list.List
	// place is the line's own in its parent's queue.
	place *list.Element
}

// waiter is a request without a turn. Its channel is closed when it gets one.
type waiter struct {
	line     *line
	admitted chan struct{}
	place    *list.Element
}

func (l *line) branch(name string, mostWorking int) *line {
	b := l.branches[name]
	if b == nil {
		b = &line{name: name, parent: l, mostWorking: mostWorking}
		if l.branches == nil {
			l.branches = map[string]*line{}
		}
		l.branches[name] = b
	}
	return b
}

// prune forgets the line, and its parents, if nobody is in them.
func (l *line) prune() {
	for ; l.parent != nil && l.waiting+l.working == 0; l = l.parent {
		delete(l.parent.branches, l.name)
	}
}

func (l *line) hasRoom() bool {
	return l == nil || l.working < l.mostWorking && l.parent.hasRoom()
}

func (l *line) addWorking(n int) {
	for ; l != nil; l = l.parent {
		l.working += n
	}
}

// ahead estimates how many would be served before a request that joined now.
func (l *line) ahead() int {
	ahead := l.waiting
	for ; l.parent != nil; l = l.parent {
		// Each of the other branches gets a turn for every one of this branch.
		others := l.parent.queue.Len()
		if l.place != nil {
			others--
		}
		ahead = min(l.parent.waiting, ahead+(ahead+1)*others)
	}
	return ahead
}

func (l *line) join() *waiter {
	w := &waiter{line: l, admitted: make(chan struct{})}
	w.place = l.queue.PushBack(w)
	for ; l != nil; l = l.parent {
		l.waiting++
		if l.place == nil && l.parent != nil {
			l.place = l.parent.queue.PushBack(l)
		}
	}
	return w
}

func (w *waiter) leave() {
	w.line.queue.Remove(w.place)
	w.place = nil
	for l := w.line; l != nil; l = l.parent {
		l.waiting--
		if l.waiting == 0 && l.parent != nil {
			l.parent.queue.Remove(l.place)
			l.place = nil
		}
	}
}

// next returns the waiter whose turn it is, or nil, and sends its branches to the
// back of their queues.
func (l *line) next() *waiter {
	if l.working >= l.mostWorking {
		return nil
	}
	for e := l.queue.Front(); e != nil; e = e.Next() {
		switch first := e.Value.(type) {
		case *waiter:
			return first
		case *line:
			if w := first.next(); w != nil {
				l.queue.MoveToBack(e)
				return w
			}
		}
	}
	return nil
}
