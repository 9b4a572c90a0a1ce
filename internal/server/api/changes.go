package api

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/access"
)

// Applier changes the indexes of one store. Its errors are read as a Backend's.
type Applier interface {
	// Apply makes a batch of JSON Lines durable, all of it or none.
	Apply(ctx context.Context, index string, changes io.Reader) (*search.Applied, error)
}

// ChangesHandler serves only the route that takes changes, and so needs no Backend.
func ChangesHandler(o Options) http.Handler {
	s := &server{Options: o}
	return s.handler([]route{s.changesRoute()})
}

func (s *server) changesRoute() route {
	return route{"/v1/indexes/{index}/changes", s.writers, []string{http.MethodPost}, noQuery(s.apply)}
}

// writers guards changes. A browser may be trusted for being on this machine, or for
// its cookies, and a page of another site must not use that trust. CORS is not enough:
// it hides the answer to a plain POST, but only after the POST has had its effect.
func (s *server) writers(next endpoint) endpoint {
	var sameOrigin http.CrossOriginProtection
	return s.admitted(access.Write, func(r *http.Request, x *exchange) (any, error) {
		if x.caller.Kind == access.KindTrusted && sameOrigin.Check(r) != nil {
			return nil, search.Errorf(search.Forbidden, "a page from another origin may change an index only with an API key")
		}
		return next(r, x)
	})
}

func (s *server) apply(r *http.Request, x *exchange) (any, error) {
	if s.Changes == nil {
		return nil, search.Errorf(search.Forbidden, "this server is read-only, and takes no changes")
	}
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	// The reader of changes would unpack a compressed body, which would defeat the limit on its size.
	if !strings.HasPrefix(http.DetectContentType(body), "text/") {
		return nil, search.Errorf(search.BadRequest, "the body must be JSON Lines as plain text, not compressed and free of control characters")
	}
	applied, err := s.Changes.Apply(r.Context(), r.PathValue("index"), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	x.Generation = applied.Generation
	x.Total = applied.Changes
	return applied, nil
}
