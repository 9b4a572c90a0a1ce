// Package metrics describes a server to Prometheus. No label takes its value
// from a request, so no caller can make the series grow.
package metrics

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tsute-search/tsute/internal/server/api"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// Metrics counts requests, and answers scrapes.
type Metrics struct {
	http.Handler
	requests              *prometheus.CounterVec
	durations             *prometheus.HistogramVec
	shared, slow, partial prometheus.Counter
}

// New returns the metrics of this process and of the indexes in a store.
func New(s store.Store) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), indexes{s})
	add := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	return &Metrics{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: add.NewCounterVec(prometheus.CounterOpts{
			Name: "tsute_requests_total", Help: "Requests answered.",
		}, []string{"route", "status"}),
		durations: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tsute_request_duration_seconds", Help: "Time to answer a request that was not refused for load.",
			Buckets: prometheus.ExponentialBuckets(100e-6, 2, 19),
		}, []string{"route"}),
		shared:  counter("tsute_searches_shared_total", "Searches that got the answer of an identical one."),
		slow:    counter("tsute_searches_slow_total", "Searches that reached the threshold of the slow log."),
		partial: counter("tsute_searches_partial_total", "Searches answered without some shard or the graph."),
	}
}

// Observe counts a finished request.
func (m *Metrics) Observe(r api.Record) {
	route := cmp.Or(r.Route, "none")
	m.requests.WithLabelValues(route, strconv.Itoa(r.Status)).Inc()
	if r.Status != http.StatusTooManyRequests { // refusals would make an overloaded server look fast
		m.durations.WithLabelValues(route).Observe(r.Duration.Seconds())
	}
	if r.Shared {
		m.shared.Inc()
	}
	if r.Slow {
		m.slow.Inc()
	}
	if len(r.Missing) > 0 {
		m.partial.Inc()
	}
}
