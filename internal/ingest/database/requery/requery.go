// Package requery turns a database's log of changed keys into change lines, by running the
// source's queries again for whatever those keys touch.
//
// It works in rounds. A round
//
//  1. gathers the rows of the transactions that the log has, each key once (touched.go);
//  2. opens a view of the database that sees those transactions;
//  3. reads the log on as far as the view reaches;
//  4. reads in the view the documents, edges and blocks that all those rows touch (refresh.go);
//  5. passes on what it finds, and last the position up to which the view saw everything.
//
// What a round passes on is a state and not a difference, so repeating it after a crash is harmless.
// Whatever changes after the view is touched again by a later round. That also covers a watch whose
// query misses a document because the document has just changed, since that change is logged too.
//
// Without step 3, the index could show half of a transaction that came after step 1: someone's
// profile as public, say, but not yet the block that they made with it. From the first transaction
// of step 3 that the view may not see, the rows also go to the next round. Only a round that is full
// can show half a transaction, until the follower has caught up.
//
// The findings wait in a temporary file. So memory does not grow with the number of documents
// that a row touches, and a slow store never keeps a view open, for which an ALTER TABLE, and
// every write behind that, would wait.
package requery

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

const (
	// readAhead is the number of transactions that are read before a round asks for them.
	readAhead = 64
	// maxReadTime bounds steps 1 and 3, for a log that is far behind or never runs dry.
	maxReadTime = 10 * time.Second
)

// New returns the changes that a log's rows come to. The rounds are at least interval apart,
// unless one is full. The context must last for as long as the result is read.
func New(ctx context.Context, log cdc.Log, plan *cdc.Plan, interval time.Duration) changelog.Log {
	r := &rounds{Log: log, plan: plan, interval: interval, transactions: make(chan cdc.Transaction, readAhead), next: newTouched(plan)}
	ctx, r.stopReading = context.WithCancel(ctx)
	r.reading.Go(func() { r.read(ctx) })
	return r
}

type rounds struct {
	cdc.Log
	plan     *cdc.Plan
	interval time.Duration

	// transactions is closed once reading has failed with readErr.
	transactions chan cdc.Transaction
	readErr      error
	reading      sync.WaitGroup
	stopReading  context.CancelFunc
	// ended is set once all that was read has been received.
	ended bool
	// offset is that of the last transaction received.
	offset uint64

	// next has what has been gathered for the next round.
	next *touched
	// began is when the last round opened its view.
	began time.Time
	// found has the entries of the last round that are still to be passed on. It may be nil.
	found *spool[changelog.Entry]
	// refreshing is the goroutine that fills found.
	refreshing     sync.WaitGroup
	stopRefreshing context.CancelFunc
}

func (r *rounds) read(ctx context.Context) {
	defer close(r.transactions)
	for r.readErr == nil {
		var t cdc.Transaction
		if t, r.readErr = r.Log.Next(ctx); r.readErr != nil {
			return
		}
		select {
		case r.transactions <- t:
		case <-ctx.Done():
			r.readErr = ctx.Err()
		}
	}
}

func (r *rounds) Next(ctx context.Context) (changelog.Entry, error) {
	for {
		if r.found != nil {
			entry, err := r.found.next()
			if err == nil {
				return entry, nil
			}
			if !errors.Is(err, errDrained) {
				return entry, r.likeliestCause(err)
			}
			r.endRound()
		}
		if err := r.gather(ctx); err != nil {
			return changelog.Entry{}, err
		}
		round := r.next
		r.next = newTouched(r.plan)
		if round.isEmpty() {
			return round.end(), nil
		}
		if err := r.refresh(ctx, round); err != nil {
			return changelog.Entry{}, r.likeliestCause(err)
		}
	}
}

// likeliestCause prefers what the log has said, such as that a table was altered, to the
// failure of a query that follows from that.
func (r *rounds) likeliestCause(queryErr error) error {
	if r.ended && changelog.IsFatal(r.readErr) {
		return r.readErr
	}
	return queryErr
}

// receive returns the log's next transaction. It reports false if the log has ended, or
// the alarm came first.
func (r *rounds) receive(ctx context.Context, alarm <-chan time.Time) (cdc.Transaction, bool) {
	select {
	case t, isOpen := <-r.transactions:
		r.ended = !isOpen
		r.offset = max(r.offset, t.Offset)
		return t, isOpen
	case <-alarm:
	case <-ctx.Done():
	}
	return cdc.Transaction{}, false
}

// gather fills r.next until its round is due. If the log has failed, what came before
// the failure gets its round first.
func (r *rounds) gather(ctx context.Context) error {
	next := r.next
	if !next.hasNews {
		t, ok := r.receive(ctx, nil)
		if !ok {
			return r.failure(ctx)
		}
		next.add(t)
	}
	if next.isEmpty() {
		return nil
	}
	spaced := time.After(time.Until(r.began.Add(r.interval)))
	r.receiveWhile(ctx, spaced, func() bool { return !next.isFull() }, next.add)
	isBehind := func() bool { return !next.isFull() && !next.isCurrent }
	r.receiveWhile(ctx, time.After(maxReadTime), isBehind, next.add)
	return ctx.Err()
}

// failure says why nothing more can be received.
func (r *rounds) failure(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return r.readErr
}

// receiveWhile passes transactions to use while more reports true, and at most until an alarm.
func (r *rounds) receiveWhile(ctx context.Context, alarm <-chan time.Time, more func() bool, use func(cdc.Transaction)) {
	for more() {
		t, ok := r.receive(ctx, alarm)
		if !ok {
			return
		}
		use(t)
	}
}

// refresh does steps 2 and 3 of a round, and starts step 4, which adds its entries to r.found.
func (r *rounds) refresh(ctx context.Context, round *touched) error {
	r.began = time.Now()
	view, err := r.View(ctx, round.commits)
	if err != nil {
		return err
	}
	isBeforeView := func() bool { return r.offset < view.Offset() && !round.isFull() && !r.next.isFull() }
	r.receiveWhile(ctx, time.After(maxReadTime), isBeforeView, func(t cdc.Transaction) {
		// A position that covers what the index shows lets a log notice a failover that has undone it.
		if !r.next.hasNews && (!hasRows(t) || view.Sees(t.Commit)) {
			round.add(t)
			return
		}
		round.addRows(t)
		r.next.add(t)
	})
	found, err := newSpool[changelog.Entry]()
	if err != nil {
		view.Close()
		return err
	}
	r.found = found
	f := refresher{plan: r.plan, view: view, found: found}
	ctx, r.stopRefreshing = context.WithCancel(ctx)
	r.refreshing.Go(func() {
		err := f.run(ctx, round)
		view.Close()
		found.finish(err)
	})
	return nil
}

func (r *rounds) endRound() {
	if r.found != nil {
		r.stopRefreshing()
		r.refreshing.Wait()
		r.found.close()
		r.found = nil
	}
}

func (r *rounds) Close() error {
	r.endRound()
	r.stopReading()
	r.reading.Wait()
	return r.Log.Close()
}
