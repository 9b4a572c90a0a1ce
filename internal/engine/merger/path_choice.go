package merger

import (
	"context"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/shardfmt"
)

// choose picks one of the shortest chains, a person at a time from the viewer's end, and
// returns the first count ids between the ends. It reads no list that the walk has not read.
func (w *pathWalk) choose(ctx context.Context, meeting []uint32, count int) (between []string, err error) {
	steps, err := w.stepsThrough(ctx, meeting)
	if err != nil {
		return nil, err
	}
	var previous uint32
	for hop := 1; hop <= count; hop++ {
		candidates, closeness := steps[hop], w.viewer
		if hop > 1 {
			closeness = new(pool) // only ids count beyond the viewer's own friend
			if candidates, err = w.friendsAmong(ctx, previous, candidates, hop); err != nil {
				return nil, err
			}
		}
		if candidates, err = w.preferDocuments(ctx, candidates); err != nil {
			return nil, err
		}
		var id string
		if previous, id, err = w.best(ctx, closeness, candidates); err != nil {
			return nil, err
		}
		between = append(between, id)
	}
	return between, nil
}

// stepsThrough lists, for each hop from the viewer to the target, the people from whom the
// rest of a shortest chain goes on. Those of the backward side all lead to the target. Those
// of the forward side are narrowed to the ones who lead to the meeting.
func (w *pathWalk) stepsThrough(ctx context.Context, meeting []uint32) (steps [][]uint32, err error) {
	met := len(w.forward.levels) - 1
	steps = slices.Concat(w.forward.levels[:met], w.backward.levels)
	slices.Reverse(steps[met:])
	steps[met] = meeting
	for hop := met - 1; hop >= 1 && err == nil; hop-- {
		err = w.readGraph(ctx, func(r *shardfmt.Reader, g *shardfmt.Graph) {
			steps[hop] = slices.DeleteFunc(slices.Clone(w.forward.levels[hop]), func(node uint32) bool {
				return !overlap(g.Friends(r, node), steps[hop+1])
			})
		})
	}
	return steps, err
}

// friendsAmong returns those of the candidates for a hop whom the person before has as friends.
func (w *pathWalk) friendsAmong(ctx context.Context, before uint32, candidates []uint32, hop int) (friends []uint32, err error) {
	err = w.readGraph(ctx, func(r *shardfmt.Reader, g *shardfmt.Graph) {
		if hop < len(w.forward.levels) {
			friends = common(g.Friends(r, before), candidates)
		} else {
			friends = slices.DeleteFunc(slices.Clone(candidates), func(node uint32) bool { return !has(g.Followers(r, node), before) })
		}
	})
	return friends, err
}

// preferDocuments leaves out those who have no document, unless nobody has one. Under a
// rule there are none to leave out.
func (w *pathWalk) preferDocuments(ctx context.Context, candidates []uint32) ([]uint32, error) {
	if w.rule != nil || len(candidates) == 1 {
		return candidates, nil
	}
	withDocuments, err := w.visibleAmong(ctx, candidates)
	if len(withDocuments) == 0 {
		return candidates, err
	}
	return withDocuments, err
}

// best returns the candidate who is closest in a pool. Ties go by id.
func (w *pathWalk) best(ctx context.Context, p *pool, candidates []uint32) (node uint32, id string, err error) {
	err = w.readGraph(ctx, func(r *shardfmt.Reader, g *shardfmt.Graph) {
		ranked := slices.Clone(candidates)
		p.sortByCloseness(r, g, ranked)
		node = ranked[0]
		id = strings.Clone(g.ID(r, node))
	})
	return node, id, err
}
