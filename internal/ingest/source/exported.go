package source

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/storage"
)

// findInExport returns the chunks that an export's manifest lists, and so none
// that an interrupted run left behind.
func (k Kind) findInExport(ctx context.Context, l listing, folder string) ([]input, error) {
	s, err := storage.Open(ctx, l.at(folder))
	if err != nil {
		return nil, err
	}
	m, err := manifest.Read(ctx, s)
	if err != nil {
		return nil, err
	}
	table := [...]*manifest.Table{Documents: m.Docs, Edges: m.Edges, Blocks: m.Blocks}[k]
	if table == nil {
		return nil, fmt.Errorf("the export in %s holds no %s", l.at(folder), k)
	}
	var inputs []input
	undated := table.Origin.Started.IsZero()
	for n, chunk := range table.Chunks {
		key := folder + path.Clean(chunk.Name)
		i, found := l.search(key)
		if !found || l.objects[i].Size != chunk.Bytes {
			return nil, fmt.Errorf("the export is damaged: %s is missing, or not of %d bytes", l.at(key), chunk.Bytes)
		}
		// An export of format 1 does not say when it began, and its oldest file comes nearest.
		if written := l.objects[i].Modified; undated && (n == 0 || written.Before(table.Origin.Started)) {
			table.Origin.Started = written.UTC()
			table.Origin.OfFiles = true
		}
		in, err := l.input(l.objects[i])
		if err != nil {
			return nil, err
		}
		in.origin, in.chunk, in.continued = &table.Origin, n, n < len(table.Chunks)-1
		in.besideBlocks = m.Blocks != nil && m.Blocks.Rows > 0
		inputs = append(inputs, in)
	}
	for _, header := range table.Origin.Headers {
		row, err := json.Marshal(map[string]string{"from": header[0], "to": header[1]})
		if err != nil {
			return nil, err
		}
		open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(row)), nil }
		inputs = append(inputs, input{name: l.at(folder + manifest.Key), size: int64(len(row)), open: open, origin: &table.Origin, header: true})
	}
	return inputs, nil
}

// noteRow adds to an origin what a row will lose as JSON.
func noteRow(origin *manifest.Origin, r *row) {
	origin.CommaLikely = origin.CommaLikely || r.layout.commaLikely()
	for i := range r.cells {
		if c := &r.cells[i]; len(c.trimmed()) < len(c.text) && !slices.Contains(origin.Padded, string(c.name)) {
			origin.Padded = append(origin.Padded, string(c.name))
		}
	}
}

// restored gives the rows of a chunk back what noteRow noted.
type restored struct {
	reader
	layout layout
	padded []string
}

func withOrigin(rows reader, origin *manifest.Origin) reader {
	if origin == nil || !origin.CommaLikely && origin.Padded == nil {
		return rows
	}
	return &restored{rows, layout{CommaLikely: origin.CommaLikely}, origin.Padded}
}

func (s *restored) read(r *row) error {
	err := s.reader.read(r)
	r.layout = &s.layout
	for i := range r.cells {
		if c := &r.cells[i]; c.kind == stringCell && slices.Contains(s.padded, string(c.name)) {
			c.kind = plainCell
		}
	}
	return err
}

// schemaFor returns s as it applies to an input. The export of an index has its
// fields under their own names, so that their from no longer holds.
func (in *input) schemaFor(s *schema.Schema) *schema.Schema {
	if in.origin == nil {
		return s
	}
	adapted := *s
	adapted.Fields = slices.Clone(s.Fields)
	for i, f := range s.Fields {
		if slices.Contains(in.origin.Fields, f.Name) {
			adapted.Fields[i].From = ""
		}
	}
	return &adapted
}
