// Tsute builds, searches and serves indexes of people, ranked by how close they
// are to whoever is looking. Run "tsute help" for its commands.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	exitFailure = 1
	exitMisuse  = 2
)

func init() { cobra.EnableCommandSorting = false }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// app is what every command shares.
type app struct {
	out    *screen
	status *status
	cache  blobs.Options
	// parsed is set once the command line has been accepted. Any error before that is misuse.
	parsed bool
}

// open opens a store for searching.
func (a *app) open(ctx context.Context, location string, more ...tsute.Option) (*tsute.Store, error) {
	return tsute.Open(ctx, location, append(more, tsute.WithCache(a.cache.Dir, a.cache.Bytes))...)
}

// openWriters opens a store for changes and jobs.
func (a *app) openWriters(ctx context.Context, location string, notice func(string)) (*writer.Writers, error) {
	return writer.Open(ctx, writer.Options{Store: location, CacheDir: a.cache.Dir, CacheBytes: a.cache.Bytes, Notice: notice})
}

// run executes a command line and returns its exit code.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{out: newScreen(stdout), status: newStatus(newScreen(stderr))}
	a.out.beforeWrite = a.status.clear
	root := a.rootCommand()
	a.status.flags = flagsOf(root)
	root.SetArgs(args)
	root.SetOut(a.out)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil && a.out.err == nil:
		return 0
	case ctx.Err() != nil:
		a.status.say("tsute: interrupted")
		return exitFailure
	case err == nil || a.parsed && !errors.As(err, new(misuse)):
		a.status.say("tsute: " + cmp.Or(err, a.out.err).Error())
		return exitFailure
	default:
		a.status.say(fmt.Sprintf("tsute: %s\nRun '%s --help' for usage.", strings.TrimSpace(err.Error()), cmd.CommandPath()))
		return exitMisuse
	}
}

// action adapts a command's work to cobra.
func action(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error { return work(cmd.Context(), args) }
}

// inBackground runs work until stop is called, which waits for it to return.
func inBackground(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// together runs some work at once. The first to return stops the rest, which are waited for.
func together(ctx context.Context, work ...func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	errs := make([]error, len(work))
	var running sync.WaitGroup
	for i, do := range work {
		running.Go(func() {
			errs[i] = do(ctx)
			cancel()
		})
	}
	running.Wait()
	return errors.Join(errs...)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "tsute",
		Short: "People search, ranked by closeness to whoever is looking",
		Example: `  tsute demo
  tsute build --store data --schema schema.yaml --docs members.csv --edges friendships.csv
  tsute search --store data --viewer 42 smith`,
		Version:           version(),
		PersistentPreRunE: a.checkFlags,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	addGroup(root, "Get started", a.demoCommand(), a.initCommand(), a.buildCommand(), a.searchCommand(), a.pathCommand(), a.serveCommand())
	addGroup(root, "Change the data", a.applyCommand(), a.followCommand(), a.rebuildCommand(), a.jobsCommand(), a.exportCommand())
	addGroup(root, "Say who may search what", a.keysCommand(), a.tokenCommand(), a.publicCommand(), a.aliasCommand())
	addGroup(root, "Look after an index", a.generationsCommand(), a.verifyCommand(), a.copyCommand(), a.rollbackCommand(), a.compactCommand(), a.gcCommand(), a.warmCommand())
	cacheFlags(root, &a.cache)
	root.Flags().Bool("version", false, "print the versions of the program and of the index format") // cobra's own would take -v
	tidyHelp(root)
	root.SetFlagErrorFunc(explainFlagError)
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	return root
}

// release is set by the linker in `make dist`. Other builds have the version that Go gives them.
var release string

func version() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s, index format %d", cmp.Or(release, module, "(devel)"), shardfmt.Version)
}
