package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// storeTimeout is half of what Prometheus allows a scrape by default.
const storeTimeout = 5 * time.Second

var (
	storeUp    = prometheus.NewDesc("tsute_store_up", "1 if every index's manifest could be read for this scrape.", nil, nil)
	generation = perIndex("tsute_index_generation", "The number of the current generation.")
	age        = perIndex("tsute_index_age_seconds", "Time since the current generation was published.")
	segments   = perIndex("tsute_index_segments", "Segments in all shards.")
	documents  = perIndex("tsute_index_documents", "Documents that can be found.")
)

func perIndex(name, help string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, []string{"index"}, nil)
}

// indexes is a collector that reads the manifests at each scrape, so that it also
// reports an index that nobody searches.
type indexes struct{ store store.Store }

// Describe sends nothing, which Prometheus allows: it then takes whatever Collect sends.
func (indexes) Describe(chan<- *prometheus.Desc) {}

func (x indexes) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	up := 1.0
	names, err := catalog.Names(ctx, x.store)
	if err != nil {
		up = 0
	}
	for _, name := range names {
		if x.collect(ctx, name, metrics) != nil {
			up = 0
		}
	}
	metrics <- prometheus.MustNewConstMetric(storeUp, prometheus.GaugeValue, up)
}

func (x indexes) collect(ctx context.Context, name string, metrics chan<- prometheus.Metric) error {
	index, err := catalog.Open(x.store, name)
	if err != nil {
		return err
	}
	head, err := index.Head(ctx)
	if err != nil {
		return err
	}
	for desc, value := range map[*prometheus.Desc]float64{
		generation: float64(head.Generation), age: time.Since(head.Created).Seconds(), segments: float64(head.Segments()), documents: float64(head.Count()),
	} {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, name)
	}
	return nil
}
