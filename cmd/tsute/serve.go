package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/server/httpserver"
)

func (a *app) serveCommand() *cobra.Command {
	var location, address string
	var d door
	var readOnly bool
	cmd := &cobra.Command{
		Use:   "serve --store STORE [--listen ADDRESS]",
		Short: "Serve a store's indexes over HTTP",
		Long: "Serve a store's indexes over HTTP. New generations are picked up as they are published.\n" +
			"Unless it is --read-only, the server takes changes, and compacts the indexes by itself.\n" +
			"A request needs an API key (see tsute keys) or a JWT, unless its index is public. Until one of those\n" +
			"is set up, a server on loopback lets in requests from this machine that come through no proxy.",
		Args: onlyFlags,
		RunE: action(func(ctx context.Context, _ []string) (err error) {
			listener, host, err := listen(ctx, address, d.check)
			if err != nil {
				return err
			}
			defer func() { _ = listener.Close() }() // serving closes it too
			store, err := a.open(ctx, location, tsute.WithMaxSearches(d.searches(location)))
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, store.Close()) }()

			// None is fatal, because it can be put right while the server runs.
			logger := slog.New(slog.NewJSONHandler(a.status.screen.w, nil))
			if indexes, err := store.Indexes(ctx); err != nil {
				logger.Warn(err.Error())
			} else if len(indexes) == 0 {
				logger.Warn(location + " has no index yet")
			}
			for _, warning := range d.warnings(ctx, location, host) {
				logger.Warn(warning)
			}
			var changes []tsute.HandlerOption
			if !readOnly {
				option, stop, openErr := a.takeChanges(ctx, location, func(text string) { logger.Warn(text) })
				if openErr != nil {
					return openErr
				}
				defer func() { err = errors.Join(err, stop()) }()
				changes = append(changes, option)
			}
			handler, err := d.handler(ctx, store, logger, location, host, changes...)
			if err != nil {
				return err
			}
			return a.serve(ctx, handler, listener, slog.NewLogLogger(logger.Handler(), slog.LevelError))
		}),
	}
	storeFlag(cmd, &location)
	require(cmd, "store")
	listenFlag(cmd.Flags(), &address)
	cmd.Flags().BoolVar(&readOnly, "read-only", false, "take no changes, and leave compaction to others")
	d.addFlags(cmd)
	return cmd
}

func hostOf(address string) (string, error) {
	host, port, splitErr := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); cmp.Or(splitErr, portErr) != nil {
		return "", misusef("--listen must be a host and a port, such as 127.0.0.1:8210, not %q", address)
	}
	return host, nil
}

// listen opens an address once check has accepted its host.
func listen(ctx context.Context, address string, check func(host string) error) (_ net.Listener, host string, err error) {
	if host, err = hostOf(address); err != nil {
		return nil, "", err
	}
	if err := check(host); err != nil {
		return nil, "", err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, host, nil
}

// serve answers requests until ctx ends, and then lets those under way finish.
func (a *app) serve(ctx context.Context, handler http.Handler, listener net.Listener, errorLog *log.Logger) error {
	a.out.printf("Listening on http://%s (Ctrl-C stops)\n", listener.Addr())
	return httpserver.Serve(ctx, listener, handler, errorLog)
}
