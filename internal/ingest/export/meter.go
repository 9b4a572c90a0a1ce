package export

import (
	"sync"
	"sync/atomic"
)

// meter counts the rows of concurrent workers, and reports now and then.
type meter struct {
	report func(kind string, done, total int64)
	mu     sync.Mutex
	kind   string
	total  int64
	done   atomic.Int64
}

func (m *meter) start(kind string, done, total int64) {
	m.kind, m.total = kind, total
	m.done.Store(done)
	m.show()
}

func (m *meter) add() {
	const rowsPerReport = 256
	if m.done.Add(1)%rowsPerReport == 0 {
		m.show()
	}
}

func (m *meter) show() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.report != nil {
		m.report(m.kind, m.done.Load(), m.total)
	}
}
