package indexer

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/textindex"
	"github.com/tsute-search/tsute/shardfmt"
)

// buildSegments stores a segment for each partition of a spool's documents.
func (w *work) buildSegments(ctx context.Context, label string, part *spool, s *scoring, workers int) (segments []shardfmt.SegmentRef, err error) {
	inIDOrder, err := latestByID(part)
	if err != nil {
		return nil, err
	}
	// Only now, since an expired row still replaces an earlier one with its id.
	if inIDOrder, err = w.dropExpiredRows(inIDOrder); err != nil {
		return nil, err
	}
	w.meter.add(int64(part.count - len(inIDOrder)))
	partitions, err := byPartition(w.schema, inIDOrder)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(partitions)) {
		segment, err := w.buildSegment(ctx, label, partitions[name], s, workers)
		if err != nil {
			return nil, err
		}
		segment.Partition = strings.Clone(name) // out of the spool
		segments = append(segments, segment)
	}
	return segments, nil
}

// byPartition deals records out, and keeps their order.
func byPartition(s *schema.Schema, records []shardfmt.Record) (map[string][]shardfmt.Record, error) {
	if s.Partition == nil && len(records) > 0 {
		return map[string][]shardfmt.Record{"": records}, nil
	}
	partitions := map[string][]shardfmt.Record{}
	var d schema.Document
	for _, rec := range records {
		if err := rec.Decode(&d, s.Fields); err != nil {
			return nil, err
		}
		name := s.PartitionOf(&d)
		partitions[name] = append(partitions[name], rec)
	}
	return partitions, s.CheckPartitions(len(partitions))
}

// buildSegment stores the four blobs of some documents.
func (w *work) buildSegment(ctx context.Context, label string, inIDOrder []shardfmt.Record, s *scoring, workers int) (shardfmt.SegmentRef, error) {
	scored, err := s.score(ctx, len(inIDOrder), func(_ *shardfmt.Reader, i int) shardfmt.Record { return inIDOrder[i] })
	if err != nil {
		return shardfmt.SegmentRef{}, err
	}
	byID := numberByScore(scored.static)
	records := make([]shardfmt.Record, len(byID))
	for i, doc := range byID {
		records[doc] = inIDOrder[i]
	}
	ref := shardfmt.SegmentRef{Count: len(records)}
	err = w.putSegment(ctx, label, &ref, allBlobs, segmentData{records, byID, scored}, workers)
	return ref, err
}

// blobSet says which of a segment's blobs are meant.
type blobSet struct {
	Index      bool `json:"index,omitempty"`
	Attributes bool `json:"attributes,omitempty"`
	Scores     bool `json:"scores,omitempty"`
	Documents  bool `json:"documents,omitempty"`
}

var allBlobs = blobSet{true, true, true, true}

// segmentData is a segment's documents once they have their numbers.
type segmentData struct {
	records []shardfmt.Record
	byID    []uint32
	scored  scored
}

// putSegment stores some blobs of a segment, and names them in ref.
func (w *work) putSegment(ctx context.Context, label string, ref *shardfmt.SegmentRef, which blobSet, d segmentData, workers int) error {
	g, ctx := errgroup.WithContext(ctx)
	if len(d.records) > smallSegment { // a small one takes little memory, and mostly waits for the store
		g.SetLimit(min(workers, 2))
	}
	put := func(wanted bool, into *shardfmt.BlobRef, kind string, write func(io.Writer) (shardfmt.BlobRef, error)) {
		if wanted {
			g.Go(func() (err error) {
				*into, err = w.putBlob(ctx, label+"-"+kind, write)
				return err
			})
		}
	}
	put(which.Index, &ref.Index, "index", func(out io.Writer) (shardfmt.BlobRef, error) {
		return textindex.Write(ctx, out, w.schema, d.records, workers, func(n int) { w.meter.add(int64(n)) })
	})
	put(which.Attributes, &ref.Attributes, "attributes", func(out io.Writer) (shardfmt.BlobRef, error) {
		return writeAttributes(ctx, out, w.schema, d.records, d.byID)
	})
	put(which.Scores, &ref.Scores, "scores", func(out io.Writer) (shardfmt.BlobRef, error) { return d.scored.write(out, d.byID) })
	put(which.Documents, &ref.Documents, "documents", func(out io.Writer) (shardfmt.BlobRef, error) { return shardfmt.WriteDocuments(out, d.records) })
	return g.Wait()
}

// latestByID returns the last record of each id, in order of id.
func latestByID(part *spool) ([]shardfmt.Record, error) {
	records, err := part.records()
	if err != nil {
		return nil, err
	}
	all := slices.AppendSeq(make([]shardfmt.Record, 0, part.count), records)
	order := sortedOrder(len(all), func(i uint32) string { return all[i].ID() })
	latest := make([]shardfmt.Record, 0, len(all))
	for i, row := range order {
		if i+1 == len(order) || all[order[i+1]].ID() != all[row].ID() {
			latest = append(latest, all[row])
		}
	}
	return latest, nil
}

// numberByScore gives documents that are in order of id their numbers: the
// highest static score first, so that a search can stop early.
func numberByScore(static []float64) (byID []uint32) {
	type entry struct {
		static float64
		id     int
	}
	entries := make([]entry, len(static))
	for i, s := range static {
		entries[i] = entry{s, i}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(b.static, a.static), a.id-b.id) })
	byID = make([]uint32, len(static))
	for doc, e := range entries {
		byID[e.id] = uint32(doc)
	}
	return byID
}

// putBlob stores what write writes.
func (w *work) putBlob(ctx context.Context, label string, write func(io.Writer) (shardfmt.BlobRef, error)) (shardfmt.BlobRef, error) {
	file, err := scratch.New()
	if err != nil {
		return shardfmt.BlobRef{}, err
	}
	defer file.Close()
	ref, err := write(file)
	if err != nil {
		return shardfmt.BlobRef{}, err
	}
	data, err := file.Map()
	if err != nil {
		return shardfmt.BlobRef{}, err
	}
	return w.draft.PutBlob(ctx, label, bytes.NewReader(data), ref)
}
