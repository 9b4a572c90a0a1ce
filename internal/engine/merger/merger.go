// Package merger answers a search from a whole index.
//
// It works out who is close to the viewer first, and sends that to a searcher
// per shard along with the query. Each searcher can then rank exactly, so a
// close friend with a poor static score is never cut off before the merge. The
// searchers may be in this process or behind Lambda functions.
package merger

import (
	"context"
	"errors"
	"time"

	"github.com/tsute-search/tsute/internal/base/admission"
	"github.com/tsute-search/tsute/internal/base/memo"
	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/engine/scorer"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// Searchers reaches the shards. A *searcher.Searcher is one, in this process.
type Searchers interface {
	Search(context.Context, searcher.Shard, *searcher.Request) (*searcher.Reply, error)
	Fetch(ctx context.Context, shard searcher.Shard, ids []string) ([]shardfmt.Record, error)
	// Home names, for a Plan, the cache that Warm fills.
	Home(searcher.Shard) string
	Warm(context.Context, searcher.Shard, []shardfmt.BlobRef) error
}

// Blobs is how a merger reads the parts of an index that belong to no shard: the
// graph, the blocks and a plug-in scorer. A *blobs.Cache is one.
type Blobs interface {
	searcher.Blobs
	// WithGraph opens a graph and calls work, perhaps more than once. Nothing that
	// points into its blobs may outlive the call.
	WithGraph(ctx context.Context, index string, ref *shardfmt.GraphRef, work func(*shardfmt.Graph) error) error
	// Scorer returns a copy of a plug-in's module.
	Scorer(ctx context.Context, index string, ref shardfmt.BlobRef) ([]byte, error)
}

// Config is what a Merger is made of.
type Config struct {
	Store     store.Store
	Blobs     Blobs
	Searchers Searchers
	Scorers   scorer.Host
	// MaxSearches bounds the searches at work at once. Zero means no bound.
	MaxSearches int
	// Now tells the time, and defaults to time.Now.
	Now func() time.Time
}

// Merger searches the indexes of a store. It is safe for concurrent use.
type Merger struct {
	config      Config
	builtIn     scorer.Scorer
	plugins     *plugins
	queue       *admission.Queue
	flights     flights
	targets     *memo.Cache[readKey, *target]
	generations *memo.Cache[readKey, *generation]
	circles     *memo.Cache[circleKey, *circle]
	profiles    *memo.Cache[viewerKey, profile]
	visible     *memo.Cache[visibleKey, visibleFriends]
}

// New returns a merger. It reads nothing until it is asked.
func New(ctx context.Context, c Config) (*Merger, error) {
	builtIn, err := c.Scorers.BuiltIn(ctx)
	if err != nil {
		return nil, err
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	memory := c.Blobs.Memory()
	return &Merger{
		config:      c,
		builtIn:     builtIn,
		plugins:     &plugins{now: c.Now, bySum: map[uint64]*plugin{}},
		queue:       admission.New(c.MaxSearches),
		flights:     flights{byKey: map[flightKey][]*flight{}},
		targets:     memo.New[readKey, *target](memory),
		generations: memo.New[readKey, *generation](memory),
		circles:     memo.New[circleKey, *circle](memory),
		profiles:    memo.New[viewerKey, profile](memory),
		visible:     memo.New[visibleKey, visibleFriends](memory),
	}, nil
}

// Close frees the scorers.
func (m *Merger) Close() error {
	return errors.Join(m.builtIn.Close(context.Background()), m.plugins.closeIdle(0))
}

// Names lists the store's indexes and aliases, in order.
func (m *Merger) Names(ctx context.Context) ([]string, error) {
	l, err := catalog.List(ctx, m.config.Store)
	return l.All(), err
}

// Manifest returns the current generation of an index, which must not be changed.
func (m *Merger) Manifest(ctx context.Context, index string) (*shardfmt.Manifest, error) {
	r, err := m.Resolve(ctx, index, "")
	return r.Manifest, err
}

// Search answers a request to an index or an alias. Every error is a *search.Error.
func (m *Merger) Search(ctx context.Context, name string, r *search.Request) (*search.Result, error) {
	c, err := m.newCall(ctx, name, r)
	if err != nil {
		return nil, classify(err)
	}
	tally.From(ctx).Search = &c.timing
	result, err := m.flights.share(ctx, c)
	if err != nil {
		return nil, classify(err)
	}
	result.Index = c.index
	result.Generation = c.nameUnder(name)
	result.TookMS = tally.Milliseconds(time.Since(c.start))
	return result, nil
}

// classify blames on the service whatever is not blamed on the request.
func classify(err error) *search.Error {
	if known, ok := errors.AsType[*search.Error](err); ok {
		return known
	}
	return search.Errorf(search.Unavailable, "%w", err)
}
