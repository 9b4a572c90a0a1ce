package api

import (
	"context"
	"net/http"
	"time"
)

// requestTime leaves room for a cold start within API Gateway's 30 seconds.
const requestTime = 27 * time.Second

func withDeadline(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTime)
		defer cancel()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}
