package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Follower is the state of a follower of a change log. Its counts are of this process.
type Follower struct {
	Lag time.Duration
	// Committed is zero until something has been.
	Committed                          time.Time
	Changes, DeadLetters, Failures     int64
	Snapshots, SnapshotRejects, Behind int64
	CaughtUp, TakingSnapshot, Healthy  bool
}

// AddFollower has each scrape report the follower of an index.
func (m *Metrics) AddFollower(index string, state func() Follower) {
	m.registry.MustRegister(prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		add := func(kind prometheus.ValueType, name, help string, value float64) {
			metrics <- prometheus.MustNewConstMetric(perIndex("tsute_follow_"+name, help), kind, value, index)
		}
		const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
		f := state()
		add(gauge, "lag_seconds", "How far the index may be behind its source.", f.Lag.Seconds())
		add(gauge, "behind_bytes", "Bytes of a log file that are still to be applied.", float64(f.Behind))
		add(gauge, "caught_up", "1 if the log has nothing more.", oneIf(f.CaughtUp))
		add(gauge, "healthy", "0 if the follower has been failing for a while.", oneIf(f.Healthy))
		add(gauge, "last_commit_timestamp_seconds", "When changes or a snapshot were last published, or 0.", float64(max(0, f.Committed.UnixMilli()))/1000)
		add(counter, "changes_total", "Changes applied.", float64(f.Changes))
		add(counter, "dead_letters_total", "Changes that did not fit.", float64(f.DeadLetters))
		add(counter, "failures_total", "Faults that were tried again.", float64(f.Failures))
		add(counter, "snapshots_total", "Snapshots published.", float64(f.Snapshots))
		add(gauge, "snapshot_running", "1 while a snapshot is being taken.", oneIf(f.TakingSnapshot))
		add(gauge, "snapshot_rejects", "Rows that did not fit the last snapshot.", float64(f.SnapshotRejects))
	}))
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
