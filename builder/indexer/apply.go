package indexer

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

// editsAtOnce, of shards and within each of partitions, is more than there may be
// processors, since a small batch mostly waits for the store.
const editsAtOnce = 8

// apply writes the blobs that take some kinds of row of m past some changes, and puts
// them in m. It reports whether any answer can differ.
func (w *work) apply(ctx context.Context, m *shardfmt.Manifest, changes []shardfmt.Change, kinds ...source.Kind) (changed bool, err error) {
	var edges, blocks []shardfmt.Change
	latest := map[string]shardfmt.Record{} // nil for a delete
	for _, c := range changes {
		switch c.Op {
		case shardfmt.Put:
			latest[c.ID] = c.Record
		case shardfmt.Delete:
			latest[c.ID] = nil
			edges = append(edges, c)
			m.Unerased = true
		case shardfmt.Withhold:
			latest[c.ID] = nil
			m.Unerased = true
		case shardfmt.Link, shardfmt.Unlink:
			edges = append(edges, c)
		case shardfmt.Block, shardfmt.Unblock:
			blocks = append(blocks, c)
		}
	}
	if !slices.Contains(kinds, source.Documents) {
		latest = nil
	}
	if !slices.Contains(kinds, source.Edges) {
		edges = nil
	}
	if !slices.Contains(kinds, source.Blocks) {
		blocks = nil
	}
	before := m.Clone()
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() (err error) {
		m.Graph, err = w.changeGraph(ctx, friendships(before.Schema), before.Graph, edges)
		return err
	})
	g.Go(func() (err error) {
		m.Blocks, err = w.changeGraph(ctx, blocking, before.Blocks, blocks)
		return err
	})
	g.Go(func() (err error) {
		m.Shards, changed, err = w.changeDocuments(ctx, before, latest)
		return err
	})
	if err = g.Wait(); err == nil {
		err = m.Schema.CheckPartitions(m.Partitions())
	}
	return changed || m.Graph != before.Graph || m.Blocks != before.Blocks, err
}

// changeDocuments returns the shards of m with each id's latest record.
func (w *work) changeDocuments(ctx context.Context, m *shardfmt.Manifest, latest map[string]shardfmt.Record) (shards []shardfmt.Shard, changed bool, err error) {
	ids := map[int][]string{}
	for _, id := range slices.Sorted(maps.Keys(latest)) {
		number := shardfmt.ShardOf(id, len(m.Shards))
		ids[number] = append(ids[number], id)
	}
	shards = slices.Clone(m.Shards)
	if len(ids) == 0 {
		return shards, false, nil
	}
	var anyChanged atomic.Bool
	err = w.withScoring(ctx, m, func(s *scoring) error {
		g, ctx := errgroup.WithContext(ctx)
		g.SetLimit(editsAtOnce)
		for number, ids := range ids {
			g.Go(func() error {
				edits, changed, err := w.compare(ctx, m.Shards[number], ids, latest)
				if changed && err == nil {
					anyChanged.Store(true)
					shards[number], err = w.editShard(ctx, number, edits, s, editsAtOnce)
				}
				return err
			})
		}
		return g.Wait()
	})
	return shards, anyChanged.Load(), err
}

// compare finds what each partition of a shard has to add and to remove for the
// given ids. A record that it already has is neither.
func (w *work) compare(ctx context.Context, shard shardfmt.Shard, ids []string, latest map[string]shardfmt.Record) (edits []*edit, changed bool, err error) {
	var added []shardfmt.Record
	removed := make([][]uint32, len(shard.Segments))
	err = w.cache.WithSegments(ctx, w.index.Name(), shard.Segments, func(segments []*shardfmt.Segment) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) {
			added, changed = added[:0], false
			clear(removed)
			var old shardfmt.Record
			for _, id := range ids {
				rec := latest[id]
				if i, doc, found := shardfmt.FindID(r, segments, id); found {
					if rec != nil {
						if old = segments[i].Documents.Record(r, old, doc); bytes.Equal(old, rec) {
							continue
						}
					}
					removed[i], changed = append(removed[i], doc), true
				}
				if rec != nil {
					added, changed = append(added, rec), true
				}
			}
		})
	})
	if err != nil {
		return nil, false, err
	}
	arrivals, err := byPartition(w.schema, added)
	for name, segments := range shard.Partitions() {
		e := newEdit(segments)
		for i := range segments {
			e.removed[i], removed = removed[0], removed[1:]
		}
		e.added, edits = arrivals[name], append(edits, e)
		e.mergeTail(segmentsToAbsorb(segments, len(e.added)))
		delete(arrivals, name)
	}
	for _, records := range arrivals {
		edits = append(edits, &edit{added: records})
	}
	return edits, changed, err
}
