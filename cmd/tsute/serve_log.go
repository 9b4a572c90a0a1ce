package main

import (
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/server/metrics"
)

// newLogger returns the log of a server, in which messages name flags as they do elsewhere.
func (a *app) newLogger() *slog.Logger {
	spell := func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.MessageKey || attr.Key == "failure" {
			attr.Value = slog.StringValue(a.status.flags.spell(attr.Value.String()))
		}
		return attr
	}
	return slog.New(slog.NewJSONHandler(a.status.screen.w, &slog.HandlerOptions{ReplaceAttr: spell}))
}

// observer counts every request, and logs those that the flags ask for.
func (f *serveFlags) observer(log *slog.Logger, m *metrics.Metrics) func(*http.Request, tsute.Record) {
	// A line for each refusal would cost more than the refusal.
	refusals := rate.NewLimiter(rate.Every(time.Second), 1)
	return func(r *http.Request, record tsute.Record) {
		m.Observe(record)
		switch {
		case f.quiet && record.Level() == slog.LevelInfo && !record.Slow:
		case record.Code == tsute.Overloaded && !refusals.Allow():
		default:
			log.LogAttrs(r.Context(), record.Level(), "request", record.Attrs(f.logQueries)...)
		}
	}
}
