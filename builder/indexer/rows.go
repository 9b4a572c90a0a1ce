package indexer

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/textindex"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	documentsPerShard = 1 << 20
	// A larger shard is built as several segments, which bounds the memory that
	// any one step needs. The bounds are fixed so that the blobs are the same
	// under every budget.
	documentsPerSegment = 2 << 20
	bytesPerSegment     = 1 << 30
	// memoryPerDocument is about what building a segment takes, besides the
	// workers of its text index.
	memoryPerDocument = 300
)

// rows are the documents that a build has read, in order, repeated ids included.
type rows struct {
	*build
	all *spool
	// hashes holds the ids' hashes in order, once has needs them.
	hashes []uint64
}

func (b *build) readDocuments(ctx context.Context) (*rows, error) {
	locations, options, err := b.startReading(ctx, source.Documents)
	if err != nil {
		return nil, err
	}
	all, err := spoolDocuments(ctx, locations, b.schema, options)
	if err != nil {
		return nil, err
	}
	return &rows{build: b, all: all}, nil
}

// readRecords calls add with each row's record, which lasts until the next call.
func readRecords(ctx context.Context, locations []string, s *schema.Schema, o source.Options, add func(shardfmt.Record) error) error {
	var rec shardfmt.Record
	partitions := map[string]bool{}
	return source.ReadDocuments(ctx, locations, s, o, func(d *schema.Document) error {
		rec, partitions[s.PartitionOf(d)] = shardfmt.AppendRecord(rec[:0], d), true
		return cmp.Or(s.CheckPartitions(len(partitions)), add(rec))
	})
}

func (r *rows) close() { r.all.close() }

// has goes by hash. It only helps to tell a header from an edge, where one
// mistake in 2⁶⁴/n is of no concern.
func (r *rows) has(_ context.Context, id string) (bool, error) {
	if r.hashes == nil {
		records, err := r.all.records()
		if err != nil {
			return false, err
		}
		r.hashes = make([]uint64, 0, r.all.count)
		for rec := range records {
			r.hashes = append(r.hashes, xxh3.HashString(rec.ID()))
		}
		slices.Sort(r.hashes)
	}
	_, found := slices.BinarySearch(r.hashes, xxh3.HashString(id))
	return found, nil
}

func (r *rows) shards(ctx context.Context, s *scoring) ([]shardfmt.Shard, error) {
	r.hashes = nil
	shards := shardCount(r.Shards, r.draft.Base(), r.all.count)
	parts, err := r.split(ctx, partCount(shards, r.all.count, r.all.bytes))
	defer func() {
		for _, part := range parts {
			part.close()
		}
	}()
	if err != nil {
		return nil, err
	}

	r.meter.start("indexing", int64(r.all.count), "documents")
	atOnce, workers := r.parallelism(len(parts))
	segments := make([][]shardfmt.SegmentRef, len(parts))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(atOnce)
	for i, part := range parts {
		g.Go(func() (err error) {
			defer part.close()
			segments[i], err = r.buildSegments(ctx, fmt.Sprintf("s%d", i), part, s, workers)
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	m := shardfmt.Manifest{Shards: assemble(shards, segments)}
	r.report.Replaced = r.all.count - m.Count() - int(r.expiredRows.Load())
	return m.Shards, nil
}

func shardCount(asked int, base *shardfmt.Manifest, documents int) int {
	if asked > 0 {
		return asked
	}
	if base != nil && base.Count() > 0 {
		return len(base.Shards)
	}
	return min(MaxShards, max(1, ceilDiv(documents, documentsPerShard)))
}

// partCount returns into how many parts, each built by itself, documents are dealt.
func partCount(shards, documents int, bytes int64) int {
	return shards * max(1, ceilDiv(documents, shards*documentsPerSegment), int(ceilDiv(bytes, int64(shards)*bytesPerSegment)))
}

// assemble makes n shards of the parts' segments. Ids that agree modulo a
// multiple of n agree modulo n.
func assemble(n int, parts [][]shardfmt.SegmentRef) []shardfmt.Shard {
	shards := make([]shardfmt.Shard, n)
	for i, segments := range parts {
		shards[i%n].Segments = append(shards[i%n].Segments, segments...)
	}
	for _, shard := range shards {
		shard.Sort()
	}
	return shards
}

// split deals the rows out to n spools by the hash of their ids.
func (r *rows) split(ctx context.Context, n int) (parts []*spool, err error) {
	if n == 1 {
		return []*spool{r.all}, nil
	}
	defer r.close()
	for range n {
		part, err := newSpool()
		if err != nil {
			return parts, err
		}
		parts = append(parts, part)
	}
	records, err := r.all.records()
	if err != nil {
		return parts, err
	}
	for rec := range records {
		if err := cmp.Or(ctx.Err(), parts[shardfmt.ShardOf(rec.ID(), n)].add(rec)); err != nil {
			return parts, err
		}
	}
	return parts, nil
}

// parallelism shares the processors and the memory budget out among segments,
// and among the workers of each.
func (r *rows) parallelism(segments int) (atOnce, workers int) {
	each := int64(ceilDiv(r.all.count, segments)) * memoryPerDocument
	cpus := runtime.GOMAXPROCS(0)
	atOnce = max(1, min(cpus, segments, int(r.memory/(each+textindex.WorkerBytes))))
	workers = max(1, min(cpus/atOnce, int((r.memory/int64(atOnce)-each)/textindex.WorkerBytes)))
	return atOnce, workers
}

func ceilDiv[T int | int64](a, b T) T { return (a + b - 1) / b }
