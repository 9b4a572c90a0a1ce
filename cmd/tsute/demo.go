package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/community"
	"github.com/tsute-search/tsute/internal/server/access"
)

func (a *app) demoCommand() *cobra.Command {
	o := community.Options{People: 20_000, Seed: 1, Privacy: true}
	var dir, address string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Generate a community, search it as two people, and serve it",
		Args:  onlyFlags,
		RunE: action(func(ctx context.Context, _ []string) error {
			listener, _, err := listen(ctx, address, checkDemoHost)
			if err != nil {
				return err
			}
			defer func() { _ = listener.Close() }() // serving closes it too
			if dir == "" {
				var remove func()
				dir, remove = scratch.Dir()
				defer remove()
			} else if entries, _ := os.ReadDir(dir); len(entries) > 0 {
				return fmt.Errorf("%s is not empty: give --out a new folder, so that nothing is overwritten", dir)
			}
			return a.demo(ctx, dir, o, listener)
		}),
	}
	cmd.Flags().Var(atLeast(&o.People, 2), "people", "generate `N` people")
	cmd.Flags().Var(atLeast(&o.Seed, 0), "seed", "the same `N` gives the same community")
	cmd.Flags().StringVar(&dir, "out", "", "keep the schema, the input files and the store in this new `FOLDER` (default: a temporary one)")
	must(cmd.MarkFlagDirname("out"))
	listenFlag(cmd.Flags(), &address)
	return cmd
}

func checkDemoHost(host string) error {
	if !access.IsLoopback(host) {
		return misusef("the demo asks for no credentials, so --listen must be a loopback address such as 127.0.0.1:8210; " +
			"to go further, keep its store with --out and use `tsute serve`")
	}
	return nil
}

func (a *app) demo(ctx context.Context, dir string, o community.Options, listener net.Listener) (err error) {
	a.status.say(fmt.Sprintf("generating %s in %s", count(o.People, "person", "people"), dir))
	files, err := community.Write(ctx, dir, o)
	if err != nil {
		return err
	}
	location := filepath.Join(dir, "store")
	err = a.build(ctx, pipeline.Options{Store: location, Schema: files.Schema, Docs: []string{files.Docs}, Edges: []string{files.Edges}}, nil)
	if err != nil {
		return err
	}
	store, err := tsute.Open(ctx, location)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	shown, err := a.showTwoViewers(ctx, store, o.People)
	if err != nil {
		return err
	}
	if err := a.showBlock(ctx, store, location, shown); err != nil {
		return err
	}
	a.out.printf("\nTry it in a browser or a shell:\n\n")
	example := url.Values{"q": {demoQuery}, "viewer": {shown.viewer}, "compare": {"1"}}
	a.out.printf("  http://%s/?%s\n\n", listener.Addr(), example.Encode())
	a.out.printf("  curl 'http://%s/v1/indexes/people/search?q=smith&viewer=%s&limit=3'\n\n", listener.Addr(), shown.viewer)
	return a.withChanges(ctx, location, a.status.say, func(changes ...tsute.HandlerOption) error {
		return a.serve(ctx, store.Handler(append(changes, tsute.WithLoopbackTrust())...), listener, nil)
	})
}
