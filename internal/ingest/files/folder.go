package files

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// listing is everything below a folder or a prefix of a bucket, as one flat list. The key
// of a folder within it is empty, or ends in a slash.
type listing struct {
	// objects are ordered by key.
	objects []store.Object
	// kind is as for Find.
	kind string
	// locate gives the location of a key.
	locate func(key string) string
	file   func(store.Object) (File, error)
}

// search returns the position of the first key that is not less than key.
func (l *listing) search(key string) (int, bool) {
	return slices.BinarySearchFunc(l.objects, key, func(o store.Object, key string) int { return strings.Compare(o.Key, key) })
}

func (l *listing) has(key string) bool {
	_, found := l.search(key)
	return found
}

// below returns the objects at any depth below a folder.
func (l *listing) below(folder string) []store.Object {
	start, _ := l.search(folder)
	end := start
	for end < len(l.objects) && strings.HasPrefix(l.objects[end].Key, folder) {
		end++
	}
	return l.objects[start:end]
}

// findNamed is walk for a key that the user named, which must stand for some file.
func (l *listing) findNamed(ctx context.Context, key string) ([]File, error) {
	found, err := l.walk(ctx, key)
	if err == nil && len(found) == 0 && !l.has(key+manifest.Key) {
		return nil, fmt.Errorf("%s holds no files to read", l.locate(key))
	}
	return found, err
}

// walk returns the file that has a key, or those below the folder that has it.
func (l *listing) walk(ctx context.Context, key string) ([]File, error) {
	if i, isFile := l.search(key); isFile {
		file, err := l.file(l.objects[i])
		return []File{file}, err
	}
	if l.has(key+manifest.Key) || l.has(key+manifest.PlanKey) {
		return l.findInExport(ctx, key)
	}
	var children []string
	for _, o := range l.below(key) {
		name := strings.SplitAfterN(o.Key[len(key):], "/", 2)[0]
		if strings.TrimSuffix(name, "/") == "_delta_log" {
			return nil, fmt.Errorf("%s is a Delta table, whose files include deleted rows; write it out as plain Parquet", l.locate(key))
		}
		if !hidden(name) {
			children = append(children, key+name)
		}
	}
	return findEach(slices.Compact(children), func(child string) ([]File, error) { return l.walk(ctx, child) })
}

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
