package tsute

import (
	"context"
	"io"
	"net/http"

	"github.com/tsute-search/tsute/internal/engine/merger"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/server/api"
)

type (
	// Access says which JWTs a Gate accepts (JWTIssuer, JWTAudience, JWKSURL or
	// JWTSecret, JWTIndexes and JWTViewerClaim) and from which Origins. Its zero value
	// leaves the store's API keys and public indexes as the only ways in.
	Access access.Config
	// Gate checks the credentials of requests.
	Gate struct{ gate *access.Gate }
	// Record describes a finished request. Its Level and Attrs make a line of slog.
	Record = api.Record
	// Applier applies batches of changes. A *builder.Writers is one.
	Applier = api.Applier
	// Applied is the answer to a batch, and names the Generation that holds it.
	Applied = search.Applied
)

// NewGate returns a gate for WithGate, or says what is wrong with a.
func (s *Store) NewGate(ctx context.Context, a Access) (*Gate, error) {
	gate, err := access.New(ctx, s.store, access.Config(a))
	if err != nil {
		return nil, err
	}
	return &Gate{gate}, nil
}

// HandlerOption changes a default of Handler.
type HandlerOption func(*api.Options)

// WithGate also accepts the gate's JWTs, and allows its origins.
func WithGate(g *Gate) HandlerOption {
	return func(o *api.Options) {
		o.Gate = g.gate
		o.Origins = g.gate.Origins()
	}
}

// WithLoopbackTrust lets a request from this machine count as having a key, as
// `tsute serve` does: never through a proxy, and only until there is a key, a
// public index or a gate that accepts JWTs.
func WithLoopbackTrust() HandlerOption {
	return func(o *api.Options) { o.Loopback = api.TrustWhileUnguarded }
}

// WithEveryoneTrusted asks for no credentials, and lets every caller name any
// viewer and search past the visibility rule. It is for a handler behind checks
// of your own. It undoes an earlier WithGate, and a later one undoes it.
func WithEveryoneTrusted() HandlerOption {
	return func(o *api.Options) { o.Gate = nil }
}

// WithChanges lets callers post changes, which go to a. It must write to the
// same store. Without it the handler is read-only.
func WithChanges(a Applier) HandlerOption {
	return func(o *api.Options) { o.Changes = a }
}

// WithObserver has observe called after each request. Without it, failures of
// the server's own are logged with slog.
func WithObserver(observe func(*http.Request, Record)) HandlerOption {
	return func(o *api.Options) { o.Observe = observe }
}

// Handler serves the HTTP API. By default it admits the store's API keys, and
// anyone to its public indexes.
func (s *Store) Handler(opts ...HandlerOption) http.Handler {
	o := api.Options{Gate: access.Default(s.store)}
	for _, apply := range opts {
		apply(&o)
	}
	if o.Changes != nil {
		o.Changes = refreshing{o.Changes, s.merger}
	}
	return api.Handler(s.merger, o)
}

// refreshing lets the next search of this process see a batch, unasked.
type refreshing struct {
	Applier
	merger *merger.Merger
}

func (r refreshing) Apply(ctx context.Context, index string, changes io.Reader) (*Applied, error) {
	applied, err := r.Applier.Apply(ctx, index, changes)
	if err != nil {
		return nil, err
	}
	for _, index := range search.IndexesIn(index, applied.Generation) {
		_ = r.merger.Refresh(ctx, index) // the batch is durable, and is found within a second anyway
	}
	return applied, nil
}
