package files

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"

	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/storage"
)

// findInExport returns the chunks that an export's manifest lists, and so none
// that an interrupted run left behind.
func (l *listing) findInExport(ctx context.Context, folder string) ([]File, error) {
	s, err := storage.Open(ctx, l.locate(folder))
	if err != nil {
		return nil, err
	}
	m, err := manifest.Read(ctx, s)
	if err != nil {
		return nil, err
	}
	table := map[string]*manifest.Table{"documents": m.Docs, "edges": m.Edges, "blocks": m.Blocks}[l.kind]
	if table == nil {
		return nil, fmt.Errorf("the export in %s holds no %s", l.locate(folder), l.kind)
	}
	var parts []File
	undated := table.Origin.Started.IsZero()
	for n, chunk := range table.Chunks {
		key := folder + path.Clean(chunk.Name)
		i, found := l.search(key)
		if !found || l.objects[i].Size != chunk.Bytes {
			return nil, fmt.Errorf("the export is damaged: %s is missing, or not of %d bytes", l.locate(key), chunk.Bytes)
		}
		// An export of format 1 does not say when it began, and its oldest file comes nearest.
		if written := l.objects[i].Modified; undated && (n == 0 || written.Before(table.Origin.Started)) {
			table.Origin.Started = written.UTC()
			table.Origin.OfFiles = true
		}
		file, err := l.file(l.objects[i])
		if err != nil {
			return nil, err
		}
		file.Origin = &table.Origin
		file.Chunk = n
		file.Continued = n < len(table.Chunks)-1
		file.BesideBlocks = m.Blocks != nil && m.Blocks.Rows > 0
		parts = append(parts, file)
	}
	// Only a build knows the documents, and so whether these are headers or edges.
	for _, header := range table.Origin.Headers {
		row, _ := json.Marshal(map[string]string{"from": header[0], "to": header[1]}) // strings always encode
		open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(row)), nil }
		parts = append(parts, File{Name: l.locate(folder + manifest.Key), Size: int64(len(row)), Open: open, Origin: &table.Origin, IsHeader: true})
	}
	return parts, nil
}
