package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/follow"
	"github.com/tsute-search/tsute/internal/ingest/follow/logfile"
)

// followInterval is the default of tsute follow.
const followInterval = 500 * time.Millisecond

// replay has a follower catch up with logs of a change for every fifth person.
func (r *freshRun) replay(ctx context.Context) (_ string, err error) {
	documents := r.data.files
	documents.Edges = ""
	built, err := timeBuild(ctx, filepath.Join(r.work, "documents"), documents)
	if err != nil {
		return "", err
	}
	endProfile, err := r.profile(".replay")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, endProfile()) }()
	builderRate, changes := float64(r.people)/built.Seconds(), r.people/5
	lines := [][]string{{"a build without the graph", sprintf("%.0f", builderRate), "", ""}}
	for i, kind := range []struct {
		title string
		next  func() []byte
	}{{"replay of profiles", r.churn.rewrite}, {"replay of mixed changes", r.churn.next}} {
		log.Print(kind.title)
		path := filepath.Join(r.work, fmt.Sprintf("replay%d.jsonl", i))
		err := writeLines(path, func(w *bufio.Writer) error {
			for range changes {
				_, _ = w.Write(kind.next())
			}
			return nil
		})
		if err != nil {
			return "", err
		}
		start := time.Now()
		status, err := followFile(ctx, r.rebuilt, path, true)
		if err != nil {
			return "", err
		}
		if status.Changes != int64(changes) {
			return "", fmt.Errorf("%s applied %d changes of %d", kind.title, status.Changes, changes)
		}
		rate := float64(changes) / time.Since(start).Seconds()
		lines = append(lines, []string{kind.title, sprintf("%.0f", rate), sprintf("%.2f", rate/builderRate), "at least 0.2"})
	}
	return table([]string{"work", "rows a second", "of the builder's", "target"}, lines) +
		sprintf("\nEach log has %d lines, and goes onto the full index with its graph. The time includes the compaction that it makes due.\n", changes), nil
}

func followFile(ctx context.Context, store, path string, untilCaughtUp bool) (_ follow.Status, err error) {
	w, closeWriter, err := openWriter(ctx, store)
	if err != nil {
		return follow.Status{}, err
	}
	defer func() { err = errors.Join(err, closeWriter()) }()
	notice := func(text string) { log.Print(text) }
	source, err := logfile.New(path, notice)
	if err != nil {
		return follow.Status{}, err
	}
	f := &follow.Follower{
		Index: w, Source: source, DeadLetters: filepath.Join(filepath.Dir(path), "dead-letters"),
		Interval: followInterval, UntilCaughtUp: untilCaughtUp, Notice: notice,
	}
	err = f.Run(ctx)
	return f.Status(), err
}
