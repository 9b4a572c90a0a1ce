// Package manifest describes what `tsute export` leaves in a folder, for the
// code that writes it and the code that reads it.
package manifest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// Key is written last, so only a finished export has it.
	Key = "tsute-export.json"
	// PlanKey is written first, and is all that a resumed export knows.
	PlanKey = "tsute-export-plan.json"
	// Version is that of both files. It changes when older code would misread them.
	Version = 2
)

// Manifest lists the chunks of a finished export.
type Manifest struct {
	Version int `json:"version"`
	// Docs, Edges and Blocks are nil for what was not exported.
	Docs   *Table `json:"docs,omitempty"`
	Edges  *Table `json:"edges,omitempty"`
	Blocks *Table `json:"blocks,omitempty"`
}

// Table is the rows of one kind, in the order of its chunks.
type Table struct {
	Rows   int64   `json:"rows"`
	Chunks []Chunk `json:"chunks"`
	Origin Origin  `json:"origin,omitzero"`
}

// Origin is what JSON cannot say about a table's source, and a build must know
// to read the chunks as it would have read that source.
type Origin struct {
	// Started is when the export began. It lacks the changes from then on.
	Started time.Time `json:"started,omitzero"`
	// OfFiles says that the rows came from files, which may be older still.
	OfFiles bool `json:"of_files,omitempty"`
	// Index is set if they came from an index.
	Index *Index `json:"index,omitempty"`
	// Fields are those of an index. Their values stand under these names, whichever
	// columns they first came from.
	Fields []string `json:"fields,omitempty"`
	// CommaLikely is set for files from where decimal commas are usual.
	CommaLikely bool `json:"comma_likely,omitempty"`
	// Workbook is set if some rows came from one, where a text such as #N/A is no value.
	Workbook bool `json:"workbook,omitempty"`
	// Padded are the columns that had unquoted cells with space around them.
	Padded []string `json:"padded,omitempty"`
	// Weight is the key under which the export has put the weights of edges, if they have any.
	Weight string `json:"weight,omitempty"`
	// Headers are first rows that were left out of the edges. One that names a
	// document is an edge after all.
	Headers [][2]string `json:"headers,omitempty"`
}

// Index says how far the index of an export had come. Its fields are those of the
// generation's manifest, and Loaded is that of the table's kind.
type Index struct {
	Identity string               `json:"identity"`
	Journal  shardfmt.JournalMark `json:"journal"`
	Loaded   time.Time            `json:"loaded,omitzero"`
}

// IsFrom reports whether the rows came from the index of a generation, which may be nil.
func (o *Origin) IsFrom(m *shardfmt.Manifest) bool {
	return m != nil && o.Index != nil && o.Index.Identity == m.Identity()
}

// Chunk is a file of JSON Lines, compressed with zstd and its checksum.
type Chunk struct {
	// Name is the file's key, beside the manifest.
	Name  string `json:"name"`
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
}

// Read returns the manifest of the export in s. It gives fs.ErrNotExist if s
// holds no export, and another error if it holds an unfinished one.
func Read(ctx context.Context, s store.Store) (*Manifest, error) {
	data, _, err := s.Get(ctx, Key)
	if errors.Is(err, fs.ErrNotExist) {
		if _, _, err = s.Get(ctx, PlanKey); err == nil {
			return nil, fmt.Errorf("the export in %s is unfinished; run the same `tsute export` again to resume it", s)
		}
	}
	if err != nil {
		return nil, err
	}
	var m Manifest
	if err := shardfmt.DecodeVersioned(fmt.Sprintf("%s in %s", Key, s), data, Version, &m); err != nil {
		return nil, err
	}
	return &m, nil
}
