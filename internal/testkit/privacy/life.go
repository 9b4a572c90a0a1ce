// Package privacy tests that nobody who is hidden or deleted is ever shown. It does
// random things to two indexes, as an operator would who passes no flag that allows
// anything, and after each compares what viewers find with a model of the manual.
//
// The model shares no code with the indexer. The tests here run it on the Go
// packages, and the soak runs it on the binary.
//
// One run, from the first build on, is a life. Its model has a design for each schema
// (design.go) and a content for each generation (content.go). An event works out what
// the manual says should happen, with any objections for which the command must be
// refused (verdict.go), runs the command on the Site, and updates the model. Then check
// compares searches with a plain scan of the model (check.go).
package privacy

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// Indexes names the two indexes of a site.
var Indexes = [2]string{"v1", "v2"}

// Alias is the name under which viewers search them.
const Alias = "people"

// WholeLives is counted when a life has come to its end.
const WholeLives = "whole lives"

const year = 365 * 24 * time.Hour

// life is one site from its first build on, and the model of it.
type life struct {
	*testing.T
	*rand.Rand
	site Site
	// dir is for input files and exports.
	dir string
	// count is told of each kind of thing that happens.
	count func(kind string)
	// trace has what has happened so far, for the report of a failure.
	trace []string

	began time.Time
	// clock is how far the machine's clock is ahead.
	clock time.Duration

	indexes [2]*index
	// aliased are those that are in the alias. The first of the two indexes has
	// firstPercent of the viewers, and the second the rest.
	aliased      []*index
	firstPercent int
	// database is the site's own record of its people, and dumps are older copies.
	database *content
	dumps    []*content
	// log is nil if changes are applied, and not followed.
	log *changeLog
	// mixesSources says that some changes are applied although there is a log.
	mixesSources bool
	cursors      []*cursor
	// names counts the names that have been made up.
	names int
	// typist makes up requests and weights. It has its own random numbers, so that its choices change no event.
	typist plainscan.Generator
}

// Live takes an empty site through every kind of event, in an order that the seed
// fixes, unless ctx ends first. With an even seed, changes arrive through followers.
func Live(ctx context.Context, t *testing.T, site Site, seed uint64, count func(kind string)) {
	l := &life{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), site: site, count: count, dir: t.TempDir(), typist: plainscan.NewGenerator(seed)}
	defer func() {
		if t.Failed() {
			t.Logf("the life of seed %d:\n%s", seed, strings.Join(l.trace, "\n"))
		}
	}()
	if seed%2 == 0 {
		l.log = &changeLog{path: filepath.Join(l.newFolder(), "changes.jsonl")}
	}
	l.mixesSources = seed%6 == 4
	for i, e := range l.plan() {
		site.WithClock(t, e.clock, func(t *testing.T) {
			l.T = t
			l.setClock(e.clock)
			if i == 0 {
				l.begin()
			}
			for _, event := range e.events {
				if ctx.Err() != nil {
					return
				}
				event()
				l.check()
			}
		})
		if t.Failed() || ctx.Err() != nil {
			return
		}
	}
	count(WholeLives)
}

// era is some events, and how far the clock is ahead during them.
type era struct {
	clock  time.Duration
	events []func()
}

// plan has the clock go wrong twice, once each way.
func (l *life) plan() []era {
	wrong := pick(l, year, -year)
	eras := []era{{}, {clock: wrong}, {}, {clock: -wrong}, {}}
	for i, event := range l.shuffledEvents() {
		e := &eras[i%len(eras)]
		e.events = append(e.events, event)
	}
	// Upkeep goes by each wrong clock, and by the right one between them.
	for i := 1; i <= 3; i++ {
		eras[i].events = append(eras[i].events, l.tidy)
	}
	return eras
}

func (l *life) shuffledEvents() []func() {
	var events []func()
	add := func(times int, event func()) {
		events = append(events, slices.Repeat([]func(){event}, times)...)
	}
	add(2, l.sendChanges)
	add(3, l.buildFromFiles)
	add(1, l.buildFromFaultyFiles)
	add(4, l.rebuild)
	add(3, l.buildFromExport)
	add(3, l.rollback)
	add(3, l.switchAlias)
	add(1, l.cutOver)
	add(1, l.compact)
	add(1, l.collect)
	l.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	return events
}

// begin builds both indexes from the same files.
func (l *life) begin() {
	l.began = l.site.Now()
	l.database = l.newDatabase()
	first := l.newDesign()
	for i, name := range Indexes {
		l.indexes[i] = &index{name: name, content: newContent(first)}
		l.buildFrom(l.indexes[i], files{dump: l.database, kinds: allKinds}, first, nil)
	}
	l.setAlias(50)
	l.sendChanges()
	l.check()
}

func (l *life) setClock(clock time.Duration) {
	switch {
	case clock > 0:
		l.happened("clock: a year fast")
	case clock < 0:
		l.happened("clock: a year slow")
	case l.clock != 0:
		l.happened("clock: put right")
	}
	l.clock = clock
	for _, x := range l.indexes {
		if x != nil {
			x.believesFastClock = false
		}
	}
}

func (l *life) happened(kind string) {
	l.count(kind)
	l.note("%s", kind)
}

func (l *life) note(format string, args ...any) {
	l.trace = append(l.trace, fmt.Sprintf(format, args...))
}

func (l *life) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *life) oneIn(n int) bool { return l.IntN(n) == 0 }

func pick[T any](l *life, choices ...T) T { return choices[l.IntN(len(choices))] }

func (l *life) anyIndex() *index { return pick(l, l.indexes[:]...) }
