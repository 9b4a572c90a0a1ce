//go:build e2e

package e2e

import (
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/testkit/webapp"
)

const appWriters = 3

// traffic is the web application's writers.
type traffic struct {
	t   *testing.T
	app *webapp.App
	db  webapp.DB
	rng *rand.Rand
	// committed has the name of each change that has written a row.
	committed sync.Map
}

// during writes while event runs, and goes on until there have been enough transactions.
func (w *traffic) during(event func()) {
	var begun atomic.Int64
	var isOver atomic.Bool
	var writers sync.WaitGroup
	defer writers.Wait()
	defer isOver.Store(true)
	for range appWriters {
		rng := rand.New(rand.NewPCG(w.rng.Uint64(), 0))
		writers.Go(func() {
			for !w.t.Failed() {
				if isEnough := begun.Add(1) > *sourceTransactions; isEnough && isOver.Load() {
					return
				} else if isEnough {
					// A long event gets only a trickle, or later changes would cover up what it had lost.
					time.Sleep(100 * time.Millisecond)
				}
				w.transact(rng)
			}
		})
	}
	event()
}

// transact makes a few changes. Any error but a conflict between writers fails the test,
// since tsute must never stop the application's writes.
func (w *traffic) transact(rng *rand.Rand) {
	var names []string
	written, err := w.db.Transact(w.t.Context(), func(tx *webapp.Tx) {
		v := visit{tx, rng, w.app}
		for range max(1, rng.IntN(6)-2) {
			names = append(names, v.change())
		}
		switch rng.IntN(10) {
		case 0:
			tx.RollBack()
		case 1:
			// Transactions that began later commit first.
			time.Sleep(20 * time.Millisecond)
		}
	})
	if err != nil && !errors.Is(err, webapp.ErrConflict) {
		w.t.Errorf("%q: %v", names, err)
	}
	if written > 0 && len(names) == 1 {
		w.committed.Store(names[0], true)
	}
}

// makeMissingChanges repeats each change that chance has left out, until it writes a row.
func (w *traffic) makeMissingChanges() {
	for _, c := range appChanges {
		if _, ok := w.committed.Load(c.name); ok {
			continue
		}
		eventually(w.t, "the application can "+c.name, func() bool {
			written, err := w.db.Transact(w.t.Context(), func(tx *webapp.Tx) { c.make(visit{tx, w.rng, w.app}) })
			if !errors.Is(err, webapp.ErrConflict) {
				must(w.t, err)
			}
			return written > 0
		})
	}
}

// commit runs a transaction that must succeed.
func (w *traffic) commit(work func(visit)) {
	w.t.Helper()
	_, err := w.db.Transact(w.t.Context(), func(tx *webapp.Tx) { work(visit{tx, w.rng, w.app}) })
	must(w.t, err)
}
