package export

import (
	"context"
	"fmt"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/convert"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/shardfmt"
)

// generation reads an index back into rows. It goes through the cache a batch at a
// time, so an index of any size is read within the cache's budget.
type generation struct {
	*shardfmt.Manifest
	cache *blobs.Cache
}

// indexTables returns the documents, edges and blocks of the generation in the plan,
// which at first is the current one.
func (x *exporter) indexTables(ctx context.Context, cache *blobs.Cache) (map[string]table, error) {
	head, err := x.Index.Head(ctx)
	if err != nil {
		return nil, err
	}
	g := generation{head.Manifest, cache}
	if planned := x.ledger.Generation; planned != 0 {
		if g.Manifest, err = x.Index.Generation(ctx, planned); err != nil {
			return nil, fmt.Errorf("cannot resume: %w", err)
		}
	}
	x.ledger.Generation = g.Generation
	for kind, name := range map[string]source.Kind{docs: source.Documents, edges: source.Edges, blocks: source.Blocks} {
		x.ledger.origins[kind].Index = &manifest.Index{Identity: g.Identity(), Journal: g.Journal, Loaded: g.Loaded[name.String()]}
	}
	origin := x.ledger.origins[docs]
	for _, field := range g.Schema.Fields {
		origin.Fields = append(origin.Fields, field.Name)
	}
	tables := map[string]table{docs: x.recent(stream{int64(g.Count()), g.eachDocument})}
	if g.Graph != nil {
		tables[edges] = g.edges(g.Graph, g.Schema.Graph.Directed, x.ledger.origins[edges])
	}
	if g.Blocks != nil {
		tables[blocks] = g.edges(g.Blocks, true, x.ledger.origins[blocks])
	}
	return tables, nil
}

func (g generation) eachDocument(ctx context.Context, use func([]byte) error) error {
	var d schema.Document
	var object []byte
	for _, shard := range g.Shards {
		for _, segment := range shard.Segments {
			err := g.cache.EachRecord(ctx, g.Schema.Name, segment, nil, func(record shardfmt.Record) (err error) {
				if err = record.Decode(&d, g.Schema.Fields); err != nil {
					return err
				}
				if object, err = convert.AppendDocument(object[:0], g.Schema, &d); err != nil {
					return err
				}
				return use(object)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (g generation) edges(graph *shardfmt.GraphRef, directed bool, origin *manifest.Origin) stream {
	return stream{graph.Edges, func(ctx context.Context, use func([]byte) error) error {
		weighted, err := g.cache.IsWeighted(ctx, g.Schema.Name, graph)
		if err != nil {
			return err
		}
		return g.cache.EachEdge(ctx, g.Schema.Name, graph, directed, 0, graph.Nodes, edgeObjects(usualEdgeKeys, weighted, origin, use))
	}}
}
