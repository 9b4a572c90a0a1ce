package admission

import "container/list"

// group is a node in a tree of requests. The root has a child for each credential, and
// each of those a child for each viewer, in which the requests wait. A group serves its
// children in rotation, so a caller who sends much delays only itself.
//
// Under Queue.mu, these always hold:
//   - A group's counts are the sums of its children's.
//   - A group is in its parent's queue exactly while a request waits in it or below it.
//   - A group with no request waiting or running is not in the tree.
type group struct {
	name   string
	parent *group
	// waiting and running count the requests of the group and of all its children.
	waiting, running int
	// maxRunning leaves some turns free for other groups.
	maxRunning int

	children map[string]*group
	// queue holds the children that have someone waiting, or in a viewer's group
	// the waiters themselves. The next to be served is first.
	queue list.List
	// place is the group's element in its parent's queue, or nil.
	place *list.Element
}

// waiter is a request without a turn. Its channel is closed when it gets one.
type waiter struct {
	group    *group
	admitted chan struct{}
	place    *list.Element
}

// child returns the child of that name, and makes it if there is none.
func (g *group) child(name string, maxRunning int) *group {
	child := g.children[name]
	if child == nil {
		child = &group{name: name, parent: g, maxRunning: maxRunning}
		if g.children == nil {
			g.children = map[string]*group{}
		}
		g.children[name] = child
	}
	return child
}

// prune forgets the group, and its parents, if nobody is in them.
func (g *group) prune() {
	for ; g.parent != nil && g.waiting+g.running == 0; g = g.parent {
		delete(g.parent.children, g.name)
	}
}

func (g *group) hasRoom() bool {
	return g == nil || g.running < g.maxRunning && g.parent.hasRoom()
}

func (g *group) addRunning(n int) {
	for ; g != nil; g = g.parent {
		g.running += n
	}
}

// ahead estimates how many would be served before a request that joined now.
func (g *group) ahead() int {
	ahead := g.waiting
	for ; g.parent != nil; g = g.parent {
		// Each of the other children gets a turn for every one of this child.
		others := g.parent.queue.Len()
		if g.place != nil {
			others--
		}
		ahead = min(g.parent.waiting, ahead+(ahead+1)*others)
	}
	return ahead
}

// join adds a waiter to a viewer's group.
func (g *group) join() *waiter {
	w := &waiter{group: g, admitted: make(chan struct{})}
	w.place = g.queue.PushBack(w)
	for ; g != nil; g = g.parent {
		g.waiting++
		if g.place == nil && g.parent != nil {
			g.place = g.parent.queue.PushBack(g)
		}
	}
	return w
}

func (w *waiter) leave() {
	w.group.queue.Remove(w.place)
	w.place = nil
	for g := w.group; g != nil; g = g.parent {
		g.waiting--
		if g.waiting == 0 && g.parent != nil {
			g.parent.queue.Remove(g.place)
			g.place = nil
		}
	}
}

// next returns the waiter whose turn it is, or nil, and sends the groups that hold it
// to the back of their parents' queues.
func (g *group) next() *waiter {
	if g.running >= g.maxRunning {
		return nil
	}
	for e := g.queue.Front(); e != nil; e = e.Next() {
		switch first := e.Value.(type) {
		case *waiter:
			return first
		case *group:
			if w := first.next(); w != nil {
				g.queue.MoveToBack(e)
				return w
			}
		}
	}
	return nil
}
