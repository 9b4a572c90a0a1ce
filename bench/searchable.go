package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/builder"
)

const (
	arrivals  = 11
	pollPause = 2 * time.Millisecond
)

// timeToSearchable has new members arrive by each way, and waits for a server to find them.
func (r *freshRun) timeToSearchable(ctx context.Context, s *server) (_ string, err error) {
	w, closeWriter, err := openWriter(ctx, r.live)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, closeWriter()) }()
	tailed, err := os.Create(filepath.Join(r.work, "tailed.jsonl"))
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, tailed.Close()) }()
	ctx, stop := context.WithCancel(ctx)
	follower, ctx := errgroup.WithContext(ctx)
	follower.Go(func() error {
		_, err := followFile(ctx, r.live, tailed.Name(), false)
		return err
	})
	defer func() {
		stop()
		if cause := follower.Wait(); !errors.Is(cause, context.Canceled) {
			err = errors.Join(err, cause)
		}
	}()

	var lines [][]string
	for i, way := range []struct {
		title          string
		logged, insist bool
	}{
		{"a batch, then a search with `min_generation`", false, true},
		{"a batch, then plain searches", false, false},
		{"a line in a followed log, then plain searches", true, false},
	} {
		log.Print(way.title)
		var times []time.Duration
		for j := range arrivals {
			name := fmt.Sprintf("newcomer%dx%dx", i, j)
			line, search := jsonLine(map[string]any{"op": "put", "doc": map[string]string{"id": name, "name": name}}), url.Values{"q": {name}}
			time.Sleep(rand.N(time.Second)) // or it would keep step with the server's reading of the manifest
			if _, err := s.total(ctx, search); err != nil {
				return "", err
			}
			start, applied := time.Now(), new(builder.Applied)
			if way.logged {
				_, err = tailed.Write(line)
			} else if applied, err = commitLines(ctx, w, line); err == nil && way.insist {
				search.Set("min_generation", applied.Generation)
			}
			for found := 0; err == nil && found == 0; {
				if found, err = s.total(ctx, search); found == 0 {
					time.Sleep(pollPause)
				}
			}
			if err != nil {
				return "", err
			}
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		lines = append(lines, []string{way.title, milliseconds(times[arrivals/2]), milliseconds(times[arrivals-1])})
	}
	return table([]string{"from commit to searchable", "median, ms", sprintf("worst of %d", arrivals)}, lines) +
		"\nThe time begins before the write, and ends when a busy `tsute serve` in another process finds the new member.\n", nil
}
