package follow

import (
	"testing"
	"time"
)

func (w *world) failAt(steps ...string) {
	defer w.lock()()
	faults := map[string]error{}
	for _, step := range steps {
		faults[step] = errFlaky
	}
	w.fault = func(step string) error { return faults[step] }
}

func (w *world) freeze(frozen bool) {
	defer w.lock()()
	w.frozen = frozen
}

func TestLagGrowsOnlyWhileSomethingIsWrong(t *testing.T) {
	for name, c := range map[string]struct {
		begin func(*world)
		fails bool
	}{
		"a log that is cut off":    {func(w *world) { w.failAt("heartbeat", "open") }, true},
		"a store that is away":     {func(w *world) { w.failAt("commit"); w.log(true, 2) }, true},
		"a log that says no more":  {func(w *world) { w.freeze(true) }, false},
		"a transaction cut in two": {func(w *world) { w.log(false, 2) }, false},
	} {
		inWorld(t, func(t *testing.T, w *world) {
			f := w.follower()
			wantWell := func(when string) {
				if s := f.Status(); s.LagNow() != 0 || !s.IsCaughtUpNow() || !s.IsHealthy() {
					t.Errorf("%s %s: lag %v, %+v", when, name, s.LagNow(), s)
				}
			}
			w.log(true, 1)
			w.start(f)
			time.Sleep(time.Hour)
			wantWell("before")
			if age := time.Since(f.Status().Committed); age < time.Hour-time.Second || age > time.Hour {
				t.Errorf("the only commit was %v ago", age)
			}

			c.begin(w)
			time.Sleep(10 * time.Second)
			if !f.Status().IsHealthy() {
				t.Errorf("%s is unhealthy at once", name)
			}
			time.Sleep(50 * time.Second)
			s := f.Status()
			if (s.LagNow()-time.Minute).Abs() > 2*time.Second || s.IsCaughtUpNow() || s.IsHealthy() == c.fails || s.Failures > 0 != c.fails {
				t.Errorf("after a minute of %s: lag %v, %+v", name, s.LagNow(), s)
			}

			w.failAt()
			w.freeze(false)
			w.log(true, 3)
			time.Sleep(time.Minute)
			wantWell("after")
		})
	}
}

func TestLagStaysShortUnderSteadyChanges(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		f := w.follower()
		w.start(f)
		for id := range 200 {
			w.log(true, id)
			time.Sleep(20 * time.Millisecond)
			if lag := f.Status().LagNow(); lag > f.Interval+100*time.Millisecond {
				t.Fatalf("lag %v", lag)
			}
		}
	})
}
