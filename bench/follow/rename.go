package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tsute-search/tsute/bench/internal/table"
	"github.com/tsute-search/tsute/bench/internal/try"
	"github.com/tsute-search/tsute/internal/testkit/webapp"
)

// targetRatio is the least that a rename's rate should be of the snapshot's.
const targetRatio = 0.2

// snapshotRates are in rows a second.
type snapshotRates struct{ whole, documents float64 }

// measureSnapshots leaves the index that the other measures use. A row of edges is cheaper
// than a document, so the documents are also built alone.
func (b *bench) measureSnapshots(ctx context.Context) snapshotRates {
	t := table.New("snapshot | rows | seconds | rows a second | peak memory, MB")
	measure := func(title string, rows int, p *process) float64 {
		log.Print("a snapshot of ", title)
		seconds := p.wait().Seconds()
		rate := float64(rows) / seconds
		t.Row("%s | %d | %.1f | %.0f | %.0f", title, rows, seconds, rate, table.Megabytes(p.peak.Load()))
		return rate
	}
	var rates snapshotRates
	rates.documents = measure("the documents alone", b.members, b.start(ctx, "build", "--store", "documents", "--schema", "schema.yaml",
		"--docs", b.url, "--source", "docs.yaml"))
	rates.whole = measure("documents, edges and blocks", b.sourceRows(), b.follow(ctx, "--until-caught-up"))
	fmt.Println(t)
	return rates
}

// measureRenames gives each rename a new follower, whose peak memory is thus that of the rename.
func (b *bench) measureRenames(ctx context.Context, snapshot snapshotRates) {
	t := table.New("members renamed | seconds until searchable | rows a second | ÷ the documents' | ÷ the whole snapshot's | peak memory, MB | " +
		"seconds with compaction | peak with it, MB")
	var verdict string
	for company, share := range largeShares {
		log.Printf("a rename that touches %d%% of the members", share)
		name := b.newToken()
		b.commit(ctx, func(tx *webapp.Tx) {
			tx.Update("companies", webapp.Row{"id": int64(company)}, webapp.Row{"name": name})
		})
		follower := b.follow(ctx, "--until-caught-up")
		follower.until(ctx, b.searches.findsAtOnce(ctx, name, b.publicStaff[company]))
		seconds, peak := time.Since(follower.began).Seconds(), follower.peak.Load()
		compacted := follower.wait()
		rate := float64(b.staff[company]) / seconds
		t.Row("%d | %.2f | %.0f | %.2f | %.2f | %.0f | %.1f | %.0f", b.staff[company], seconds, rate, rate/snapshot.documents, rate/snapshot.whole,
			table.Megabytes(peak), compacted.Seconds(), table.Megabytes(follower.peak.Load()))
		if share == 10 {
			verdict = table.Sprintf("The target for %d members is %.1f: %s beside the documents alone, and %s beside the whole snapshot.\n", b.staff[company],
				targetRatio, table.Verdict(rate/snapshot.documents >= targetRatio), table.Verdict(rate/snapshot.whole >= targetRatio))
		}
	}
	if built := try.Must(b.searches.index.Head(ctx)).Built; built != 1 {
		try.Check(fmt.Errorf("the follower took another snapshot, as generation %d", built))
	}
	fmt.Println(t)
	fmt.Println(verdict)
}
