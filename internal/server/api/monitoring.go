package api

import (
	"net/http"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// MonitoringHandler serves only /healthz and /metrics, for a process that answers no searches.
// They have the same guards as in Handler.
func MonitoringHandler(isHealthy func() bool, o Options) http.Handler {
	s := &server{Options: o}
	get := []string{http.MethodGet, http.MethodHead}
	healthIfWell := func(r *http.Request, x *exchange) (any, error) {
		if !isHealthy() {
			return nil, search.Errorf(search.Unavailable, "this process keeps failing; its log names the cause")
		}
		return health(r, x)
	}
	mux := http.NewServeMux()
	mux.Handle("/healthz", allowMethods(noQuery(healthIfWell), get))
	mux.Handle("/metrics", s.operators(allowMethods(s.metrics, get)))
	return s.observed(mux)
}
