package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/bench/internal/table"
	"github.com/tsute-search/tsute/bench/internal/try"
	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/testkit/webapp"
)

// trickleRate is in changes a second.
const trickleRate = 20

// intervals are the follower's settings that are compared.
var intervals = []struct {
	title string
	flags []string
}{
	{"the default interval", nil},
	{"`--interval 0`", []string{"--interval", "0"}},
}

// atRate calls change some number of times, at random moments that average a rate a second.
func atRate(ctx context.Context, count int, rate float64, change func(i int)) {
	due := time.Now()
	for i := range count {
		due = due.Add(time.Duration(rand.ExpFloat64() / rate * float64(time.Second)))
		try.Check(pause.For(ctx, time.Until(due)))
		change(i)
	}
}

// edit is a change to one member's profile.
type edit struct {
	token string
	// began is just before its commit.
	began time.Time
}

// editProfile takes the members in turn, so that no edit is overwritten before it has been found.
func (b *bench) editProfile(ctx context.Context) edit {
	const stride = 7919
	e := edit{token: b.newToken()}
	b.commit(ctx, func(tx *webapp.Tx) {
		tx.Update("users", webapp.Row{"id": b.public[b.tokens*stride%len(b.public)]}, webapp.Row{"bio": e.token})
		e.began = time.Now()
	})
	return e
}

// catchUp waits until the index has all that has been written.
func (b *bench) catchUp(ctx context.Context, follower *process) {
	follower.until(ctx, b.searches.findsAtOnce(ctx, b.editProfile(ctx).token, 1))
}

func (b *bench) measureLatency(ctx context.Context) {
	t := table.New("from commit to searchable | median, ms | p99")
	for _, interval := range intervals {
		log.Print("commit to searchable with ", interval.title)
		follower := b.follow(ctx, interval.flags...)
		b.catchUp(ctx, follower)
		t.Row("%s, plain searches | %s", interval.title, table.LatencyCells(b.timeEdits(ctx, follower, b.searches.findsPlainly)))
		t.Row("%s, with `min_generation` | %s", interval.title, table.LatencyCells(b.timeEdits(ctx, follower, b.searches.findsAtOnce)))
		follower.kill()
	}
	fmt.Println(t)
}

// timeEdits writes a trickle of edits, and meanwhile waits for each in turn to be found.
func (b *bench) timeEdits(ctx context.Context, follower *process, finds func(context.Context, string, int) func() bool) (times []time.Duration) {
	edits := make(chan edit, b.changes)
	var writer errgroup.Group
	writer.Go(func() error {
		defer close(edits)
		return try.Catch(func() { atRate(ctx, b.changes, trickleRate, func(int) { edits <- b.editProfile(ctx) }) })
	})
	for e := range edits {
		follower.until(ctx, finds(ctx, e.token, 1))
		times = append(times, time.Since(e.began))
	}
	try.Check(writer.Wait())
	return times
}
