// Package admission bounds the work under way, shares it fairly between callers,
// and refuses at once what would only wait too long for its turn.
package admission

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// The queue is as long as can be served in aimedWait. No one length suits
	// both a burst of 60 µs searches and a few that each wait a second for S3.
	aimedWait = 250 * time.Millisecond
	// maxWait ends a wait that was misjudged.
	maxWait = time.Second
	// smoothing is about how many turns the mean remembers.
	smoothing = 32

	// A turn cannot be taken back, so some are kept free for whoever comes next: one
	// in 8 for other credentials, and one in 4 for other viewers.
	spareForCredentials, spareForViewers = 8, 4

	// A refusal over HTTP costs tens of microseconds, so a flood of them could take
	// all the time there is. After a burst they are paced, and with them whoever
	// calls again at once. The pace falls with the work done, which thus cannot starve.
	refusalBurst    = 500
	refusalsPerTurn = 12
	// These bound the pace, in refusals a second.
	slowestPace, fastestPacePerCore = 200, 3000
)

// ErrFull says that the work was not begun.
var ErrFull = errors.New("there is too much work waiting")

type credentialKey struct{}

// WithCredential says whose work is done under ctx. Any name will do that is the
// same for the requests of one caller.
func WithCredential(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, credentialKey{}, name)
}

// Credential returns the name given to WithCredential, if any.
func Credential(ctx context.Context) string {
	name, _ := ctx.Value(credentialKey{}).(string)
	return name
}

// Queue gives out turns: to each credential in rotation, and within a credential
// to each viewer in rotation. A nil Queue admits everything.
type Queue struct {
	atOnce   int
	cores    int
	refusals *rate.Limiter

	mu       sync.Mutex
	all      line
	meanTurn time.Duration
}

// New returns a queue for some turns at once, or nil for zero.
func New(atOnce int) *Queue {
	if atOnce <= 0 {
		return nil
	}
	return &Queue{
		atOnce:   atOnce,
		cores:    runtime.GOMAXPROCS(0),
		refusals: rate.NewLimiter(slowestPace, refusalBurst),
		all:      line{mostWorking: atOnce},
	}
}

// Do calls work when its turn comes, or fails with ErrFull or the error of ctx.
func (q *Queue) Do(ctx context.Context, viewer string, work func() error) error {
	if q == nil {
		return work()
	}
	l, err := q.enter(ctx, viewer)
	if err != nil {
		return err
	}
	defer q.leave(l, time.Now())
	// Work that never blocks would keep arrivals waiting in the scheduler, where
	// nothing counts or refuses them. Yielding brings them here first.
	runtime.Gosched()
	return work()
}

// enter returns the caller's line once it has a turn.
func (q *Queue) enter(ctx context.Context, viewer string) (*line, error) {
	credential := Credential(ctx)
	q.mu.Lock()
	l := q.all.branch(credential, q.atOnce-q.atOnce/spareForCredentials).branch(viewer, q.atOnce-q.atOnce/spareForViewers)
	if l.hasRoom() {
		l.addWorking(1)
		q.mu.Unlock()
		return l, nil
	}
	meanTurn := q.meanTurn
	if ahead := l.ahead(); ahead >= q.atOnce && time.Duration(ahead)*meanTurn/time.Duration(l.mostWorking) > aimedWait {
		l.prune()
		q.mu.Unlock()
		return nil, q.refuse(ctx, meanTurn)
	}
	w := l.join()
	q.mu.Unlock()
	return l, q.await(ctx, w)
}

func (q *Queue) await(ctx context.Context, w *waiter) error {
	patience := time.NewTimer(maxWait)
	defer patience.Stop()
	select {
	case <-w.admitted:
		return nil
	case <-patience.C:
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if w.place == nil {
		return nil // the turn came at the same moment
	}
	w.leave()
	w.line.prune()
	return cmp.Or(ctx.Err(), ErrFull)
}

func (q *Queue) refuse(ctx context.Context, meanTurn time.Duration) error {
	turnsASecond := float64(q.atOnce) / meanTurn.Seconds()
	q.refusals.SetLimit(rate.Limit(min(max(refusalsPerTurn*turnsASecond, slowestPace), float64(fastestPacePerCore*q.cores))))
	_ = q.refusals.Wait(ctx) // cut short or not, the answer is the same
	return ErrFull
}

// leave ends a turn, and hands it to whoever is next.
func (q *Queue) leave(l *line, began time.Time) {
	took := min(time.Since(began), maxWait)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.meanTurn += (took - q.meanTurn) / smoothing
	l.addWorking(-1)
	l.prune()
	if w := q.all.next(); w != nil {
		w.leave()
		w.line.addWorking(1)
		close(w.admitted)
	}
}
