package merger

import (
	"context"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
)

const sendItAlone = "; send this search in another request"

var (
	errWorkSpent = search.Errorf(search.LimitExceeded,
		"the searches' filters, terms, facets and stats together are over the limit on the work of one request in an index of this size"+sendItAlone)
	errWindowSpent = search.Errorf(search.LimitExceeded,
		"the searches' offsets and limits together are over the limit of %d"+sendItAlone, search.MaxWindow)
	errSecondDegreeSpent = search.Errorf(search.LimitExceeded,
		"the limit for one request is one viewer whose _hops and _mutual read over %d friendships"+sendItAlone, maxSentFriendships)
	errFriendsSpent = search.Errorf(search.LimitExceeded,
		"the searches' viewers together have more than the limit of %d friends"+sendItAlone, search.MaxFriends)
	errPageSpent = search.Errorf(search.LimitExceeded,
		"the earlier results leave no room within the limit of %d MB for one answer"+sendItAlone, search.MaxPageBytes>>20)
)

// allowance is what the searches of a multi-search have spent of the limits of one search.
// A search that is within those limits on its own always fits an unspent allowance.
type allowance struct {
	// work is a searcher.ShareOfWork.
	work float64
	// window adds up offsets and limits.
	window int
	// walk is the key of the one second degree that the searchers may have to count.
	// Those that the merger counts are small.
	walk string
	// viewers have had their friends counted.
	viewers []string
	friends int
	// pageBytes is the size of the results so far.
	pageBytes int
}

// spendWork takes what a call will cost the searchers, or else takes nothing and refuses it.
func (a *allowance) spendWork(c *call) error {
	documents, segments := c.sizeAsked()
	work := searcher.ShareOfWork(c.Schema, c.query, documents, segments)
	window := c.page.Offset + c.page.Limit
	switch {
	case a.work > 0 && a.work+work > 1:
		return errWorkSpent
	case a.window+window > search.MaxWindow:
		return errWindowSpent
	}
	a.work += work
	a.window += window
	return nil
}

// spendWalk takes the right to have the searchers count a second degree, if a viewer needs that.
func (a *allowance) spendWalk(v viewer) error {
	if v.SecondDegree == nil || v.SecondDegree.Walk == nil {
		return nil
	}
	if a.walk != "" && a.walk != v.SecondDegree.Key {
		return errSecondDegreeSpent
	}
	a.walk = v.SecondDegree.Key
	return nil
}

// meetViewer is call.meetViewer, and counts the viewer's friends unless they were counted before.
// Their number is known only afterwards, so the first viewer who does not fit is the last to be met.
func (a *allowance) meetViewer(ctx context.Context, c *call) (viewer, error) {
	if c.viewerID == "" || slices.Contains(a.viewers, c.viewerID) {
		return c.meetViewer(ctx)
	}
	if a.friends > search.MaxFriends {
		return viewer{}, errFriendsSpent
	}
	v, err := c.meetViewer(ctx)
	if err != nil || v.pool == nil {
		return v, err
	}
	a.friends += len(v.pool.Friends)
	if a.friends > search.MaxFriends {
		return viewer{}, errFriendsSpent
	}
	a.viewers = append(a.viewers, c.viewerID)
	return v, nil
}
