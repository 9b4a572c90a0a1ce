package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder/progress"
	"github.com/tsute-search/tsute/internal/jobs/deployment"
)

func (a *app) warmCommand() *cobra.Command {
	var location, index, function string
	cmd := &cobra.Command{
		Use:   "warm (--store STORE | --function NAME) [--index NAME]",
		Short: "Fill caches ahead of the first search",
		Long: `Fill caches ahead of the first search, as far as they have room:
this machine's with --store, or those of a deployment on AWS with --function.`,
		Example: `  tsute warm --store s3://bucket/prefix --cache /var/cache/tsute
  tsute warm --function tsute-merger`,
		Args: onlyFlags,
		RunE: action(func(ctx context.Context, _ []string) error {
			switch {
			case (location == "") == (function == ""):
				return misusef("give either --store or --function")
			case function != "":
				return a.warmFunction(ctx, function, index)
			}
			return a.warmHere(ctx, location, index)
		}),
	}
	targetFlags(cmd, &location, &index)
	cmd.Flag("index").Usage = "the index's `NAME` (default: every one)"
	cmd.Flags().StringVar(&function, "function", "", "the `NAME` of the deployed merger function, which knows its store")
	return cmd
}

func (a *app) warmHere(ctx context.Context, location, name string) (err error) {
	store, err := a.open(ctx, location)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	indexes := []tsute.Index{{Name: name}}
	if name == "" {
		if indexes, err = store.Indexes(ctx); err != nil {
			return err
		}
	}
	if len(indexes) == 0 {
		return fmt.Errorf("no index in %s: make one with `tsute build`", location)
	}
	var names []string
	for _, index := range indexes {
		names = append(names, index.Name)
	}
	a.status.progress(progress.Report{Stage: "warming"})
	fetched := map[string]int64{}
	cold, err := store.Warm(ctx, names, func(index string, done, total int64) {
		fetched[index] = done
		a.status.progress(progress.Report{Stage: "warming " + index, Unit: "bytes", Done: done, Total: total})
	})
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(fetched)) {
		a.out.printf("Warmed %s: %s\n", name, size(fetched[name]))
	}
	a.warnOfCold(cold, "--cache-size")
	return nil
}

func (a *app) warnOfCold(bytes int64, setting string) {
	if bytes > 0 {
		a.status.warn("%s stay cold for want of room; raise %s", size(bytes), setting)
	}
}

func (a *app) warmFunction(ctx context.Context, function, index string) error {
	a.status.progress(progress.Report{Stage: "waiting for " + function})
	warmed, err := deployment.Warm(ctx, function, index)
	if err != nil {
		return err
	}
	a.out.printf("Warmed %s on %s\n", printable(strings.Join(warmed.Indexes, ", ")), printable(function))
	a.warnOfCold(warmed.ColdBytes, "disk_mb or searcher_slots")
	return nil
}
