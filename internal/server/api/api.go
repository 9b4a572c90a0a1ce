// Package api is the HTTP API: it turns requests into searches, and results and
// errors into JSON, and it serves the page. It knows nothing of where an index
// is kept or of what listens for it.
package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/wasm"
)

// Backend answers for the indexes and aliases of one store. The code of a
// *search.Error decides the status; any other error is a 500.
type Backend interface {
	Names(ctx context.Context) ([]string, error)
	Resolve(ctx context.Context, name, viewer string) (catalog.Resolved, error)
	Search(ctx context.Context, index string, r *search.Request) (*search.Result, error)
	Nodes(ctx context.Context, index string, r *search.NodesRequest) (*search.Nodes, error)
	Friends(ctx context.Context, index string, r *search.FriendsRequest) (*search.Friends, error)
	Scorer(ctx context.Context, index, generation string) ([]byte, error)
}

// Options says who may use a Handler, and who hears of it.
type Options struct {
	// Gate checks credentials. Without one, everyone is trusted.
	Gate *access.Gate
	// Loopback says when the gate lets this machine do without credentials.
	Loopback LoopbackTrust
	// Origins are the sites whose pages may call the API, as in access.Config.
	Origins []string
	// Changes applies what is posted. Without it, the server is read-only.
	Changes Applier
	// Metrics answers /metrics. Without it there are none.
	Metrics http.Handler
	// Slow is the duration from which a search counts as slow. Zero means DefaultSlow.
	Slow time.Duration
	// Observe is called once a request has been answered. By default, failures
	// of the server's own are logged with slog.
	Observe func(*http.Request, Record)
}

type server struct {
	Options
	backend Backend
}

// route is a path of the API. A caller who is not admitted learns nothing else
// of it, not even its methods.
type route struct {
	pattern string
	admit   func(answer) answer
	methods []string
	answer  answer
}

// routes is what openapi.json describes.
func (s *server) routes() []route {
	get, post := []string{http.MethodGet, http.MethodHead}, []string{http.MethodPost}
	return []route{
		{"/{$}", anyone, get, page},
		{"/web/{file...}", anyone, get, pageFile},
		{builtInScorer, anyone, get, file{"scorer.wasm", wasm.Module}.answer},
		{"/openapi.json", anyone, get, file{"openapi.json", openAPI}.answer},
		{"/healthz", anyone, get, noQuery(health)},
		{"/metrics", s.operators, get, s.metrics},
		{"/v1/indexes", s.identified, get, noQuery(s.list)},
		{"/v1/indexes/{index}", s.readers, get, s.describe},
		{"/v1/indexes/{index}/search", s.readers, slices.Concat(get, post), s.search},
		{"/v1/indexes/{index}/nodes", s.keyHolders, post, noQuery(s.nodes)},
		{"/v1/indexes/{index}/friends", s.keyHolders, post, noQuery(s.friends)},
		{"/v1/indexes/{index}/scorer.wasm", s.keyHolders, get, s.scorer},
		s.changesRoute(),
	}
}

// Handler serves the API from b.
func Handler(b Backend, o Options) http.Handler {
	s := &server{o, b}
	return s.handler(s.routes())
}

func (s *server) handler(routes []route) http.Handler {
	o, mux := s.Options, http.NewServeMux()
	for _, r := range routes {
		mux.Handle(r.pattern, r.admit(only(r.answer, r.methods)))
	}
	mux.Handle("/", s.identified(nowhere))

	h := allowOrigins(o.Origins, mux)
	if o.Observe == nil {
		o.Observe = logFailure
	}
	return observed(o.Observe, cmp.Or(o.Slow, DefaultSlow), withDeadline(h))
}

func health(*http.Request, *exchange) (any, error) {
	return map[string]string{"status": "ok"}, nil
}

func (s *server) list(r *http.Request, x *exchange) (_ any, err error) {
	readable := everyIndex
	if s.Gate != nil {
		if readable, err = s.Gate.Readable(r.Context(), x.caller); err != nil {
			return nil, err
		}
	}
	indexes := []any{}
	err = eachIndex(r.Context(), s.backend, readable, func(name string, m catalog.Resolved) (err error) {
		caller := x.caller
		if s.Gate != nil {
			caller, err = s.Gate.Admit(r.Context(), caller, access.Read, name)
		}
		indexes = append(indexes, description{Index: summarize(name, m)}.shownTo(caller, m.Manifest))
		return err
	})
	return map[string][]any{"indexes": indexes}, err
}

func (s *server) search(r *http.Request, x *exchange) (any, error) {
	request := new(search.Request)
	if err := searchForm(request).read(r); err != nil {
		return nil, err
	}
	x.Query, x.Filter, x.searched = request.Query, request.Filter, true
	if err := x.caller.Confine(request); err != nil {
		return nil, err
	}
	result, err := s.backend.Search(r.Context(), r.PathValue("index"), request)
	if err != nil {
		return nil, err
	}
	x.Total, x.Generation, x.Missing = result.Total, result.Generation, result.Missing
	if !x.caller.IsServer() {
		return withoutScores(result), nil
	}
	return result, nil
}

func nowhere(r *http.Request, x *exchange) (any, error) {
	if x.caller.Kind == access.KindPublic {
		return nil, access.ErrNoCredentials
	}
	return nil, search.Errorf(search.NotFound,
		"nothing is at %.100q; /v1/indexes lists the indexes, and /v1/indexes/NAME/search searches one", r.URL.Path)
}

// answer makes the body of a response: a file, a handler, or a value to send as JSON.
type answer func(*http.Request, *exchange) (any, error)

// only checks the method itself, because ServeMux would refuse it in plain text.
func only(next answer, methods []string) answer {
	return func(r *http.Request, x *exchange) (any, error) {
		if !slices.Contains(methods, r.Method) {
			allowed := strings.Join(methods, ", ")
			x.Header().Set("Allow", allowed)
			return nil, search.Errorf(methodNotAllowed, "method %.20s is not allowed here; use %s", r.Method, allowed)
		}
		return next(r, x)
	}
}

func noQuery(next answer) answer {
	return func(r *http.Request, x *exchange) (any, error) {
		if name, _, _ := strings.Cut(r.URL.RawQuery, "="); r.URL.RawQuery != "" {
			return nil, search.Errorf(search.BadRequest, "unknown parameter %.60q; this path takes none in its URL, and a search goes to one that ends in /search", name)
		}
		return next(r, x)
	}
}

// openAPIWildcards writes ServeMux's {name...} as {name}, which is how
// openapi.json, the logs and the metrics name a route.
func openAPIWildcards(pattern string) string { return strings.Replace(pattern, "...}", "}", 1) }

func (a answer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := exchangeOf(r)
	x.Route = openAPIWildcards(r.Pattern)
	defer func() {
		if cause := recover(); cause != nil {
			fail(w, r, fmt.Errorf("internal error: %v", cause))
			x.Failure += "\n" + string(debug.Stack())
		}
	}()
	body, err := a(r, x)
	if err != nil {
		fail(w, r, err)
		return
	}
	switch body := body.(type) {
	case file:
		body.send(w, r)
	case http.Handler:
		x.Status = http.StatusOK // unless it says otherwise
		body.ServeHTTP(w, r)
	default:
		respond(w, r, http.StatusOK, body)
	}
}
