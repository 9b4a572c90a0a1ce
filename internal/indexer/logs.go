package indexer

import (
	"maps"
	"slices"

	"github.com/tsute-search/tsute/internal/shardfmt"
)

// moved returns positions after some moves, of which one to "" is a removal.
func moved(positions, moves map[string]string) map[string]string {
	after := map[string]string{}
	maps.Copy(after, positions)
	maps.Copy(after, moves)
	maps.DeleteFunc(after, func(_, position string) bool { return position == "" })
	return after
}

// updateLogs returns the Logs of a manifest after a change to each that has a position.
func updateLogs(m *shardfmt.Manifest, change func(name string, log *shardfmt.Log)) map[string]shardfmt.Log {
	logs := map[string]shardfmt.Log{}
	for name := range m.Positions {
		log := m.Logs[name]
		change(name, &log)
		if len(log.Stale) > 0 || log.Shared || log.Snapshot != 0 {
			logs[name] = log
		}
	}
	return logs
}

// logsAfter returns the Logs of a manifest once it has taken a group of batches.
func logsAfter(m *shardfmt.Manifest, group []*queued) map[string]shardfmt.Log {
	return updateLogs(m, func(name string, log *shardfmt.Log) {
		for _, q := range group {
			switch {
			case q.Source == name && q.Restart:
				*log = shardfmt.Log{Snapshot: log.Snapshot}
			case q.Source != name && slices.ContainsFunc(q.Changes, mayHide):
				log.Shared = true
			}
		}
	})
}

// mayHide reports whether undoing a change could show someone.
func mayHide(c shardfmt.Change) bool { return c.Op != shardfmt.Link && c.Op != shardfmt.Unblock }
