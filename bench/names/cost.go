package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/bench/internal/disk"
	"github.com/tsute-search/tsute/bench/internal/table"
	"github.com/tsute-search/tsute/bench/internal/try"
)

// The most that name fields may cost, as multiples.
const (
	mostRightlyTyped = 2
	mostSlipsP99     = 10
	mostSize         = 1.15
	mostBuildTime    = 1.3
)

// buildRounds is the number of times that each index is built. The quickest counts.
const buildRounds = 3

// A variant is the dataset with some of its fields as names, and what that costs.
type variant struct {
	title, dir string
	store      *tsute.Store
	buildTime  time.Duration
	bytes      int64
	times      map[class][]time.Duration
}

// measureCost leaves out the graph and the viewer, which cost the same for text and for
// names, and would make the two look more alike.
func measureCost(ctx context.Context, d dataset, o options) {
	queries := distinctQueries(d, o, rightlyTyped, mistyped)
	variants := buildVariants(ctx, d, o)
	for _, v := range variants {
		v.store = try.Must(tsute.Open(ctx, v.dir))
		defer try.Finish(v.store.Close)
		// The first read of a block maps and checks it, which would hide the difference too.
		log.Printf("warming up: %s", v.title)
		for _, q := range queries {
			search(ctx, v.store, tsute.Request{Query: q.text})
		}
	}
	log.Printf("timing %d searches", len(queries))
	runtime.GC()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if o.cpuProfile != "" {
		defer try.Finish(disk.ProfileCPU(o.cpuProfile))
	}
	for i, q := range queries {
		// The variants take turns at going first.
		for j := range variants {
			v := variants[(i+j)%len(variants)]
			start := time.Now()
			search(ctx, v.store, tsute.Request{Query: q.text})
			v.times[q.form.class] = append(v.times[q.form.class], time.Since(start))
		}
	}
	fmt.Printf("%s, without their graph, on %s/%s. Searches have one thread, and builds %d cores.\n\n", d.Title, runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Println(costReport(variants))
}

// buildVariants returns the one with only text first, then one with the first name
// field, then one with all of them if there are more.
func buildVariants(ctx context.Context, d dataset, o options) (variants []*variant) {
	counts := slices.Compact([]int{0, 1, len(d.NameFields)})
	for _, count := range counts {
		v := &variant{title: "text", dir: filepath.Join(d.Dir, fmt.Sprint("name-fields-", count)), times: map[class][]time.Duration{}}
		if count > 0 {
			v.title = "`" + strings.Join(d.NameFields[:count], "`, `") + "` as name"
		}
		variants = append(variants, v)
	}
	for round := range buildRounds {
		for i, v := range variants {
			took, _ := disk.Keep(v.dir, o.reuse, func() time.Duration {
				log.Printf("building, round %d of %d: %s", round+1, buildRounds, v.title)
				runtime.GC()
				return build(ctx, v.dir, d, counts[i])
			})
			if round == 0 || took < v.buildTime {
				v.buildTime = took
			}
			v.bytes = disk.Usage(ctx, v.dir)
		}
	}
	return variants
}

func costReport(variants []*variant) string {
	text := variants[0]
	if len(text.times[rightlyTyped]) == 0 || len(text.times[mistyped]) == 0 {
		try.Check(errors.New("the cost part needs both a rightly typed form and one with slips"))
	}
	figures := table.New("fields | rightly typed, mean ms | p50 | p99 | with slips, mean ms | p50 | p99 | index, MB | build, s")
	for _, v := range variants {
		right, slips := v.times[rightlyTyped], v.times[mistyped]
		figures.Row("%s | %.2f | %s | %.2f | %s | %.1f | %.1f", v.title, table.Milliseconds(mean(right)), table.LatencyCells(right),
			table.Milliseconds(mean(slips)), table.LatencyCells(slips), table.Megabytes(v.bytes), v.buildTime.Seconds())
	}
	targets := table.New(table.Sprintf("fields | rightly typed ÷ text, at most %v× | p99 with slips ÷ rightly typed, at most %v× | "+
		"index ÷ text, at most %v× | build ÷ text, at most %v×", mostRightlyTyped, mostSlipsP99, mostSize, mostBuildTime))
	judge := func(ratio, most float64) string {
		return table.Sprintf("%.2f×, %s", ratio, table.Verdict(ratio <= most))
	}
	for _, v := range variants[1:] {
		right := mean(v.times[rightlyTyped]).Seconds()
		targets.Row("%s | %s | %s | %s | %s", v.title,
			judge(right/mean(text.times[rightlyTyped]).Seconds(), mostRightlyTyped),
			judge(table.Percentile(v.times[mistyped], 99).Seconds()/right, mostSlipsP99),
			judge(float64(v.bytes)/float64(text.bytes), mostSize),
			judge(v.buildTime.Seconds()/text.buildTime.Seconds(), mostBuildTime))
	}
	return figures.String() + "\n" + targets.String()
}
