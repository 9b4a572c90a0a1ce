package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/builder/journal"
	"github.com/tsute-search/tsute/builder/shuffle"
	"github.com/tsute-search/tsute/builder/tiers"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// MaxShards is the most shards that an index can have.
	MaxShards         = 512
	documentsPerShard = 1 << 20
	// recordBytesPerStoredByte allows for the compression of a documents blob.
	recordBytesPerStoredByte = 2
)

func (p *plan) beginReadingDocuments() int { return p.readingTasks(p.Input.DocFiles) }

func (p *plan) readingTasks(files []source.File) int {
	if p.direct {
		return 1
	}
	return len(files)
}

// readDocuments turns rows into records, in one section: the number of parts is not known
// until all are counted. It leaves their Count and Bytes, their Partitions, and the Doubted fields.
func (t *task) readDocuments(ctx context.Context) error {
	locations, options, err := t.input(ctx, source.Documents, t.number)
	if err != nil {
		return err
	}
	if !t.AllowExposure {
		options.Absent = guard.CheckColumns(t.Schema, &t.out.Doubted)
	}
	// A rejected row may have been meant to hide its person, so their earlier rows must not stand in for it.
	t.out.rejected = map[string]bool{}
	if reject := options.Reject; reject != nil {
		options.Reject = func(fault *rowfmt.Error) error {
			for _, id := range fault.IDs {
				t.out.rejected[id] = true
			}
			return reject(fault)
		}
	}
	out := t.shuffle.NewWriter(t.name, 1)
	var rec shardfmt.Record
	err = source.ReadDocuments(ctx, locations, t.Schema, options, func(d *schema.Document) error {
		if err := t.notePartition(d); err != nil {
			return err
		}
		delete(t.out.rejected, d.ID)
		rec = shardfmt.AppendRecord(rec[:0], d)
		out.AddItem(0, rec)
		t.out.Count++
		t.out.Bytes += int64(len(rec))
		return out.SpillIfFull(ctx)
	})
	if err != nil {
		return err
	}
	t.out.Chunks, err = out.Finish(ctx)
	return err
}

// notePartition adds a document's partition to those that the task has met.
func (t *task) notePartition(d *schema.Document) error {
	if t.Schema.Partition == nil {
		return nil
	}
	name := t.Schema.PartitionOf(d)
	if at, known := slices.BinarySearch(t.out.Partitions, name); !known {
		t.out.Partitions = slices.Insert(t.out.Partitions, at, strings.Clone(name))
	}
	return t.Schema.CheckPartitions(len(t.out.Partitions))
}

// checkPartitions counts those that all the tasks of a stage have met, before anything is indexed.
func (p *plan) checkPartitions(stage string) error {
	var all []string
	for i, r := range p.Results[stage] {
		all = append(all, r.Partitions...)
		p.Results[stage][i].Partitions = nil
	}
	slices.Sort(all)
	return p.Next.Schema.CheckPartitions(len(slices.Compact(all)))
}

// beginShufflingDocuments settles the shards and the parts. A task takes a chunk that was
// read or, if nothing was, a stored segment.
func (p *plan) beginShufflingDocuments() (tasks int) {
	read := p.total(readingDocuments)
	documents, bytes := int(read.Count), read.Bytes
	tasks = len(read.Chunks)
	if !p.has(readingDocuments) {
		for _, ref := range p.storedSegments() {
			documents += ref.Live()
			bytes += recordBytesPerStoredByte * ref.Documents.Size
			tasks++
		}
	}
	if base := p.Saved.Base; p.Shards == 0 && base != nil && base.Count() > 0 {
		p.Shards = len(base.Shards)
	} else if p.Shards == 0 {
		p.Shards = min(MaxShards, max(1, ceilDiv(documents, documentsPerShard)))
	}
	partsPerShard := max(1, ceilDiv(documents, p.Shards*tiers.MaxSegmentDocuments), int(ceilDiv(bytes, int64(p.Shards)*tiers.MaxSegmentBytes)))
	p.Parts = p.Shards * partsPerShard
	if p.has(readingDocuments) && p.Parts == 1 && len(p.rejected()) == 0 {
		return 0 // What was read is that one part already.
	}
	return tasks
}

func (p *plan) rejected() map[string]bool {
	if p.direct && p.has(readingDocuments) {
		return p.Results[readingDocuments][0].rejected
	}
	return nil
}

// shuffleDocuments sends each record to the section of its part, by the hash of its id. It counts
// those of rejected people as Skipped.
func (t *task) shuffleDocuments(ctx context.Context) (err error) {
	out := t.shuffle.NewWriter(t.name, t.Parts)
	rejected := t.rejected()
	send := func(rec shardfmt.Record) error {
		if rejected[rec.ID()] {
			t.out.Skipped++
			return nil
		}
		out.AddItem(shardfmt.ShardOf(rec.ID(), t.Parts), rec)
		return out.SpillIfFull(ctx)
	}
	if t.has(readingDocuments) {
		err = t.eachReadRecord(ctx, send)
	} else {
		err = t.eachStoredRecord(ctx, send)
	}
	if err != nil {
		return err
	}
	t.out.Chunks, err = out.Finish(ctx)
	return err
}

func (t *task) eachReadRecord(ctx context.Context, use func(shardfmt.Record) error) error {
	chunk := shuffle.Output{Chunks: t.total(readingDocuments).Chunks[t.number:][:1]}
	return t.shuffle.Read(ctx, []shuffle.Output{chunk}, 0, func(data [][]byte) error {
		for rec := range shuffle.Items(data...) {
			if err := use(rec); err != nil {
				return err
			}
		}
		return nil
	})
}

// eachStoredRecord gives the live records of the task's segment, under the new schema.
func (t *task) eachStoredRecord(ctx context.Context, use func(shardfmt.Record) error) error {
	convert, _ := journal.Converter(t.Saved.Base.Schema, t.Schema)
	var d schema.Document
	return t.Cache.EachRecord(ctx, t.IndexName, t.storedSegments()[t.number], nil, func(rec shardfmt.Record) error {
		rec, err := convert(rec)
		if err != nil {
			return err
		}
		if err := rec.Decode(&d, t.Schema.Fields); err != nil {
			return err
		}
		if err := t.notePartition(&d); err != nil {
			return err
		}
		return use(rec)
	})
}

// parts returns the outputs whose sections are the parts. They are in the order of the input.
func (p *plan) parts() []shuffle.Output {
	if len(p.Results[shufflingDocuments]) == 0 {
		return p.outputs(readingDocuments)
	}
	return p.outputs(shufflingDocuments)
}

// documentFinder returns what tells whether an id will have a document. The reader of edges
// asks about a few ids, to tell a header from an edge. Of new documents it keeps only
// hashes, a part at a time as needed, since one mistake in 2⁶⁴/n is of no concern there.
func (t *task) documentFinder(ctx context.Context) func(id string) (bool, error) {
	if !t.has(shufflingDocuments) {
		return func(id string) (bool, error) { return t.HasDocument(ctx, t.Saved.Base, id) }
	}
	hashes := map[int][]uint64{}
	return func(id string) (bool, error) {
		part := shardfmt.ShardOf(id, t.Parts)
		if _, loaded := hashes[part]; !loaded {
			err := t.shuffle.Peek(ctx, t.parts(), part, func(data [][]byte) error {
				sorted := make([]uint64, 0, shuffle.CountItems(data...))
				for rec := range shuffle.Items(data...) {
					sorted = append(sorted, xxh3.HashString(shardfmt.Record(rec).ID()))
				}
				slices.Sort(sorted)
				hashes[part] = sorted
				return nil
			})
			if err != nil {
				return false, err
			}
		}
		_, found := slices.BinarySearch(hashes[part], xxh3.HashString(id))
		return found, nil
	}
}
