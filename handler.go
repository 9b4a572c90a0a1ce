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

// Access says which JWTs a Gate accepts, and from which origins. Its zero value
// leaves the store's API keys and public indexes as the only ways in.
type Access struct {
	// JWTIssuer and JWTAudience are what a token's iss and aud must say. A token
	// without aud names its audience in client_id or azp.
	JWTIssuer, JWTAudience string
	// JWKSURL is where the issuer publishes its public keys.
	JWKSURL string
	// JWTSecret verifies tokens that are signed with HMAC.
	JWTSecret string
	// JWTIndexes are those that a token may read, or "*" for all.
	JWTIndexes []string
	// JWTViewerClaim names the claim that holds the viewer's id. It is required
	// with a JWKSURL, and is otherwise sub by default.
	JWTViewerClaim string
	// Origins are the sites whose pages may call the API.
	Origins []string
}

// Gate checks the credentials of requests.
type Gate struct{ gate *access.Gate }

// Record describes a finished request, for a log. It holds no credentials. Its two
// methods make a line of slog:
//
//	Level() slog.Level                // how much the request matters to an operator
//	Attrs(withQuery bool) []slog.Attr // the query and the filter are there only withQuery
//
// docs/guides/operating.md lists the attributes.
type Record = api.Record

// Applier applies batches of changes. A *builder.Writers is one.
type Applier interface {
	// Apply makes a batch of JSON Lines durable, all of it or none. The Code of an
	// *Error decides the HTTP status, and any other error is a 500.
	Apply(ctx context.Context, index string, changes io.Reader) (*Applied, error)
}

// Applied is the answer to a batch of changes, once that is durable. Package builder
// returns the same type. Its fields are:
//
//	Index      string // the index or the alias that the batch was sent to
//	Generation string // the first that holds the batch; it suits Request.MinGeneration
//	Changes    int    // how many the batch had, whether or not they had an effect
//	Unchanged  bool   // the index was already as the batch would leave it
//
// For an alias, Generation is INDEX:NUMBER for each index, with commas between.
type Applied = search.Applied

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
	return func(o *api.Options) {
		o.Gate = nil
		o.Origins = nil
	}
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

// refreshing reads the manifest after each batch, so that the next search of this
// process sees the batch without asking for it by MinGeneration.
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
