// Package progress reports how far long work has come.
package progress

import "sync"

// Report says how far work has come in its current stage.
type Report struct {
	Stage string
	// Total is 0 where it is not known, as for a pipe or a database.
	Done, Total int64
	// Unit is "bytes", or else a plural noun.
	Unit string
}

// Meter adds up the progress of concurrent workers. The zero Meter tells nobody.
type Meter struct {
	// Listener is called by one goroutine at a time.
	Listener func(Report)

	mu  sync.Mutex
	now Report
}

// Start begins a stage.
func (m *Meter) Start(stage string, total int64, unit string) {
	m.mu.Lock()
	m.now = Report{Stage: stage, Total: total, Unit: unit}
	m.mu.Unlock()
	m.Add(0)
}

// Add counts n more units as done.
func (m *Meter) Add(n int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now.Done += n
	if m.Listener != nil {
		m.Listener(m.now)
	}
}
