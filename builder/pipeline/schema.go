package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/builder/segment"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/scorer"
	"github.com/tsute-search/tsute/wasm/wasmhost"
)

// LoadSchema reads a schema file. It also checks the visibility rule, which the schema package cannot parse.
func LoadSchema(path string) (*schema.Schema, error) {
	s, err := schema.Load(path)
	if err != nil {
		return nil, err
	}
	if err := query.CheckRule(s); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// loadScorer returns the plug-in that the input's schema names, once it has proved to work. It returns nil if there is none.
func (in *input) loadScorer(ctx context.Context, s *schema.Schema) ([]byte, error) {
	g := s.Graph
	if g.Scorer == "" {
		return nil, nil
	}
	path := g.Scorer
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(in.Schema), path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("graph.scorer: %w", err)
	}
	defer file.Close()
	// One byte past the limit is enough to tell that a file is too large.
	module, err := io.ReadAll(io.LimitReader(file, wasmhost.MaxPluginBytes+1))
	if err != nil {
		return nil, fmt.Errorf("graph.scorer: %w", err)
	}
	in.meter.Start("checking the scorer", int64(len(module)), "bytes")
	if err := wasmhost.CheckPlugin(ctx, module, scorer.Params{Alpha: g.Alpha, MaxFanout: g.MaxFanout, Keep: g.Keep}); err != nil {
		return nil, fmt.Errorf("graph.scorer: %s: %w", path, err)
	}
	in.meter.Add(int64(len(module)))
	return module, nil
}

// chooseStages holds the rules for a change of schema. It works out what has to be written, given
// the input and how the new generation differs from its base. It refuses a change that needs rows
// that are not in the input. Only a rebuild may take those of the documents from the index.
func (p *plan) chooseStages(isRebuild bool) error {
	base, next := p.Saved.Base, p.Next.Schema
	hasDocs, hasEdges := len(p.Input.Docs) > 0, len(p.Input.Edges) > 0
	if !hasEdges && p.Next.Graph != nil && base.Schema.Graph.Directed != next.Graph.Directed {
		return errors.New("the schema changes graph.directed, which needs the edges to be built again too")
	}
	// A build keeps no layout from an index without documents.
	reshuffle := hasDocs || !isRebuild && (base == nil || base.Count() == 0)
	if !reshuffle {
		reshards := p.Shards != 0 && p.Shards != len(base.Shards)
		repartitions := !segment.SamePartitions(base.Schema, next)
		p.Rewrite = segment.Outdated(base, p.Next)
		switch {
		case base.Schema.ID != next.ID:
			return fmt.Errorf("the schema changes the id from %q to %q, which needs the documents to be built again too", base.Schema.ID, next.ID)
		case isRebuild:
			reshuffle = reshards || repartitions
		case p.Rewrite.Index || p.Rewrite.Attributes || p.Rewrite.Documents:
			return errors.New("the schema changes the fields, their weights or their order, so the build needs the documents too; `tsute rebuild` takes them from the index")
		case repartitions:
			return errors.New("the schema changes the partitions, which takes the documents too, or `tsute rebuild`")
		case reshards:
			return fmt.Errorf("the index has %s, and changing that needs the documents too", english.Plural(len(base.Shards), "shard", ""))
		}
	}

	if hasDocs {
		p.Stages = append(p.Stages, readingDocuments)
	}
	if reshuffle {
		p.Stages = append(p.Stages, shufflingDocuments)
	}
	// Scores take no account of a graph's layers, so a build gets rid of them. A direct build
	// flattens the graph as a compaction does. That is quicker, but is one task of any size.
	hasLayers := p.Next.Graph != nil && len(p.Next.Graph.Layers) > 0
	if hasEdges || hasLayers && !p.direct {
		p.Stages = append(p.Stages, graphStages...)
	}
	p.Rewrite.Scores = p.Rewrite.Scores || hasEdges || hasLayers
	if reshuffle {
		p.Stages = append(p.Stages, indexing)
	} else if p.Rewrite != (segment.BlobSet{}) {
		p.Stages = append(p.Stages, rewriting)
	}
	return nil
}
