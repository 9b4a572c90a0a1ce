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
func measureJobs(ctx context.Context, dir string, data dataset, o options) (string, error) {
	dir = filepath.Join(dir, "jobs")
	defer os.RemoveAll(dir)
	input := pipeline.Options{Schema: data.files.Schema, Shards: jobFiles, Docs: []string{filepath.Join(dir, "docs")}, Edges: []string{filepath.Join(dir, "edges")}}
	if err := errors.Join(splitLines(data.files.Docs, input.Docs[0], 0), splitLines(data.files.Edges, input.Edges[0], 1)); err != nil {
		return "", err
	}
	store := filepath.Join(dir, "store")
	var builds, transforms []time.Duration
	for _, workers := range []int{1, 2} {
		log.Printf("building with %d workers", workers)
		// A worker stands for a function with one processor, which its collector shares.
		before := runtime.GOMAXPROCS(workers)
		took, err := timeJob(ctx, store, workers, func(w *writer.Writers) (*pipeline.Proposal, error) {
			return pipeline.ProposeBuild(ctx, w.Store(), input)
		})
		if runtime.GOMAXPROCS(before); err != nil {
			return "", err
		}
		builds = append(builds, took)
	}
	for _, workers := range []int{1, 9} {
		log.Printf("transforming with %d workers", workers)
		took, err := timeJob(ctx, store, workers, func(w *writer.Writers) (*pipeline.Proposal, error) {
			return pipeline.ProposeRebuild(ctx, w.Store(), pipeline.RebuildOptions{Transform: fmt.Sprint(workers), Where: "id IN [" + someIDs(100*transformTasks, o.people) + "]", OrderBy: transformOrder, Batch: 100})
		})
		if err != nil {
			return "", err
		}
		transforms = append(transforms, took)
	}
	text := table([]string{"job", "workers", "s", "workers", "s", "throughput"}, [][]string{
		{sprintf("build of %d people", o.people), "1", seconds(builds[0]), "2", seconds(builds[1]), sprintf("%.2f×", float64(builds[0])/float64(builds[1]))},
		{sprintf("%d tasks that wait %s", transformTasks, transformWait), "1", seconds(transforms[0]), "9", seconds(transforms[1]), sprintf("%.2f×", float64(transforms[0])/float64(transforms[1]))},
	})
	if o.scale == 0 {
		return text, nil
	}
	planning, err := measurePlanning(ctx, o)
	return text + planning, err
}

func seconds(d time.Duration) string { return sprintf("%.1f", d.Seconds()) }

// splitLines deals a file's lines out to a folder, with its header in each file.
func splitLines(path, folder string, headerLines int) error {
	text, err := os.ReadFile(filepath.Clean(path))
	if err := errors.Join(err, os.MkdirAll(folder, 0o750)); err != nil {
		return err
	}
	header := text[:headerLines*(bytes.IndexByte(text, '\n')+1)]
	text = text[len(header):]
	for left := jobFiles; left > 0 && err == nil; left-- {
		end := len(text)/left - 1
		end += bytes.IndexByte(text[end:], '\n') + 1
		err = os.WriteFile(filepath.Join(folder, fmt.Sprint(jobFiles-left, filepath.Ext(path))), slices.Concat(header, text[:end]), 0o600)
		text = text[end:]
	}
	return err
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

func timeJob(ctx context.Context, store string, workers int, propose func(*writer.Writers) (*pipeline.Proposal, error)) (time.Duration, error) {
	start := time.Now()
	err := withJob(ctx, store, workers, propose, func(board *job.Board, ref job.Ref) error {
		step, err := board.RunLocally(ctx, ref)
		if err == nil && step.State != job.Done {
			return errors.New(step.Outcome)
		}
		return err
	})
	return time.Since(start), err
}

func withJob(ctx context.Context, store string, workers int, propose func(*writer.Writers) (*pipeline.Proposal, error), use func(*job.Board, job.Ref) error) error {
	writers, err := writer.Open(ctx, writer.Options{Store: store})
	if err != nil {
		return err
	}
	defer writers.Close()
	proposal, err := propose(writers)
	if err != nil {
		return err
	}
	board := pipeline.Jobs(writers, waitAndEdit)
	ref, err := proposal.Start(ctx, board, workers)
	if err != nil {
		return err
	}
	return use(board, ref)
}

// measurePlanning times a transform of every document, in order, up to its first task.
func measurePlanning(ctx context.Context, o options) (string, error) {
	dir := filepath.Join(o.dir, fmt.Sprint("scale-", o.scale))
	b, _, err := keep(dir, o.reuse, func() (scaleBuild, error) { return buildAtScale(ctx, dir, o.scale) })
	if err != nil {
		return "", err
	}
	var text string
	peak, start := watchMemory(), time.Now()
	err = withJob(ctx, dir, 1, func(w *writer.Writers) (*pipeline.Proposal, error) {
		return pipeline.ProposeRebuild(ctx, w.Store(), pipeline.RebuildOptions{Transform: "none", OrderBy: transformOrder})
	}, func(board *job.Board, ref job.Ref) error {
		step, err := board.Step(ctx, ref)
		if err == nil {
			err = board.Task(ctx, job.Task{Ref: ref, Round: step.Round})
		}
		if err == nil {
			_, err = board.Step(ctx, ref)
		}
		took := time.Since(start)
		planned, getErr := board.Get(ctx, ref)
		if err := errors.Join(err, getErr); err != nil {
			return err
		}
		text = sprintf("\nPlanning %d tasks over %d people takes %s s and %.0f MB, which is %.2f%% of their build's %s s.\n",
			planned.Stage.Tasks, o.scale, seconds(took), float64(peak())/1e6, 100*float64(took)/float64(b.Time), seconds(b.Time))
		return board.Cancel(ctx, ref)
	})
	return text, err
}
