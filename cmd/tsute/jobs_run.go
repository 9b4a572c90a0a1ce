package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/jobs/deployment"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/jobs/shell"
	"github.com/tsute-search/tsute/internal/jobs/stepfunctions"
)

const (
	maxWorkers = 1000
	onAWS      = "aws"
)

// jobs is what the commands that start, resume or watch a job have in common.
type jobs struct {
	// These come from flags. on is onAWS, or empty for this machine, and program is that of a transform.
	store, on, program string
	workers            int

	// These are set by withJobs. aws is nil unless the store is that of a deployment.
	*app
	writers *writer.Writers
	board   *job.Board
	aws     *stepfunctions.Runner
}

func (j *jobs) addRunnerFlags(cmd *cobra.Command) {
	cmd.Flags().Var(between(&j.workers, 1, maxWorkers), "workers",
		fmt.Sprintf("run `N` tasks of the job at once (default: one for each core, or %d on AWS)", deployment.DefaultWorkers))
	cmd.Flags().Var(word(&j.on, onAWS), "on", "the `PLACE` to run the job: aws, for the deployment that has the store (default: this machine)")
	must(cmd.RegisterFlagCompletionFunc("on", cobra.FixedCompletions([]string{onAWS}, cobra.ShellCompDirectiveNoFileComp)))
}

func (j *jobs) workersOrDefault() int {
	if j.on == onAWS {
		return cmp.Or(j.workers, deployment.DefaultWorkers)
	}
	return cmp.Or(j.workers, runtime.GOMAXPROCS(0))
}

// withJobs opens j's store for as long as work takes.
func (a *app) withJobs(ctx context.Context, j *jobs, work func() error) (err error) {
	j.app = a
	if j.writers, err = a.openWriters(ctx, j.store, a.status.say); err != nil {
		return err
	}
	defer j.writers.Close()
	// The program is that of the command line, never the one in the job's plan. Otherwise
	// whoever can write to the store could run commands on this machine.
	j.board = pipeline.Jobs(j.writers, func(ctx context.Context, _ string, lines []byte) ([]byte, error) {
		return shell.Transform(ctx, j.program, lines)
	})
	if j.aws, err = stepfunctions.Find(ctx, j.board); err != nil && j.on == onAWS {
		return err
	}
	return work()
}

func (j *jobs) start(ctx context.Context, proposal *pipeline.Proposal) error {
	if err := j.checkNeeds(proposal.Needs(), nil); err != nil {
		return err
	}
	ref, err := proposal.Start(ctx, j.board, j.workersOrDefault())
	if err != nil {
		return err
	}
	j.status.say("started job " + ref.ID)
	return j.run(ctx, ref)
}

// checkNeeds refuses a job that is to run on AWS, and needs what a task there cannot reach.
func (j *jobs) checkNeeds(needs pipeline.Needs, err error) error {
	switch {
	case j.on != onAWS:
		return nil
	case err != nil:
		return err
	case needs.Program == "":
		return j.aws.CheckFiles(needs.Files)
	case j.program != "" && j.program != needs.Program:
		return fmt.Errorf("on AWS a job keeps the transform that it began with, %.80q", needs.Program)
	}
	return j.aws.CheckTransform(needs.Program)
}

// run takes a job to its end, and shows its progress.
func (j *jobs) run(ctx context.Context, ref job.Ref) error {
	if j.on == onAWS {
		execution, err := j.aws.Start(ctx, ref)
		if err != nil {
			j.status.say(j.advice(ref))
			return err
		}
		j.status.say("running on AWS as " + execution)
		return j.watch(ctx, ref)
	}
	stopWatching := inBackground(ctx, func(ctx context.Context) { _ = j.board.Watch(ctx, ref, j.showProgress) })
	stopCompacting := inBackground(ctx, func(ctx context.Context) { j.compactDuringTransform(ctx, ref) })
	_, err := j.board.RunLocally(ctx, ref)
	stopWatching()
	stopCompacting()
	if err != nil {
		j.status.say(j.advice(ref))
		return err
	}
	return j.report(ctx, ref)
}

// compactDuringTransform merges the segments that a transform makes, as any changes do.
func (j *jobs) compactDuringTransform(ctx context.Context, ref job.Ref) {
	if found, err := j.board.Get(ctx, ref); err != nil || found.Title != pipeline.Transforming {
		return
	}
	if w, err := j.writers.Writer(ctx, ref.Index); err == nil {
		w.Maintain(ctx, func(err error) { j.status.warn("compaction failed, and will be tried again: %v", err) })
	}
}

// watch shows a job that runs elsewhere, until it ends or its execution on AWS does.
func (j *jobs) watch(ctx context.Context, ref job.Ref) (err error) {
	if j.aws == nil {
		err = j.board.Watch(ctx, ref, j.showProgress)
	} else {
		err = j.aws.Watch(ctx, ref, j.showProgress, func(err error) { j.status.warn("it will go unnoticed if the execution on AWS dies: %v", err) })
	}
	switch {
	case err == nil:
		return j.report(ctx, ref)
	case errors.Is(err, stepfunctions.ErrDied):
		return fmt.Errorf("%w\n%s", err, j.advice(ref))
	}
	j.status.say(fmt.Sprintf("job %s is left running: `tsute jobs watch %[1]s` shows it, and `tsute jobs cancel %[1]s` ends it; both need the same --store", ref.ID))
	return err
}

func (j *jobs) showProgress(s *job.Status) error {
	j.status.show(s.Stage.Name, func() string { return jobProgress(s) })
	return nil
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
	if err != nil {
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
	// The outcome names the first of them.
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
