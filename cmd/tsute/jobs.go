package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/internal/jobs/job"
)

func (a *app) jobsCommand() *cobra.Command {
	var j jobs
	command := func(use, short string, args cobra.PositionalArgs, work func(context.Context, []string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: args}
		cmd.RunE = action(func(ctx context.Context, args []string) error {
			return a.withJobs(ctx, &j, func() error { return work(ctx, args) })
		})
		storeFlag(cmd, &j.store)
		require(cmd, "store")
		return cmd
	}
	list := command("list --store STORE", "List the jobs, with their progress", onlyFlags, j.list)
	watch := command("watch --store STORE ID", "Show a job's progress until it ends", oneID("job"), j.byID(j.watch))
	resume := command("resume --store STORE ID", "Go on with a job that was interrupted or has failed", oneID("job"), j.byID(j.resume))
	cancel := command("cancel --store STORE ID", "Give up a job", oneID("job"), j.byID(j.cancel))
	j.addRunnerFlags(resume)
	resume.Flags().StringVar(&j.program, "transform", "", "the `PROGRAM` of a transform on this machine, which is never taken from the store")
	return parentCommand("jobs", "List, watch, resume and cancel jobs", list, watch, resume, cancel)
}

// byID gives work the job that a command's argument names, whichever index it is of.
func (j *jobs) byID(work func(context.Context, job.Ref) error) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		refs, err := j.board.List(ctx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(refs, func(ref job.Ref) bool { return ref.ID == args[0] })
		if i < 0 {
			return fmt.Errorf("there is no job %.60q; `tsute jobs list` shows them", args[0])
		}
		return work(ctx, refs[i])
	}
}

func (j *jobs) list(ctx context.Context, _ []string) error {
	refs, err := j.board.List(ctx)
	if err != nil {
		return err
	}
	if len(refs) == 0 {
		j.status.say(j.board.Store.String() + " has no jobs")
		return nil
	}
	columns := []*column{{title: "job"}, {title: "index"}, {title: "kind"}, {title: "state"}, {title: "last step"}, {title: "progress"}}
	for _, ref := range refs {
		s, err := j.board.Status(ctx, ref)
		if err != nil {
			j.status.warn("%v", err)
			continue
		}
		progress := s.Outcome
		if s.State == job.Running {
			progress = jobProgress(s)
		}
		addRow(columns, s.ID, s.Index, s.Title, string(s.State), s.Updated.Format(time.RFC3339), progress)
	}
	j.out.printTable(columns)
	return nil
}

func (j *jobs) resume(ctx context.Context, ref job.Ref) error {
	found, err := j.board.Get(ctx, ref)
	if err != nil {
		return err
	}
	if found.Title == pipeline.Transforming && j.program == "" && j.on == "" && found.Plan != nil {
		return misusef("job %s is a transform, so name its program again with --transform", ref.ID)
	}
	if err := j.checkNeeds(pipeline.NeedsOf(found)); err != nil {
		return err
	}
	// A job keeps its number of workers, unless it moves between this machine and AWS.
	wasOnAWS := j.stopExecution(ctx, found)
	if wasOnAWS != (j.on == onAWS) {
		j.workers = j.workersOrDefault()
	}
	if err := j.board.Resume(ctx, ref, j.workers); err != nil {
		return err
	}
	return j.run(ctx, ref)
}

func (j *jobs) cancel(ctx context.Context, ref job.Ref) error {
	found, err := j.board.Get(ctx, ref)
	if err != nil {
		return err
	}
	if err := j.board.Cancel(ctx, ref); err != nil {
		return err
	}
	j.stopExecution(ctx, found)
	j.out.printf("Cancelled job %s of %s\n", ref.ID, ref.Index)
	return nil
}

// stopExecution ends the job's execution on AWS, and reports whether it had one. A failure
// is only a warning, since runners may overlap and the tasks of a cancelled job do nothing.
func (j *jobs) stopExecution(ctx context.Context, found *job.Job) bool {
	if j.aws == nil {
		return false
	}
	ranOnAWS, err := j.aws.Stop(ctx, found)
	if err != nil {
		j.status.warn("any execution of the job on AWS is left to end by itself: %v", err)
	}
	return ranOnAWS
}
