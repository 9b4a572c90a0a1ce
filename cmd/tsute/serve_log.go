package main

import (
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/server/metrics"
)

// observer counts every request, and logs those that the flags ask for.
func (d *door) observer(log *slog.Logger, m *metrics.Metrics) func(*http.Request, tsute.Record) {
	// A line for each refusal would cost more than the refusal.
	refusals := rate.NewLimiter(rate.Every(time.Second), 1)
	return func(r *http.Request, record tsute.Record) {
		m.Observe(record)
		switch {
		case d.quiet && record.Level() == slog.LevelInfo && !record.Slow:
		case record.Code == tsute.Overloaded && !refusals.Allow():
		default:
			log.LogAttrs(r.Context(), record.Level(), "request", record.Attrs(d.logQueries)...)
		}
	}
}
