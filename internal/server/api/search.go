package api

import (
	"net/http"

	"github.com/tsute-search/tsute/internal/engine/search"
)

func (s *server) search(r *http.Request, x *exchange) (any, error) {
	request := new(search.Request)
	if err := SearchParams.form(request).read(r); err != nil {
		return nil, err
	}
	x.searched = true
	x.Query = request.Query
	x.Filter = request.Filter
	if err := x.caller.Confine(request); err != nil {
		return nil, err
	}
	result, err := s.backend.Search(r.Context(), r.PathValue("index"), request)
	if err != nil {
		return nil, err
	}
	x.Total = result.Total
	x.Generation = result.Generation
	x.Missing = result.Missing
	if !x.caller.IsServer() {
		return withoutScores(result), nil
	}
	return result, nil
}

// unscoredResult is a result without scores, which could reveal hidden fields to a
// browser. In JSON, an outer field hides an embedded one of the same name.
type unscoredResult struct {
	*search.Result
	Hits []unscoredHit `json:"hits"`
}

type unscoredHit struct {
	*search.Hit
	Score struct{} `json:"score,omitzero"`
}

func withoutScores(result *search.Result) unscoredResult {
	hits := make([]unscoredHit, len(result.Hits))
	for i := range hits {
		hits[i].Hit = &result.Hits[i]
	}
	return unscoredResult{result, hits}
}
