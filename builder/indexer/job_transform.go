package indexer

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changefmt"
	"github.com/tsute-search/tsute/internal/ingest/convert"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/shardfmt"
)

// A transform reads documents from the generation that the job holds, and commits
// each result only if the index still has what was read. So a newer live change
// wins, and a task that is repeated finds its own results there and adds nothing.

// bytesPerCall of records go to the program at a time, however large the documents.
const bytesPerCall = 16 << 20

func (p *plan) beginTransforming() (tasks int) {
	for _, c := range p.total(choosing).Chunks {
		tasks += len(c.Ends)
	}
	return tasks
}

func (t *task) transform(ctx context.Context) error {
	places, err := t.readSection(ctx, t.total(choosing).Chunks[t.number/batchesPerChunk], t.number%batchesPerChunk)
	if err != nil {
		return err
	}
	w, err := t.writers.Writer(ctx, t.index.Name())
	for err == nil && len(places) > 0 {
		var records []shardfmt.Record
		if records, err = t.fetch(ctx, w.cache, places); err == nil {
			places, err = places[placeBytes*len(records):], t.transformRecords(ctx, w, records)
		}
	}
	return err
}

// fetch returns the records at the first of some places.
func (t *task) fetch(ctx context.Context, cache *blobs.Cache, places []byte) (records []shardfmt.Record, err error) {
	var refs []shardfmt.SegmentRef
	all, opened := t.segments(), map[uint32]int{}
	for place := range slices.Chunk(places, placeBytes) {
		if segment := binary.LittleEndian.Uint32(place[4:]); opened[segment] == 0 {
			refs = append(refs, all[segment])
			opened[segment] = len(refs)
		}
	}
	err = cache.WithSegments(ctx, t.index.Name(), refs, func(segments []*shardfmt.Segment) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) {
			records = records[:0]
			for rest, size := places, 0; len(rest) > 0 && size < bytesPerCall; rest = rest[placeBytes:] {
				segment := segments[opened[binary.LittleEndian.Uint32(rest[4:])]-1]
				rec := segment.Documents.Record(r, nil, binary.LittleEndian.Uint32(rest))
				records, size = append(records, rec), size+len(rec)
			}
		})
	})
	return records, err
}

func (t *task) transformRecords(ctx context.Context, w *Writer, records []shardfmt.Record) error {
	b := Batch{Schema: t.schema, read: map[string]shardfmt.Record{}}
	var lines []byte
	var d schema.Document
	for _, rec := range records {
		err := rec.Decode(&d, t.schema.Fields)
		if err == nil {
			lines, err = convert.AppendDocument(lines, t.schema, &d)
		}
		if err != nil {
			return err
		}
		lines, b.read[d.ID] = append(lines, '\n'), rec
	}
	lines, err := t.transformer(ctx, t.Transform.Program, lines)
	if err != nil {
		return err
	}
	if b.Changes, err = t.parseResults(lines, b.read); err != nil {
		return err
	}
	if err := t.checkStillHidden(b); err != nil {
		return err
	}
	// A build since the job began may have given its fields another meaning.
	if err := t.draft.Renew(ctx); err != nil {
		return err
	}
	applied, err := w.Commit(ctx, b)
	if err == nil {
		t.out.Count, t.out.Skipped = t.out.Count+int64(applied.Changes), t.out.Skipped+int64(len(records)-applied.Changes)
	}
	return err
}

// checkStillHidden refuses a result that has lost a value by which the rule may hide
// its person, as happens when a program writes only the fields that it knows.
func (t *task) checkStillHidden(b Batch) error {
	hiding := query.HidingFields(t.schema)
	if t.AllowExposure || len(hiding) == 0 {
		return nil
	}
	var before, after schema.Document
	for _, put := range b.Changes {
		if err := errors.Join(b.read[put.ID].Decode(&before, t.schema.Fields), put.Record.Decode(&after, t.schema.Fields)); err != nil {
			return err
		}
		for _, field := range hiding {
			if i := t.schema.FieldIndex(field); len(before.Values[i]) > 0 && len(after.Values[i]) == 0 {
				return job.Permanent(refuseExposure("the transform left out the field %q of the document %q, and the visibility rule hides people by it", field, put.ID))
			}
		}
	}
	return nil
}

// parseResults insists on one document for each that was given. One may take
// several lines, as jq writes them.
func (t *task) parseResults(lines []byte, given map[string]shardfmt.Record) (puts []shardfmt.Change, err error) {
	const output = "the transform's output"
	stored := *t.schema
	stored.Fields = slices.Clone(stored.Fields)
	for i := range stored.Fields {
		stored.Fields[i].From, stored.Fields[i].Format = "", ""
	}
	parser, returned := changefmt.NewParser(&stored), map[string]bool{}
	lines = bytes.TrimPrefix(lines, []byte("\ufeff"))
	for decoder := json.NewDecoder(bytes.NewReader(lines)); ; {
		var doc json.RawMessage
		rest := bytes.TrimSpace(lines[decoder.InputOffset():])
		if len(rest) == 0 {
			break
		}
		if err := decoder.Decode(&doc); err != nil || doc[0] != '{' {
			line, _, _ := bytes.Cut(rest, []byte("\n"))
			return nil, job.Permanent(fmt.Errorf("after %s the transform wrote %.80q, which is not a JSON object; its messages belong on standard error", english.Plural(len(puts), "document", ""), line))
		}
		put, fault := parser.Parse(slices.Concat([]byte(`{"op":"put","doc":`), doc, []byte("}")))
		switch {
		case fault != nil:
			fault.File = fmt.Sprintf("document %d of %s", len(puts)+1, output)
			return nil, fault
		case given[put.ID] == nil:
			return nil, job.Permanent(fmt.Errorf("the transform returned the id %q, which it was not given", put.ID))
		case returned[put.ID]:
			return nil, job.Permanent(fmt.Errorf("the transform returned the id %q twice", put.ID))
		}
		puts, returned[put.ID] = append(puts, put), true
	}
	if len(puts) < len(given) {
		return nil, fmt.Errorf("the transform returned %s of %s; it has to return each, changed or not",
			humanize.Comma(int64(len(puts))), english.Plural(len(given), "document", ""))
	}
	parser.NoticeIgnored(output, t.notice)
	return puts, nil
}

// notOvertaken returns the puts of a batch whose documents are still as they were
// read, or already as they would be put.
func (w *work) notOvertaken(ctx context.Context, m *shardfmt.Manifest, b *Batch) (puts []shardfmt.Change, err error) {
	stored, err := w.storedRecords(ctx, m, b.Changes)
	for _, put := range b.Changes {
		if now, ok := stored[put.ID]; ok && (bytes.Equal(now, b.read[put.ID]) || bytes.Equal(now, put.Record)) {
			puts = append(puts, put)
		}
	}
	return puts, err
}

func (t *task) endTransforming() (outcome string, err error) {
	sum := t.total(transforming)
	outcome = "transformed " + english.Plural(int(sum.Count), "document", "")
	if sum.Skipped > 0 {
		outcome += fmt.Sprintf(", and left %s that had changed since it began", humanize.Comma(sum.Skipped))
	}
	return outcome, t.draft.Close()
}
