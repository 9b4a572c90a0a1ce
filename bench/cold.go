package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"time"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/store"
)

const coldQueriesPerKind = 3

// coldStart is a first personalised answer, from empty caches.
type coldStart struct {
	rounds, gets, bytes int64
	took                time.Duration
}

// measureCold reports what a deployment reads to give its first answer, and
// where its time goes once it is warm.
func measureCold(ctx context.Context, dir string, data dataset, o options) (string, error) {
	folder, size, err := shardedStore(ctx, filepath.Join(dir, fmt.Sprint("shards-", o.shards)), data, o)
	if err != nil {
		return "", err
	}
	distant, stop, err := slowS3(ctx, folder)
	if err != nil {
		return "", err
	}
	defer stop()

	var lines [][]string
	line := func(title string, starts []coldStart) {
		bytes := median(starts, func(c coldStart) int64 { return c.bytes })
		lines = append(lines, []string{
			title,
			sprintf("%d", median(starts, func(c coldStart) int64 { return c.rounds })),
			sprintf("%d", median(starts, func(c coldStart) int64 { return c.gets })),
			sprintf("%.1f", float64(bytes)/1e6),
			sprintf("%.1f%%", 100*float64(bytes)/float64(size)),
			sprintf("%d", median(starts, func(c coldStart) int64 { return c.took.Milliseconds() })),
		})
	}
	var all []coldStart
	for _, k := range o.kinds {
		log.Printf("starting cold: %s", k.title)
		for _, q := range data.queries[k.name][:coldQueriesPerKind] {
			start, err := firstAnswer(ctx, distant, q, o.shards)
			if err != nil {
				return "", err
			}
			steps := &lockstep{Store: folder}
			if _, err := firstAnswer(ctx, steps, q, o.shards); err != nil {
				return "", err
			}
			start.rounds = steps.rounds.Load()
			all = append(all, start)
		}
		line(k.title, all[len(all)-coldQueriesPerKind:])
	}
	line("**median of all**", all)

	warm, err := measureWarm(ctx, folder, data, o)
	return sprintf("%d people in %d shards, %.0f MB with the graph. Medians of the first personalised answer from empty caches, "+
		"%d queries of each kind, with %v added to each S3 request.\n\n", o.people, o.shards, float64(size)/1e6, coldQueriesPerKind, s3Delay) +
		table([]string{"query", "rounds of reads", "GETs", "MB", "of the store", "ms"}, lines) + "\n" + warm, err
}

func shardedStore(ctx context.Context, dir string, data dataset, o options) (*folder.Store, int64, error) {
	size, _, err := keep(dir, o.reuse, func() (int64, error) {
		log.Printf("building %d shards", o.shards)
		r, err := builder.Build(ctx, builder.Options{
			Store: dir, Schema: data.files.Schema, Docs: []string{data.files.Docs}, Edges: []string{data.files.Edges}, Shards: o.shards,
		})
		if err != nil {
			return 0, err
		}
		return r.Bytes, nil
	})
	if err != nil {
		return nil, 0, err
	}
	folder, err := folder.Open(dir)
	return folder, size, err
}

func firstAnswer(ctx context.Context, s store.Store, q query, shards int) (c coldStart, err error) {
	d, err := deploy(ctx, s, shards)
	if err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, d.close()) }()
	ctx, counts := tally.With(ctx)
	start := time.Now()
	result, err := d.merger.Search(ctx, indexName, q.forMerger())
	if err != nil {
		return c, err
	}
	if result.Total != q.Total {
		return c, fmt.Errorf("%s: %d matches, and a plain scan finds %d", q, result.Total, q.Total)
	}
	const manifest = 1
	return coldStart{gets: counts.Reads.Load() + manifest, bytes: counts.BytesFetched.Load(), took: time.Since(start)}, nil
}

// measureWarm times searches by viewers whose pools are not cached.
func measureWarm(ctx context.Context, s store.Store, data dataset, o options) (_ string, err error) {
	var took, searching time.Duration
	var calls []time.Duration
	var n int64
	for range 2 { // the first pass brings the files into memory
		d, err := deploy(ctx, s, o.shards)
		if err != nil {
			return "", err
		}
		err = d.merger.Warm(ctx, d.caches[0].Plan(), indexName, nil)
		start := time.Now()
		n = 0
		for _, k := range o.kinds {
			for _, q := range data.queries[k.name] {
				_, searchErr := d.merger.Search(ctx, indexName, q.forMerger())
				err, n = cmp.Or(err, searchErr), n+1
			}
		}
		took, calls = time.Since(start), slices.Concat(d.calls.searches, d.calls.fetches)
		if err := errors.Join(err, d.close()); err != nil {
			return "", err
		}
	}
	for _, call := range calls {
		searching += call
	}
	return sprintf("Warm, with a new viewer each time, a search takes a mean of %.2f ms, and makes %.1f calls to searchers of %.2f ms each.\n",
		took.Seconds()*1000/float64(n), float64(len(calls))/float64(n), searching.Seconds()*1000/float64(len(calls))), nil
}

func median[T any](items []T, of func(T) int64) int64 {
	values := make([]int64, len(items))
	for i, item := range items {
		values[i] = of(item)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
