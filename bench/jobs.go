package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/jobs/job"
)

const (
	jobFiles = 8
	// The waiting transform takes transformWait for each of transformTasks.
	transformWait  = time.Second
	transformTasks = 72
	transformOrder = "last_login"
)

// measureJobs compares numbers of workers, and planning with building.
func measureJobs(ctx context.Context, dir string, data dataset, o options) {
	dir = filepath.Join(dir, "jobs")
	defer os.RemoveAll(dir)
	input := pipeline.Options{Schema: data.files.Schema, Shards: jobFiles, Docs: []string{filepath.Join(dir, "docs")}, Edges: []string{filepath.Join(dir, "edges")}}
	splitLines(data.files.Docs, input.Docs[0], 0)
	splitLines(data.files.Edges, input.Edges[0], 1)
	store := filepath.Join(dir, "store")
	build := func(workers int) float64 {
		log.Printf("building with %d workers", workers)
		// A worker stands for a function with one processor, which its collector shares.
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workers))
		return timeJob(ctx, store, workers, func(w *writer.Writers) (*pipeline.Proposal, error) {
			return pipeline.ProposeBuild(ctx, w.Store(), input)
		})
	}
	transform := func(workers int) float64 {
		log.Printf("transforming with %d workers", workers)
		return timeJob(ctx, store, workers, func(w *writer.Writers) (*pipeline.Proposal, error) {
			return pipeline.ProposeRebuild(ctx, w.Store(), pipeline.RebuildOptions{Transform: fmt.Sprint(workers), Where: "id IN [" + someIDs(100*transformTasks, o.people) + "]", OrderBy: transformOrder, Batch: 100})
		})
	}
	t := newTable("job | workers | s | workers | s | throughput")
	compare := func(title string, secondsWith func(workers int) float64, workers int) {
		alone := secondsWith(1)
		together := secondsWith(workers)
		t.row("%s | 1 | %.1f | %d | %.1f | %.2f×", title, alone, workers, together, alone/together)
	}
	compare(sprintf("build of %d people", o.people), build, 2)
	compare(sprintf("%d tasks that wait %s", transformTasks, transformWait), transform, 9)
	fmt.Print(t)
	if o.scale != 0 {
		measurePlanning(ctx, o)
	}
}

// splitLines divides a file among several in a folder, with its header in each.
func splitLines(path, folder string, headerLines int) {
	text := must(os.ReadFile(path))
	check(os.MkdirAll(folder, 0o750))
	header := text[:headerLines*(bytes.IndexByte(text, '\n')+1)]
	text = text[len(header):]
	for left := jobFiles; left > 0; left-- {
		end := len(text)/left - 1
		end += bytes.IndexByte(text[end:], '\n') + 1
		check(os.WriteFile(filepath.Join(folder, fmt.Sprint(jobFiles-left, filepath.Ext(path))), slices.Concat(header, text[:end]), 0o600))
		text = text[end:]
	}
}

func someIDs(n, people int) string {
	var list []byte
	for i := range n {
		list = fmt.Appendf(list, ",%d", 1+i*people/n)
	}
	return string(list[1:])
}

// waitAndEdit is a transform that changes every document, and takes no processor to speak of.
func waitAndEdit(_ context.Context, program string, lines []byte) ([]byte, error) {
	time.Sleep(transformWait)
	return bytes.ReplaceAll(lines, []byte(`"name":"`), []byte(`"name":"`+program)), nil
}

// A proposer plans a job.
type proposer func(*writer.Writers) (*pipeline.Proposal, error)

// timeJob runs a job to its end, and returns the seconds that it took.
func timeJob(ctx context.Context, store string, workers int, propose proposer) float64 {
	start := time.Now()
	withJob(ctx, store, workers, propose, func(board *job.Board, ref job.Ref) {
		if step := must(board.RunLocally(ctx, ref)); step.State != job.Done {
			check(errors.New(step.Outcome))
		}
	})
	return time.Since(start).Seconds()
}

func withJob(ctx context.Context, store string, workers int, propose proposer, use func(*job.Board, job.Ref)) {
	writers := must(writer.Open(ctx, writer.Options{Store: store}))
	defer writers.Close()
	proposal := must(propose(writers))
	board := pipeline.Jobs(writers, waitAndEdit)
	use(board, must(proposal.Start(ctx, board, workers)))
}

// measurePlanning times a transform of every document, in order, up to its first task.
func measurePlanning(ctx context.Context, o options) {
	dir, b := storeAtScale(ctx, o, o.scale)
	propose := func(w *writer.Writers) (*pipeline.Proposal, error) {
		return pipeline.ProposeRebuild(ctx, w.Store(), pipeline.RebuildOptions{Transform: "none", OrderBy: transformOrder})
	}
	peak := watchMemory()
	start := time.Now()
	withJob(ctx, dir, 1, propose, func(board *job.Board, ref job.Ref) {
		step := must(board.Step(ctx, ref))
		check(board.Task(ctx, job.Task{Ref: ref, Round: step.Round}))
		must(board.Step(ctx, ref))
		took := time.Since(start)
		fmt.Print(sprintf("\nPlanning %d tasks over %d people takes %.1f s and %.0f MB, which is %.2f%% of their build's %.1f s.\n",
			must(board.Get(ctx, ref)).Stage.Tasks, o.scale, took.Seconds(), megabytes(peak()), 100*float64(took)/float64(b.Time), b.Time.Seconds()))
		check(board.Cancel(ctx, ref))
	})
}
