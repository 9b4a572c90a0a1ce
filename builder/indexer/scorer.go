package indexer

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tsute-search/tsute/internal/engine/scorer"
	"github.com/tsute-search/tsute/shardfmt"
	"github.com/tsute-search/tsute/wasm/wasmhost"
)

// putScorer checks and stores the schema's plug-in. It returns nil if there is none.
func (b *build) putScorer(ctx context.Context) (*shardfmt.BlobRef, error) {
	module, err := b.loadScorer(ctx)
	if module == nil {
		return nil, err
	}
	ref, err := b.putBlob(ctx, "scorer", func(w io.Writer) (shardfmt.BlobRef, error) { return shardfmt.WriteScorer(w, module) })
	return &ref, err
}

// loadScorer returns the schema's plug-in, if it has one that works.
func (b *build) loadScorer(ctx context.Context) ([]byte, error) {
	g := b.schema.Graph
	if g.Scorer == "" {
		return nil, nil
	}
	path := g.Scorer
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(b.Schema), path)
	}
	module, err := readScorer(path)
	if err != nil {
		return nil, fmt.Errorf("graph.scorer: %w", err)
	}
	b.meter.start("checking the scorer", int64(len(module)), "bytes")
	if err := wasmhost.CheckPlugin(ctx, module, scorer.Params{Alpha: g.Alpha, MaxFanout: g.MaxFanout, Keep: g.Keep}); err != nil {
		return nil, fmt.Errorf("graph.scorer: %s: %w", path, err)
	}
	b.meter.add(int64(len(module)))
	return module, nil
}

// readScorer reads no more than it takes to tell that a file is too large.
func readScorer(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, wasmhost.MaxPluginBytes+1))
}
