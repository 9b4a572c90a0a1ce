package api

import (
	"net/http"
	"strings"

	"github.com/rs/cors"
)

// preflightSeconds is the longest that Chromium remembers a preflight.
const preflightSeconds = 2 * 60 * 60

// allowOrigins lets pages of these origins read every answer, errors included.
// Credentials travel in a header, so cookies stay disallowed.
func allowOrigins(origins []string, next http.Handler) http.Handler {
	if len(origins) == 0 { // the library would take that for all
		return next
	}
	o := cors.Options{
		AllowedHeaders: []string{"*"}, // pages add their own, for tracing
		ExposedHeaders: []string{"WWW-Authenticate", "Retry-After"},
		MaxAge:         preflightSeconds,
	}
	for _, origin := range origins {
		o.AllowedOrigins = append(o.AllowedOrigins, strings.TrimSuffix(origin, "/"))
	}
	return cors.New(o).Handler(next)
}
