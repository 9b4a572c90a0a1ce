package api

import (
	"net/http"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/access"
)

// operators guards what names every index, and so takes a key that reads them all.
func (s *server) operators(next answer) answer {
	return s.identified(func(r *http.Request, x *exchange) (any, error) {
		switch {
		case x.caller.Kind == access.KindPublic:
			return nil, access.ErrNoCredentials
		case !x.caller.ReadsEverything():
			return nil, search.Errorf(search.Forbidden, "metrics take an API key that reads every index: make one for the index '*' with `tsute keys create`")
		}
		return next(r, x)
	})
}

func (s *server) metrics(*http.Request, *exchange) (any, error) {
	if s.Metrics == nil {
		return nil, search.Errorf(search.NotFound, "only `tsute serve` has metrics here; on AWS they are in CloudWatch")
	}
	return s.Metrics, nil
}
