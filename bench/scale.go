package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/builder/progress"
	"github.com/tsute-search/tsute/internal/community"
)

const (
	scaleShards = 16
	scaleMemory = 2 << 30
)

type scaleBuild struct {
	cost
	People int
	Edges  int64
	Peak   int64
}

// measureScale builds a tenth of some people and then all, and searches the
// larger index with the queries of the ordinary benchmark.
func measureScale(ctx context.Context, data dataset, o options) (string, error) {
	var lines [][]string
	var dir string
	var perPerson []float64
	for _, people := range []int{o.scale / 10, o.scale} {
		dir = filepath.Join(o.dir, fmt.Sprint("scale-", people))
		b, _, err := keep(dir, o.reuse, func() (scaleBuild, error) { return buildAtScale(ctx, dir, people) })
		if err != nil {
			return "", err
		}
		perPerson = append(perPerson, float64(b.Time.Microseconds())/float64(people))
		lines = append(lines, []string{
			sprintf("%d", people), sprintf("%d", b.Edges), sprintf("%.0f", b.Time.Seconds()), sprintf("%.1f", perPerson[len(perPerson)-1]),
			sprintf("%.0f", float64(b.Peak)/1e6), sprintf("%.0f", float64(b.Bytes)/1e6),
		})
	}
	text := table([]string{"people", "friendships", "build, s", "µs a person", "peak memory, MB", "size, MB"}, lines) +
		sprintf("\nBoth are in %d shards. A person takes %.2f times as long in the larger.\n\n", scaleShards, perPerson[1]/perPerson[0])
	if o.buildOnly {
		return text, nil
	}
	searches, err := measureLatency(ctx, dir, data, o)
	return text + searches, err
}

func buildAtScale(ctx context.Context, dir string, people int) (b scaleBuild, err error) {
	input := dir + "-input"
	files, _, err := keep(input, true, func() (community.Files, error) {
		log.Printf("generating %d people", people)
		vocabulary, err := loadVocabulary()
		if err != nil {
			return community.Files{}, err
		}
		return community.Write(ctx, input, community.Options{People: people, Seed: seed, Vocabulary: vocabulary})
	})
	if err != nil {
		return b, err
	}

	debug.FreeOSMemory()
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(scaleMemory)) // as tsute build does
	peak := watchMemory()
	stage, start := "", time.Now()
	r, err := builder.Build(ctx, builder.Options{
		Store: dir, Schema: files.Schema, Docs: []string{files.Docs}, Edges: []string{files.Edges}, Shards: scaleShards, MemoryBytes: scaleMemory,
		Progress: func(p progress.Report) {
			if p.Stage != stage {
				stage = p.Stage
				log.Print(stage)
			}
		},
	})
	b = scaleBuild{People: people, Peak: peak()}
	if err != nil {
		return b, err
	}
	b.Time, b.Bytes, b.Edges = time.Since(start), r.Bytes, r.Edges
	return b, nil
}

// watchMemory samples anonymous memory until peak is called. It needs Linux.
func watchMemory() (peak func() int64) {
	stop, result := make(chan struct{}), make(chan int64)
	go func() {
		var most int64
		for tick := time.Tick(50 * time.Millisecond); ; {
			most = max(most, anonymousMemory("self"))
			select {
			case <-tick:
			case <-stop:
				result <- most
				return
			}
		}
	}()
	return func() int64 {
		close(stop)
		return <-result
	}
}
