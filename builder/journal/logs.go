package journal

import (
	"maps"

	"github.com/tsute-search/tsute/shardfmt"
)

// MovePositions changes a manifest's positions in change logs. A move to "" removes one.
func MovePositions(m *shardfmt.Manifest, moves map[string]string) {
	positions := map[string]string{} // The old map may be shared with another manifest.
	maps.Copy(positions, m.Positions)
	maps.Copy(positions, moves)
	maps.DeleteFunc(positions, func(_, position string) bool { return position == "" })
	m.Positions = positions
}

// UpdateLogs changes what a manifest notes about each change log in which it has a position.
func UpdateLogs(m *shardfmt.Manifest, change func(name string, log *shardfmt.Log)) {
	for name := range m.Positions {
		log := m.Logs[name]
		change(name, &log)
		SetLog(m, name, log)
	}
}

// SetLog replaces what a manifest notes about a change log. Without a position, only the setup is kept.
func SetLog(m *shardfmt.Manifest, name string, log shardfmt.Log) {
	if m.Positions[name] == "" {
		log = shardfmt.Log{Setup: log.Setup}
	}
	logs := map[string]shardfmt.Log{} // The old map may be shared with another manifest.
	maps.Copy(logs, m.Logs)
	logs[name] = log
	if len(log.Stale) == 0 && log.Snapshot == 0 && log.Setup.Equal(shardfmt.Setup{}) {
		delete(logs, name)
	}
	m.Logs = logs
}
