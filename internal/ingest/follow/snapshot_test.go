package follow

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

var errTruncated = changelog.Unloggedf("members was truncated")

// snapshotter returns a follower whose snapshots move to the end of the log, and the times at which they began.
func (w *world) snapshotter() (*Follower, func() []time.Time) {
	var began []time.Time
	f := w.follower()
	f.Snapshot = func(_ context.Context, cause error) error {
		return f.WatchSnapshot(func() (int, error) {
			defer w.lock()()
			if !errors.Is(cause, errTruncated) {
				w.t.Errorf("a snapshot because %v", cause)
			}
			began = append(began, time.Now())
			if err := w.fault("snapshot"); err != nil {
				return 0, err
			}
			w.head.Positions["log"] = strconv.Itoa(len(w.entries))
			return 0, nil
		})
	}
	return f, func() []time.Time {
		defer w.lock()()
		return began
	}
}

func TestAnUnloggedChangeGetsASnapshotThroughPassingFaults(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.log(true, 1)
		// The log cannot be opened from the old position once a snapshot has been tried.
		faults := map[string][]error{"open": {errTruncated}, "snapshot": {errFlaky, errFlaky}}
		w.fault = func(step string) (err error) {
			if len(faults[step]) > 0 {
				err, faults[step] = faults[step][0], faults[step][1:]
			} else if step == "open" && w.head.Positions["log"] == "" {
				err = changelog.ErrPositionLost
			}
			return err
		}
		f, began := w.snapshotter()
		w.start(f)
		w.after(time.Minute, "")
		w.log(true, 2)
		w.after(time.Second, "2")
		if s := f.Status(); len(began()) != 3 || s.Snapshots != 1 || s.Failures != 2 || !s.IsHealthy() {
			t.Errorf("%d attempts, %+v", len(began()), s)
		}
	})
}

func TestSnapshotsNeverComeInATightLoop(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.fault = func(step string) error { return map[string]error{"open": errTruncated}[step] }
		f, began := w.snapshotter()
		w.start(f)
		time.Sleep(10 * time.Minute)
		times := began()
		for i := 1; i < len(times); i++ {
			if rest, want := times[i].Sub(times[i-1]), min(time.Second<<(i-1), time.Minute); rest != want {
				t.Errorf("rest %d took %v, want %v", i, rest, want)
			}
		}
		if len(times) != 15 {
			t.Errorf("%d snapshots", len(times))
		}

		f, began = w.snapshotter()
		f.UntilCaughtUp = true
		if err := <-w.start(f); !errors.Is(err, errTruncated) || len(began()) != maxAttempts {
			t.Errorf("a run until caught up took %d snapshots: %v", len(began()), err)
		}
	})
}

func TestARefusedSnapshotEndsTheRun(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.fault = func(step string) error { return map[string]error{"snapshot": changelog.Fatal(errFlaky)}[step] }
		f, began := w.snapshotter()
		f.Outdated = errTruncated
		if err := <-w.start(f); !errors.Is(err, errFlaky) || len(began()) != 1 {
			t.Errorf("%d attempts: %v", len(began()), err)
		}
	})
}
