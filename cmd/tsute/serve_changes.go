package main

import (
	"context"
	"sync"

	"github.com/tsute-search/tsute"
)

// takeChanges returns the option that lets a server take changes, and maintains
// the store's indexes until stop, which comes after the last request.
func (a *app) takeChanges(ctx context.Context, location string, notice func(string)) (_ tsute.HandlerOption, stop func() error, err error) {
	writers, err := a.openWriters(ctx, location, notice)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var maintenance sync.WaitGroup
	failed := func(err error) { notice("tidying failed: " + err.Error()) }
	maintenance.Go(func() { writers.Maintain(ctx, failed) })
	return tsute.WithChanges(writers), func() error {
		cancel()
		maintenance.Wait()
		return writers.Close()
	}, nil
}
