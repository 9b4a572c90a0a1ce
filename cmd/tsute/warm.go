package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder/indexer"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/storage/awsconfig"
)

func (a *app) warmCommand() *cobra.Command {
	var t target
	var function string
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
			case (t.store == "") == (function == ""):
				return misusef("give either --store or --function")
			case function != "":
				return a.warmFunction(ctx, function, t.index)
			}
			return a.warmHere(ctx, t.store, t.index)
		}),
	}
	t.addFlags(cmd)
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
	a.status.progress(indexer.Progress{Stage: "warming"})
	fetched := map[string]int64{}
	cold, err := store.Warm(ctx, names, func(index string, done, total int64) {
		fetched[index] = done
		a.status.progress(indexer.Progress{Stage: "warming " + index, Unit: "bytes", Done: done, Total: total})
	})
	if err != nil {
		return err
	}
	a.status.done()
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
	config, err := awsconfig.Load(ctx)
	if err != nil {
		return err
	}
	event, err := json.Marshal(lambdaenv.WarmEvent{Warm: &lambdaenv.Warm{Index: index}})
	if err != nil {
		return err
	}
	a.status.progress(indexer.Progress{Stage: "waiting for " + function})
	out, err := lambda.NewFromConfig(config).Invoke(ctx, &lambda.InvokeInput{FunctionName: &function, Payload: event})
	if _, ok := errors.AsType[*types.ResourceNotFoundException](err); ok {
		return fmt.Errorf("there is no function %s in %s: check its name and AWS_REGION", function, config.Region)
	}
	if err != nil {
		return err
	}
	var reply struct {
		lambdaenv.Warmed
		lambdaenv.FunctionError
	}
	switch err := json.Unmarshal(out.Payload, &reply); {
	case out.FunctionError != nil:
		return fmt.Errorf("%s failed: %s", function, reply.Message)
	case err != nil || len(reply.Indexes) == 0:
		return fmt.Errorf("%s warmed nothing: its store has no index yet, or it is not the merger", function)
	}
	a.status.done()
	a.out.printf("Warmed %s on %s\n", printable(strings.Join(reply.Indexes, ", ")), printable(function))
	a.warnOfCold(reply.ColdBytes, "disk_mb or searcher_slots")
	return nil
}
