package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/community"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/ingest/changefmt"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/shardfmt"
)

const batchSize = 100

// freshRun measures an index under changes. Each step prints its part of the report.
type freshRun struct {
	options
	data  dataset
	churn *churn
	// work holds the stores: live takes the batches, and rebuilt is a build of what they leave.
	work, live, rebuilt string
}

func measureFresh(ctx context.Context, dir string, data dataset, o options) (err error) {
	work := filepath.Join(dir, "fresh")
	r := &freshRun{options: o, data: data, work: work, live: filepath.Join(work, "live"), rebuilt: filepath.Join(work, "rebuilt")}
	if err := errors.Join(os.RemoveAll(work), os.MkdirAll(work, 0o750)); err != nil {
		return err
	}
	if r.churn, err = newChurn(ctx, data.files, o.people); err != nil {
		return err
	}
	for _, step := range []func(context.Context) (string, error){r.applyBatches, r.compareSearches, r.replay, r.serve} {
		text, err := step(ctx)
		if fmt.Println(text); err != nil {
			return err
		}
	}
	return nil
}

func timeBuild(ctx context.Context, store string, files community.Files) (time.Duration, error) {
	log.Printf("building %s", filepath.Base(store))
	o := builder.Options{Store: store, Schema: files.Schema, Docs: []string{files.Docs}}
	if files.Edges != "" {
		o.Edges = []string{files.Edges}
	}
	start := time.Now()
	_, err := builder.Build(ctx, o)
	return time.Since(start), err
}

func openWriter(ctx context.Context, store string) (_ *writer.Writer, closeWriter func() error, err error) {
	writers, err := writer.Open(ctx, writer.Options{Store: store})
	if err != nil {
		return nil, nil, err
	}
	w, err := writers.Writer(ctx, indexName)
	return w, writers.Close, err
}

// applyBatches commits batches back to back, while compaction runs as under follow and serve.
func (r *freshRun) applyBatches(ctx context.Context) (_ string, err error) {
	full, err := timeBuild(ctx, r.live, r.data.files)
	if err != nil {
		return "", err
	}
	w, closeWriter, err := openWriter(ctx, r.live)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, closeWriter()) }()
	endProfile, err := r.profile(".batches")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, endProfile()) }()
	maintained, stop := context.WithCancelCause(ctx)
	var maintenance sync.WaitGroup
	maintenance.Go(func() { w.Maintain(maintained, stop) })
	var times []time.Duration
	for i := 0; i < r.batches && err == nil; i++ {
		if i%100 == 0 {
			log.Printf("applying batch %d of %d", i+1, r.batches)
		}
		lines := make([][]byte, batchSize)
		for j := range lines {
			lines[j] = r.churn.next()
		}
		start := time.Now()
		_, err = commitLines(maintained, w, lines...)
		times = append(times, time.Since(start))
	}
	err = errors.Join(err, context.Cause(maintained))
	stop(nil)
	if maintenance.Wait(); err != nil {
		return "", err
	}
	busy, err := w.Head(ctx)
	if err != nil {
		return "", err
	}
	if err := w.Tidy(ctx); err != nil { // what Maintain would do next
		return "", err
	}
	m, err := w.Head(ctx)
	if err != nil {
		return "", err
	}
	slices.Sort(times)
	var lines [][]string
	for _, p := range []int{50, 99} {
		took := times[len(times)*p/100]
		lines = append(lines, []string{sprintf("%d changes, p%d", batchSize, p), milliseconds(took), sprintf("%.2f%%", 100*took.Seconds()/full.Seconds()), "under 2%"})
	}
	return sprintf("%d people in a folder store. %d batches follow each other without a pause, beside automatic compaction: %s. "+
		"A batch's time runs from its JSON to its being durable. "+
		"The last leaves %d segments and %d graph layers, and the compaction that follows it %d and %d.\n\n",
		r.people, r.batches, churnMix, busy.Segments(), len(busy.Graph.Layers), m.Segments(), len(m.Graph.Layers)) +
		table([]string{"work", "ms", "of a full build", "target"}, append(lines, []string{"a full build with its graph", milliseconds(full), "", ""})), nil
}

func commitLines(ctx context.Context, w *writer.Writer, lines ...[]byte) (*search.Applied, error) {
	m, err := w.Head(ctx)
	if err != nil {
		return nil, err
	}
	parser, changes := changefmt.NewParser(m.Schema), make([]shardfmt.Change, len(lines))
	for i, line := range lines {
		var misfit *rowfmt.Error
		if changes[i], misfit = parser.Parse(line); misfit != nil {
			return nil, misfit
		}
	}
	return w.Commit(ctx, writer.Batch{Schema: m.Schema, Changes: changes})
}

func milliseconds(d time.Duration) string { return sprintf("%.1f", d.Seconds()*1000) }

// compareSearches times the changed index beside a build of the same people, whose totals it must give.
func (r *freshRun) compareSearches(ctx context.Context) (_ string, err error) {
	files, err := r.churn.write(r.work)
	if err != nil {
		return "", err
	}
	if _, err := timeBuild(ctx, r.rebuilt, files); err != nil {
		return "", err
	}
	o := r.options
	o.contenders = []contender{
		{engine: &tsuteEngine{}, title: "fresh", index: r.rebuilt},
		{engine: &tsuteEngine{}, title: "changed", index: r.live},
		{engine: &tsuteEngine{personal: true}, title: "fresh with a viewer", index: r.rebuilt, warmPasses: 1}, // to fill the cache of pools,
		{engine: &tsuteEngine{personal: true}, title: "changed with a viewer", index: r.live, warmPasses: 1},
	}
	for _, c := range o.contenders {
		if err := c.open(ctx, c.index); err != nil {
			return "", err
		}
		defer func() { err = errors.Join(err, c.close()) }()
	}
	for _, queries := range r.data.queries {
		answers, err := o.contenders[0].search(ctx, queries)
		if err != nil {
			return "", err
		}
		for i, a := range answers {
			queries[i].Total = a.total
		}
	}
	rows, err := measureAll(ctx, r.data.queries, o)
	if err != nil {
		return "", err
	}
	line := func(title string, ms []float64) []string {
		cells := []string{title}
		for two := range slices.Chunk(ms, 2) {
			cells = append(cells, sprintf("%.3f", two[0]), sprintf("%.3f", two[1]), sprintf("%.2f×", two[1]/two[0]))
		}
		return cells
	}
	var lines [][]string
	for _, row := range rows {
		for i, cell := range row.cells {
			if wrong := cell.wrong; len(wrong) > 0 {
				return "", fmt.Errorf("%s: %s has %d matches, and %d in a fresh build", o.contenders[i].title, wrong[0].query, wrong[0].total, wrong[0].query.Total)
			}
		}
		lines = append(lines, line(row.kind.title, row.milliseconds()))
	}
	lines = append(lines, line("**geometric mean** (target: at most 1.3×)", report{contenders: o.contenders, rows: rows}.means()))
	return table([]string{"query", "fresh build, ms", "after the batches", "ratio", "with a viewer: fresh", "after", "ratio"}, lines) +
		"\nSearches are timed as beside the peers, on one thread. Every total equals the fresh build's.\n", nil
}
