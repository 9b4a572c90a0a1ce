package indexer

import "sync"

// Progress says how far a build has come in its current stage.
type Progress struct {
	Stage string
	// Total is 0 where it is not known, as for a pipe or a database.
	Done, Total int64
	// Unit is "bytes", or else a plural noun.
	Unit string
}

// meter passes the progress of concurrent workers on, one report at a time.
type meter struct {
	mu     sync.Mutex
	now    Progress
	report func(Progress)
}

func (m *meter) start(stage string, total int64, unit string) {
	m.mu.Lock()
	m.now = Progress{Stage: stage, Total: total, Unit: unit}
	m.mu.Unlock()
	m.add(0)
}

func (m *meter) add(n int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now.Done += n
	if m.report != nil {
		m.report(m.now)
	}
}
