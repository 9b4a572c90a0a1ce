//go:build e2e && linux

package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/testkit/plainscan"
	"github.com/tsute-search/tsute/internal/testkit/privacy"
)

var (
	soakDuration = flag.Duration("soak.duration", 25*time.Second, "the least time that TestSoak works for")
	soakSeed     = flag.Uint64("soak.seed", 1, "the seed of TestSoak's people, changes, searches and faults")
)

// soak is one index, and everything that is done to it at once.
type soak struct {
	store store
	// disk holds the store if it is a folder, and otherwise the cache of its blocks.
	disk, temp *disk
	// s3 is nil for a folder.
	s3     *faultyS3
	faults []fault
	// wanted is what has to happen at least once.
	wanted []string

	people *plainscan.Corpus // as first built
	ledger *ledger
	// writing is held by each writer until its batch is acknowledged, and by a build
	// until it has begun.
	writing sync.RWMutex
	// lasting is never killed, and doomed is replaced whenever it has been.
	lasting *server
	doomed  atomic.Pointer[server]
	// pages go from whoever searched to the judge.
	pages chan *page

	began   time.Time
	over    context.Context
	end     context.CancelFunc
	trouble trouble
	tally   tally
	samples []sample
}

// TestSoak is described in docs/contributing/testing.md.
func TestSoak(t *testing.T) {
	t.Logf("seed %d, for %s", *soakSeed, *soakDuration)
	buildWrongClockProgram(t)
	// A store grows until gc may delete by age, and a cache is bounded.
	folder, bucket := newSoak(t, 64+24*min(int(soakDuration.Minutes()), 30)), newSoak(t, 128)
	folder.store = store(folder.disk.path)
	folder.faults = append(folder.faults, folder.disk.fault(fullStore))
	folder.wanted = append(folder.wanted, errorsUnder+fullStore)

	bucket.store = "s3://bucket/soak"
	s3 := startFaultyS3(t, &bucket.tally)
	bucket.s3 = s3
	bucket.faults = append(bucket.faults, bucket.disk.fault(fullCache), s3.fault(flakyS3, 30), s3.fault(brokenS3, 100))
	bucket.wanted = append(append(bucket.wanted, s3Mishaps...), spellsOf+fullCache, spellsOf+flakyS3, errorsUnder+brokenS3)

	var both sync.WaitGroup
	both.Go(func() { t.Run("folder", func(t *testing.T) { folder.run(t, bucket.end) }) })
	both.Go(func() { t.Run("S3", func(t *testing.T) { bucket.run(t, folder.end) }) })
	both.Wait()
	printFigures(t.Output(), folder, bucket)
}

func newSoak(t *testing.T, megabytes int) *soak {
	t.Helper()
	s := &soak{disk: mountDisk(t, megabytes), temp: mountDisk(t, 32), people: soakPeople(t), pages: make(chan *page, 10_000)}
	s.ledger = newLedger(s.people)
	s.over, s.end = context.WithCancel(t.Context())
	s.faults = []fault{s.temp.fault(fullTemp)}
	s.wanted = []string{
		pagesChecked, oldPagesChecked, batchesAcknowledged, batchesInDoubt, filesCollected, errorsUnder + fullTemp, killed + "serve",
	}
	for _, command := range []string{"apply", "compact", "gc", "build", "rebuild", "rollback"} {
		s.wanted = append(s.wanted, finished+command, killed+command)
	}
	return s
}

// soakPeople ranks without _degree, which depends on when each compaction began.
func soakPeople(t *testing.T) *plainscan.Corpus {
	t.Helper()
	type object = map[string]any
	g := plainscan.NewGenerator(*soakSeed)
	c, err := g.Corpus(plainscan.Size{Documents: 2000, Words: 4, LongTexts: 2, Weighted: true})
	must(t, err)
	c, err = c.With("ranking", object{
		"signals": []object{{"field": "karma", "half": 500}, {"field": "seen", "half_life": "30d"}},
		"boosts":  []object{{"same": "region", "weight": 0.3}, {"near": "home", "half": "20km", "weight": 0.3}},
	})
	must(t, err)
	c, err = c.WithRule(plainscan.Or(plainscan.Not(plainscan.Where("active", "=", false)), plainscan.IsFriend, plainscan.IsViewer))
	must(t, err)
	c.Blocks = g.Blocks(c)
	return c
}

// run calls failed once there is no point in going on with other stores.
func (s *soak) run(t *testing.T, failed func()) {
	defer func() {
		if t.Failed() {
			failed()
		}
	}()
	if first := s.build(s.newActor(t), s.people, func() {}, spared); first.err != nil {
		t.Fatal(first.err)
	}
	p, end := s.newActor(t).launch(nil, s.serveArgs())
	defer end()
	s.lasting, s.began = &server{process: p, base: p.client().base}, time.Now()

	var judging, working sync.WaitGroup
	judging.Go(func() { s.act(t, "judge", s.judge) })
	roles := map[string]func(actor){
		"reader": s.read, "pager": s.turnPages, "server": s.serveUntilKilled,
		"compactor": s.compact, "collector": s.collect, "builder": s.buildAgain, "faults": s.causeFaults,
		"privacy": s.live,
	}
	for writer := range writers {
		roles[fmt.Sprint("writer", writer)] = func(a actor) { s.write(a, writer) }
	}
	for name, step := range roles {
		working.Go(func() {
			s.act(t, name, func(a actor) {
				for s.over.Err() == nil {
					step(a)
				}
			})
		})
	}
	s.act(t, "watch", s.watch)
	s.end()
	working.Wait()
	close(s.pages)
	if judging.Wait(); !t.Failed() {
		s.audit(s.newActor(t))
		s.judgeFlatness(t)
	}
}

// actor is one goroutine's part in a soak, with random numbers of its own.
type actor struct {
	*testing.T
	plainscan.Generator
	soak *soak
	// dir is for its input files.
	dir string
	// took is how long each command last took.
	took map[string]time.Duration
	// label goes before the names of its commands in the tally.
	label string
	// program is the build of tsute that it runs, with env added to the environment.
	program string
	env     []string
}

func (s *soak) newActor(t *testing.T) actor {
	g := plainscan.NewGenerator(*soakSeed ^ xxh3.HashString(t.Name()))
	return actor{T: t, Generator: g, soak: s, dir: t.TempDir(), took: map[string]time.Duration{}, program: "tsute"}
}

// act plays a part as a subtest, whose failure ends the soak.
func (s *soak) act(t *testing.T, name string, part func(actor)) {
	if !t.Run(name, func(t *testing.T) { part(s.newActor(t)) }) {
		s.end()
	}
}

func (a actor) oneIn(n int) bool { return a.IntN(n) == 0 }

func (a actor) upTo(longest time.Duration) time.Duration {
	return time.Duration(a.Int64N(int64(longest)))
}

// pause waits for about the given time, or until the soak is over.
func (a actor) pause(mean time.Duration) {
	select {
	case <-time.After(mean/2 + a.upTo(mean)):
	case <-a.soak.over.Done():
	}
}

// rest is the pause between chores. It is brief until everything has happened
// once, and so throughout a short soak.
func (a actor) rest(mean time.Duration) {
	if len(a.soak.tally.missing(a.soak.wanted)) > 0 {
		mean /= 10
	}
	a.pause(mean)
}

// watch samples the lasting server and prints progress, until the time is up and
// all that is wanted has happened.
func (s *soak) watch(a actor) {
	for tick := time.Tick(time.Second); s.over.Err() == nil; <-tick {
		if !s.lasting.running() {
			a.Fatalf("it exited by itself: %s", s.lasting)
		}
		now := usageOf(a.T, s.lasting.cmd.Process.Pid)
		if s.samples = append(s.samples, sample{now, s.tally.count(batchesAcknowledged)}); len(s.samples)%60 == 0 {
			fmt.Fprintf(os.Stdout, "%s %s: %d pages checked, %d batches; %s; %d MB on disk\n", time.Since(s.began).Round(time.Second), s.store.kind(),
				s.tally.count(pagesChecked), s.tally.count(batchesAcknowledged), now, s.disk.used(a.T)>>20)
		}
		late := time.Since(s.began) - *soakDuration
		// Not one of s.wanted, which would keep the faults coming for all of a life.
		missing := append(s.tally.missing(s.wanted), s.tally.missing([]string{lifeLabel + privacy.WholeLives})...)
		switch {
		case late >= 0 && len(missing) == 0:
			return
		case late > 2*patience:
			a.Fatalf("these never happened: %q", missing)
		}
	}
}
