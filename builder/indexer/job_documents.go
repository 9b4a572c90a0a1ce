package indexer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/convert"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/shardfmt"
)

// reading returns the options with which a task reads its one file.
func (t *task) reading(files []source.File) source.Options {
	return source.Options{
		Only: &files[t.number], Encoding: t.Input.Encoding, Columns: t.Input.Columns, EdgeColumns: t.Input.EdgeColumns,
		Notice: t.notice,
	}
}

// readDocuments turns a file into records, which cannot be dealt out before all
// are counted.
func (t *task) readDocuments(ctx context.Context) error {
	d := t.dealer(1)
	options := t.reading(t.Input.DocFiles)
	if !t.AllowExposure {
		options.Absent = checkColumns(t.schema, &t.out.Doubted)
	}
	err := readRecords(ctx, t.Input.Docs, t.schema, options, func(rec shardfmt.Record) error {
		t.out.Count, t.out.Bytes = t.out.Count+1, t.out.Bytes+int64(len(rec))
		return d.add(ctx, 0, rec)
	})
	if err != nil {
		return err
	}
	return d.flush(ctx)
}

// recordsPerStoredByte allows for the compression of a documents blob.
const recordsPerStoredByte = 2

func (p *plan) beginDealingDocuments() (tasks int) {
	read := p.total(readingDocuments)
	if tasks = len(read.Chunks); !p.has(readingDocuments) {
		for _, segment := range p.segments() {
			tasks, read.Count, read.Bytes = tasks+1, read.Count+int64(segment.Live()), read.Bytes+recordsPerStoredByte*segment.Documents.Size
		}
	}
	p.Shards = shardCount(p.Shards, p.Draft.Base, int(read.Count))
	p.Parts = partCount(p.Shards, int(read.Count), read.Bytes)
	return tasks
}

// dealDocuments deals a chunk, or a stored segment, out to the parts.
func (t *task) dealDocuments(ctx context.Context) (err error) {
	d := t.dealer(t.Parts)
	var doc schema.Document
	deal := func(rec shardfmt.Record) error {
		return cmp.Or(t.notePartition(rec, &doc), d.add(ctx, shardfmt.ShardOf(rec.ID(), t.Parts), rec))
	}
	if t.has(readingDocuments) {
		err = t.eachRecord(ctx, t.total(readingDocuments).Chunks[t.number:][:1], 0, deal)
	} else {
		carry := t.carrier()
		err = t.cache.EachRecord(ctx, t.index.Name(), t.segments()[t.number], nil, func(rec shardfmt.Record) (err error) {
			if rec, err = carry(rec); err != nil {
				return err
			}
			return deal(rec)
		})
	}
	if err != nil {
		return err
	}
	return d.flush(ctx)
}

// notePartition adds a record's partition to those of the task, decoding it into d.
func (t *task) notePartition(rec shardfmt.Record, d *schema.Document) error {
	if t.schema.Partition == nil {
		return nil
	}
	if err := rec.Decode(d, t.schema.Fields); err != nil {
		return err
	}
	name := t.schema.PartitionOf(d)
	if at, known := slices.BinarySearch(t.out.Partitions, name); !known {
		t.out.Partitions = slices.Insert(t.out.Partitions, at, strings.Clone(name))
	}
	return t.schema.CheckPartitions(len(t.out.Partitions))
}

// checkDealtPartitions counts those of all the tasks, before anything is indexed.
func (t *task) checkDealtPartitions() error {
	var all []string
	for i := range t.Results[dealingDocuments] {
		r := &t.Results[dealingDocuments][i]
		all, r.Partitions = append(all, r.Partitions...), nil
	}
	slices.Sort(all)
	return t.schema.CheckPartitions(len(slices.Compact(all)))
}

// carrier returns what takes a stored record to the job's schema.
func (t *task) carrier() func(shardfmt.Record) (shardfmt.Record, error) {
	old := t.Draft.Base.Schema
	if schema.SameValues(old, t.schema) {
		return func(rec shardfmt.Record) (shardfmt.Record, error) { return rec, nil }
	}
	conversion := convert.NewConversion(old, t.schema)
	return func(rec shardfmt.Record) (shardfmt.Record, error) {
		rec, err := convertRecord(conversion, rec, old.Fields)
		return rec, job.Permanent(err)
	}
}

func (t *task) eachRecord(ctx context.Context, chunks []chunk, section int, use func(shardfmt.Record) error) error {
	return t.gather(ctx, chunks, section, func(_ int, items []byte) error {
		for item := range eachItem[shardfmt.Record](items) {
			if err := use(item); err != nil {
				return err
			}
		}
		return nil
	})
}

// documentFinder returns what tells whether an id will have a document. Like that
// of a plain build, it goes by hash.
func (t *task) documentFinder(ctx context.Context) func(id string) (bool, error) {
	if !t.has(dealingDocuments) {
		return func(id string) (bool, error) { return t.hasDocument(ctx, t.Draft.Base, id) }
	}
	hashes := map[int][]uint64{}
	return func(id string) (found bool, err error) {
		part := shardfmt.ShardOf(id, t.Parts)
		if hashes[part] == nil {
			hashes[part] = []uint64{}
			err = t.eachRecord(ctx, t.total(dealingDocuments).Chunks, part, func(rec shardfmt.Record) error {
				hashes[part] = append(hashes[part], xxh3.HashString(rec.ID()))
				return nil
			})
			slices.Sort(hashes[part])
		}
		_, found = slices.BinarySearch(hashes[part], xxh3.HashString(id))
		return found, err
	}
}

// indexPart builds the segments of a part, on one processor.
func (t *task) indexPart(ctx context.Context) error {
	part, err := newSpool()
	if err != nil {
		return err
	}
	defer part.close()
	if err := t.eachRecord(ctx, t.total(dealingDocuments).Chunks, t.number, part.add); err != nil {
		return err
	}
	if t.has(readingDocuments) {
		t.rowsAsOf = t.Next.AsOf
	}
	err = t.withScoring(ctx, t.Next, func(s *scoring) (err error) {
		t.out.Segments, err = t.buildSegments(ctx, fmt.Sprintf("s%d", t.number), part, s, 1)
		return err
	})
	t.out.Skipped = t.expiredRows.Load()
	for _, segment := range t.out.Segments {
		t.out.Count += int64(segment.Count)
	}
	return err
}

// rewrite replaces some blobs of a segment. Its documents keep their numbers, which
// is what leaves the others good.
func (t *task) rewrite(ctx context.Context) error {
	t.out.Segments = t.segments()[t.number:][:1]
	ref, label := &t.out.Segments[0], fmt.Sprintf("s%d", t.number)
	return t.withScoring(ctx, t.Next, func(s *scoring) error {
		if t.Rewrite == (blobSet{Scores: true}) {
			return t.rescore(ctx, label, ref, s)
		}
		part, err := newSpool()
		if err != nil {
			return err
		}
		defer part.close()
		d, err := t.reread(ctx, *ref, part)
		if err == nil && t.Rewrite.Scores {
			d.scored, err = s.score(ctx, len(d.byID), func(_ *shardfmt.Reader, i int) shardfmt.Record { return d.records[d.byID[i]] })
		}
		if err != nil {
			return err
		}
		return t.putSegment(ctx, label, ref, t.Rewrite, d, 1)
	})
}

// reread returns a segment's documents under the job's schema, kept in a spool.
// Deleted ones lose their values, which might not fit.
func (t *task) reread(ctx context.Context, ref shardfmt.SegmentRef, into *spool) (d segmentData, err error) {
	var deleted shardfmt.Deletions
	err = t.cache.WithSegments(ctx, t.index.Name(), []shardfmt.SegmentRef{ref}, func(segments []*shardfmt.Segment) error {
		deleted = segments[0].Deleted
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) { d.byID = slices.Clone(segments[0].Attributes.ByID(r, 0, ref.Count)) })
	})
	if err != nil {
		return d, err
	}
	carry, nothing := t.carrier(), make([][]schema.Value, len(t.schema.Fields))
	ref.Deleted = 0
	err = t.cache.EachRecord(ctx, t.index.Name(), ref, nil, func(rec shardfmt.Record) (err error) {
		if deleted.Has(uint32(into.count)) {
			rec = shardfmt.AppendRecord(nil, &schema.Document{ID: rec.ID(), Values: nothing})
		} else if rec, err = carry(rec); err != nil {
			return err
		}
		return into.add(rec)
	})
	records, mapErr := into.records()
	d.records = slices.Collect(records)
	return d, errors.Join(err, mapErr)
}
