package main

import (
	"cmp"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/internal/server/api"
)

const (
	searchesPerCore = 4
	// A cold search on S3 uses no core while it waits.
	leastSearchesOnS3 = 64
)

// load holds serve's flags on how much it takes on, and on what counts as slow.
type load struct {
	maxSearches int
	slow        time.Duration
}

func (l *load) addFlags(cmd *cobra.Command) {
	l.slow = api.DefaultSlow
	cmd.Flags().Var(atLeast(&l.maxSearches, 1), "max-searches", "let `N` searches work at once (default: 4 for each core, and at least 64 on S3)")
	cmd.Flags().Var(duration(&l.slow), "slow-search", "log the phases and shards of a search that takes this `DURATION`")
}

func (l *load) check() error {
	if l.slow == 0 {
		return misusef("--slow-search must be above zero; 1us logs every search")
	}
	return nil
}

func (l *load) searches(location string) int {
	usual := searchesPerCore * runtime.GOMAXPROCS(0)
	if strings.HasPrefix(location, "s3://") {
		usual = max(usual, leastSearchesOnS3)
	}
	return cmp.Or(l.maxSearches, usual)
}
