package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/compact"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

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
