package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/indexer"
	"github.com/tsute-search/tsute/internal/jobs/deployment"
	"github.com/tsute-search/tsute/internal/jobs/job"
)

const (
	maxWorkers  = 1000
	watchPeriod = time.Second
	onAWS       = "aws"
)

// runner says where the tasks of a job run.
type runner struct {
	workers int
	// on is onAWS, or empty for this machine.
	on string
}

func (r *runner) addFlags(cmd *cobra.Command) {
	cmd.Flags().Var(between(&r.workers, 1, maxWorkers), "workers",
		fmt.Sprintf("run `N` tasks of the job at once (default: one for each core, or %d on AWS)", deployment.DefaultWorkers))
	cmd.Flags().Var(word(&r.on, onAWS), "on", "the `PLACE` to run the job: aws, for the deployment that has the store (default: this machine)")
	must(cmd.RegisterFlagCompletionFunc("on", cobra.FixedCompletions([]string{onAWS}, cobra.ShellCompDirectiveNoFileComp)))
}

func (r *runner) defaultWorkers() int {
	if r.on == onAWS {
		return deployment.DefaultWorkers
	}
	return runtime.GOMAXPROCS(0)
}

// jobs is the jobs of a store, and a way to run them.
type jobs struct {
	*app
	runner
	writers *indexer.Writers
	board   *job.Board
	// machine is nil unless the store is that of a deployment.
	machine *machine
	// program is the transform that the command line names.
	program string
}

func (a *app) withJobs(ctx context.Context, store string, r *runner, work func(*jobs) error) error {
	writers, err := a.openWriters(ctx, store, a.status.say)
	if err != nil {
		return err
	}
	defer writers.Close()
	j := &jobs{app: a, runner: *r, writers: writers}
	j.board = writers.Jobs(func(ctx context.Context, _ string, lines []byte) ([]byte, error) {
		return runProgram(ctx, j.program, lines, maxProgramTime)
	})
	if j.machine, err = findMachine(ctx, j.board.Store); err != nil && r.on == onAWS {
		return err
	}
	return work(j)
}

func (j *jobs) start(ctx context.Context, proposal *indexer.Proposal) error {
	if err := j.checkReach(proposal.Needs()); err != nil {
		return err
	}
	ref, err := proposal.Start(ctx, j.board, cmp.Or(j.workers, j.defaultWorkers()))
	if err != nil {
		return err
	}
	j.status.say("started job " + ref.ID)
	return j.run(ctx, ref)
}

// run takes a job to its end, and shows its progress.
func (j *jobs) run(ctx context.Context, ref job.Ref) error {
	if j.on == onAWS {
		return j.runOnAWS(ctx, ref)
	}
	aside, stop := context.WithCancel(ctx)
	var helping sync.WaitGroup
	helping.Go(func() { _ = j.watch(aside, ref, func(*job.Job) error { return nil }) })
	// A transform makes segments as any changes do.
	w, err := j.writers.Writer(ctx, ref.Index)
	if s, _ := j.board.Status(ctx, ref); err == nil && s != nil && s.Title == indexer.Transforming {
		helping.Go(func() {
			w.Maintain(aside, func(err error) { j.status.warn("compaction failed, and will be tried again: %v", err) })
		})
	}
	_, err = j.board.RunLocally(ctx, ref)
	stop()
	helping.Wait()
	if err != nil {
		j.status.say(j.advice(ref))
		return err
	}
	return j.report(ctx, ref)
}

// watch shows a job's progress for as long as it is running, and passes check.
func (j *jobs) watch(ctx context.Context, ref job.Ref, check func(*job.Job) error) error {
	for tick := time.Tick(watchPeriod); ; {
		s, err := j.board.Status(ctx, ref)
		if err != nil || s.State != job.Running {
			return err
		}
		if err := check(s.Job); err != nil {
			return err
		}
		j.status.show(s.Stage.Name, func() string { return jobProgress(s) })
		select {
		case <-tick:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func jobProgress(s *job.Status) string {
	if s.Stage.Name == "" {
		return "planning"
	}
	text := fmt.Sprintf("%.0f%%, %s: %s of %s", 100*s.Fraction, s.Stage.Name, number(s.Ended), count(s.Stage.Tasks, "task", "tasks"))
	if len(s.Aside) > 0 {
		text += ", " + number(len(s.Aside)) + " set aside"
	}
	if s.Left > 0 {
		text += fmt.Sprintf(", about %s left", max(time.Second, s.Left.Round(time.Second)))
	}
	return text
}

// report says how a job has ended, and fails unless it is done.
func (j *jobs) report(ctx context.Context, ref job.Ref) error {
	s, err := j.board.Status(ctx, ref)
	if j.status.done(); err != nil {
		return err
	}
	for _, notice := range s.Notices {
		j.status.say(notice)
	}
	switch s.State {
	case job.Done:
		j.out.printf("Job %s of %s %s, in %s\n", s.ID, s.Index, s.Outcome, s.Updated.Sub(s.Created).Round(time.Millisecond))
		return nil
	case job.Cancelled:
		return errors.New("job " + s.ID + " was cancelled")
	}
	for _, failure := range s.Aside[min(1, len(s.Aside)):min(20, len(s.Aside))] {
		j.status.say(fmt.Sprintf("task %d was set aside: %s", failure.Task, failure.Cause))
	}
	return fmt.Errorf("job %s failed: %s\nto change its input or flags, run the command again; if the cause has passed, %s", s.ID, s.Outcome, j.advice(ref))
}

func (j *jobs) advice(ref job.Ref) string {
	where := ""
	if j.on != "" {
		where = " --on " + j.on
	}
	return fmt.Sprintf("`tsute jobs resume %s%s` goes on with it, and `tsute jobs cancel %[1]s` gives it up; both need the same --store", ref.ID, where)
}
