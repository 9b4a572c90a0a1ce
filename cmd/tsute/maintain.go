package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/compact"
	"github.com/tsute-search/tsute/builder/rollback"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// The commands here look after the generations of an index: generations, rollback, gc and compact.

func (a *app) generationsCommand() *cobra.Command {
	return indexCommand("generations", "List the generations of an index, newest first", func(ctx context.Context, index *catalog.Index) error {
		history, err := index.Generations(ctx)
		if err != nil {
			return err
		}
		columns := []*column{
			{title: "generation"}, {title: "created"}, {title: "documents", right: true}, {title: "edges", right: true},
			{title: "shards", right: true}, {title: "segments", right: true}, {title: "size", right: true}, {title: "cause"},
		}
		for _, g := range history {
			if g.Err != nil {
				a.status.warn("%v", g.Err)
				continue
			}
			m := g.Manifest
			name := strconv.FormatUint(g.Number, 10)
			if g.Replaced.IsZero() {
				name += " (current)"
			}
			var edges int64
			if m.Graph != nil {
				edges = m.Graph.Edges
			}
			addRow(columns, name, m.Created.Format(time.RFC3339), number(m.Count()), number(edges),
				number(len(m.Shards)), number(m.Segments()), size(shardfmt.TotalSize(m.Blobs())), m.Cause)
		}
		a.out.printTable(columns)
		return nil
	})
}

func (a *app) rollbackCommand() *cobra.Command {
	o := rollback.Options{Notice: a.status.say, Progress: a.status.progress}
	cmd := indexCommand("rollback", "Undo the last build, but keep the changes applied since", func(ctx context.Context, index *catalog.Index) error {
		m, err := rollback.Run(ctx, index, o)
		if err != nil {
			return err
		}
		a.out.printf("Published generation %d of %s: %s, %s\n", m.Generation, m.Schema.Name, m.Cause, count(m.Count(), "document", "documents"))
		return nil
	})
	cmd.Flags().Var(atLeast(&o.To, 1), "generation", "return to this `GENERATION` (default: the one that the last build replaced)")
	cmd.Flags().BoolVar(&o.DiscardChanges, "discard-changes", false, "leave out the changes applied since then, so that deleted people come back")
	exposureFlag(cmd.Flags(), &o.AllowExposure, "return to that generation's visibility rule, hidden fields and blocks, even if they hide less than today's")
	return cmd
}

func (a *app) gcCommand() *cobra.Command {
	o := catalog.CollectOptions{Keep: catalog.DefaultKeep}
	cmd := indexCommand("gc", "Delete what no search, cursor or build can need any more", func(ctx context.Context, index *catalog.Index) error {
		c, err := index.Collect(ctx, o)
		if err != nil {
			return err
		}
		verb := "Removed"
		if o.DryRun {
			verb = "Would remove"
		}
		a.out.printf("%s %s of %s: %s\n", verb, count(len(c.Removed), "generation", "generations"), index.Name(), usage(c.Freed))
		a.printSpared(c.Spared)
		if c.Pending.Files > 0 {
			a.out.printf("  what running or interrupted work has written stays for now: %s\n", usage(c.Pending))
		}
		return nil
	})
	cmd.Flags().Var(atLeast(&o.Keep, 0), "keep", "keep what `N` rollbacks in a row need")
	cmd.Flags().BoolVar(&o.ExpireCursors, "expire-cursors", false, "do not wait for cursors on replaced generations; searches under way may fail")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "only say what would be removed")
	return cmd
}

// printSpared shows only the ends of a long list, since an index that follows a log
// has a generation for every second.
func (a *app) printSpared(spared []catalog.Spared) {
	const ends = 4
	for i, s := range spared {
		switch left := len(spared) - 2*ends; {
		case i < ends || i >= len(spared)-ends || left == 1:
			a.out.printf("  generation %d stays: %s\n", s.Generation, s.Reason)
		case i == ends:
			a.out.printf("  %s more stay\n", number(left))
		}
	}
}

func usage(u catalog.Usage) string {
	return fmt.Sprintf("%s, %s", count(u.Files, "file", "files"), size(u.Bytes))
}

func (a *app) compactCommand() *cobra.Command {
	o := compact.Options{Progress: a.status.progress}
	cmd := indexCommand("compact", "Merge segments, erase what is deleted or expired, and refresh static scores", func(ctx context.Context, index *catalog.Index) error {
		c, err := compact.Run(ctx, index, o)
		if err != nil {
			return err
		}
		a.printCompacted(c)
		if warning := c.ClockWarning(); warning != "" {
			return errors.New(warning)
		}
		return nil
	})
	cmd.Flags().BoolVar(&o.IfDue, "if-due", false, "do only what would be done automatically by now")
	cmd.Flags().BoolVar(&o.TrustClock, "trust-clock", false, "apply the retention by this machine's clock, however long ago it last ran")
	return cmd
}

func (a *app) printCompacted(c *compact.Report) {
	segments := count(c.Segments, "segment", "segments")
	if c.Unchanged {
		a.out.printf("Generation %s of %s needs no compaction: %s, %s\n", c.Generation, c.Index, segments, size(c.Bytes))
		return
	}
	a.out.printf("Published generation %s of %s: %s from %s, %s\n", c.Generation, c.Index, segments, number(c.SegmentsBefore), size(c.Bytes))
	if c.Erased+c.Expired > 0 {
		a.out.printf("  left out %s and %s past retention\n"+
			"  `tsute gc` deletes the blobs that have them once cursors have expired, or at once with --expire-cursors\n",
			count(c.Erased, "deleted or replaced document", "deleted or replaced documents"), number(c.Expired))
	}
}
