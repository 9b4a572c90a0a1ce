package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/indexer"
	"github.com/tsute-search/tsute/internal/jobs/job"
)

func (a *app) jobsCommand() *cobra.Command {
	var store string
	list := &cobra.Command{
		Use:   "list --store STORE",
		Short: "List the jobs, with their progress",
		Args:  onlyFlags,
		RunE: action(func(ctx context.Context, _ []string) error {
			return a.withJobs(ctx, store, new(runner), func(j *jobs) error { return j.list(ctx) })
		}),
	}
	storeFlag(list, &store)
	require(list, "store")

	var r runner
	var program string
	resume := a.jobCommand("resume", "Go on with a job that was interrupted or has failed", &r, func(ctx context.Context, j *jobs, ref job.Ref) error {
		return j.resume(ctx, ref, program)
	})
	r.addFlags(resume)
	resume.Flags().StringVar(&program, "transform", "", "the `PROGRAM` of a transform on this machine, which is never taken from the store")
	return parentCommand("jobs", "List, watch, resume and cancel jobs", list,
		a.jobCommand("watch", "Show a job's progress until it ends", new(runner), func(ctx context.Context, j *jobs, ref job.Ref) error {
			return j.follow(ctx, ref)
		}),
		resume,
		a.jobCommand("cancel", "Give up a job", new(runner), func(ctx context.Context, j *jobs, ref job.Ref) error {
			found, err := j.board.Get(ctx, ref)
			if err != nil {
				return err
			}
			if err := j.board.Cancel(ctx, ref); err != nil {
				return err
			}
			j.stopExecution(ctx, found)
			a.out.printf("Cancelled job %s of %s\n", ref.ID, ref.Index)
			return nil
		}))
}

// jobCommand makes a command that works on one job.
func (a *app) jobCommand(name, short string, r *runner, work func(context.Context, *jobs, job.Ref) error) *cobra.Command {
	var store string
	cmd := &cobra.Command{
		Use:   name + " --store STORE ID",
		Short: short,
		Args:  oneID("job"),
		RunE: action(func(ctx context.Context, args []string) error {
			return a.withJobs(ctx, store, r, func(j *jobs) error {
				refs, err := j.board.List(ctx)
				if err != nil {
					return err
				}
				i := slices.IndexFunc(refs, func(ref job.Ref) bool { return ref.ID == args[0] })
				if i < 0 {
					return fmt.Errorf("there is no job %.60q; `tsute jobs list` shows them", args[0])
				}
				return work(ctx, j, refs[i])
			})
		}),
	}
	storeFlag(cmd, &store)
	require(cmd, "store")
	return cmd
}

func (j *jobs) list(ctx context.Context) error {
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
		for i, text := range []string{s.ID, s.Index, s.Title, string(s.State), s.Updated.Format(time.RFC3339), progress} {
			columns[i].cells = append(columns[i].cells, plainCell(text))
		}
	}
	j.out.printTable(columns)
	return nil
}

// resume runs no program that only the store names, since whoever can write
// there would otherwise run commands here.
func (j *jobs) resume(ctx context.Context, ref job.Ref, program string) error {
	found, err := j.board.Get(ctx, ref)
	if err != nil {
		return err
	}
	if found.Title == indexer.Transforming && program == "" && j.on == "" && found.Plan != nil {
		return misusef("job %s is a transform, so name its program again with --transform", ref.ID)
	}
	j.program = program
	if err := j.checkReach(indexer.NeedsOf(found)); err != nil {
		return err
	}
	// The workers that suited one place say nothing of the other.
	if wasOnAWS := j.stopExecution(ctx, found); wasOnAWS != (j.on == onAWS) {
		j.workers = cmp.Or(j.workers, j.defaultWorkers())
	}
	if err := j.board.Resume(ctx, ref, j.workers); err != nil {
		return err
	}
	return j.run(ctx, ref)
}
