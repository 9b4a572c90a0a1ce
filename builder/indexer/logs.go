package indexer

import (
	"maps"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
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
		if len(log.Stale) > 0 || log.Snapshot != 0 {
			logs[name] = log
		}
	}
	return logs
}

// markStale returns the Logs of a build, which has made some parts stale and others fresh.
func markStale(m *shardfmt.Manifest, replaced uint64, stale, fresh []string) map[string]shardfmt.Log {
	return updateLogs(m, func(_ string, log *shardfmt.Log) {
		if !slices.Contains(log.Stale, source.Documents.String()) {
			log.Agreed = replaced
		}
		parts := slices.DeleteFunc(slices.Concat(log.Stale, stale), func(part string) bool { return slices.Contains(fresh, part) })
		slices.Sort(parts)
		log.Stale = slices.Compact(parts)
	})
}

// markRepaired returns the Logs of a manifest once it has taken a batch.
func markRepaired(m *shardfmt.Manifest, b *Batch) map[string]shardfmt.Log {
	return updateLogs(m, func(name string, log *shardfmt.Log) {
		if name == b.Source && b.Repairs == m.Built {
			*log = shardfmt.Log{Snapshot: log.Snapshot}
		}
	})
}
