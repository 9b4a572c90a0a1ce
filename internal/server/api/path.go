package api

import (
	"net/http"

	"github.com/tsute-search/tsute/internal/engine/search"
)

func (s *server) path(r *http.Request, x *exchange) (any, error) {
	request := new(search.PathRequest)
	if err := PathParams.form(request).read(r); err != nil {
		return nil, err
	}
	x.searched = true
	if err := x.caller.ConfinePath(request); err != nil {
		return nil, err
	}
	return s.backend.Path(r.Context(), r.PathValue("index"), request)
}
