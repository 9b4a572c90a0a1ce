package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/connect"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/ingest/files"
	"github.com/tsute-search/tsute/shardfmt"
)

// Snapshot gives several reads one view of their input: the files that each
// location stood for when it was first named, and one moment of each database.
// The zero value is ready for use, by one goroutine at a time.
type Snapshot struct {
	found    map[request][]files.File
	sessions map[string]*database.Session
}

type request struct {
	location string
	kind     Kind
}

// Size returns the number of bytes that reading the locations will report as
// progress, or 0 if that is not known. It fails on one that names nothing.
func (s *Snapshot) Size(ctx context.Context, kind Kind, locations []string) (int64, error) {
	inputs, err := s.inputs(ctx, kind, locations)
	var total int64
	for _, in := range inputs {
		if in.Size == files.UnknownSize {
			return 0, nil
		}
		total += in.Size
	}
	return total, err
}

// File is one of the files that some locations stand for.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	// Position tells apart files that are named twice.
	Position int `json:"position"`
}

// ErrChanged means that a File is no longer as it was listed.
var ErrChanged = errors.New("the input has changed")

// Files lists what the locations stand for, so that each can be read by itself.
func (s *Snapshot) Files(ctx context.Context, kind Kind, locations []string) ([]File, error) {
	inputs, err := s.inputs(ctx, kind, locations)
	list := make([]File, len(inputs))
	for i, in := range inputs {
		list[i] = File{Name: in.Name, Size: in.Size, Position: i}
		if in.Size == files.UnknownSize {
			return nil, fmt.Errorf("%s can be read only once, and a job reads again what fails; copy it to files with `tsute export`", in.Name)
		}
	}
	return list, err
}

// selectFrom returns just the input that f stands for, if that is still as it was listed.
func (f *File) selectFrom(inputs []input) ([]input, error) {
	if f.Position >= len(inputs) || inputs[f.Position].Name != f.Name || inputs[f.Position].Size != f.Size {
		return nil, fmt.Errorf("%w: %s is gone or has another size, or a file has come before it", ErrChanged, f.Name)
	}
	return inputs[f.Position:][:1], nil
}

// Includes reports whether the locations named so far include a local file.
func (s *Snapshot) Includes(file os.FileInfo) bool {
	return s.anyFile(func(in files.File) bool { return os.SameFile(in.Local, file) })
}

// HasExportedBlocks reports whether the locations named so far include an export
// that has blocks.
func (s *Snapshot) HasExportedBlocks() bool {
	return s.anyFile(func(in files.File) bool { return in.BesideBlocks })
}

// ExportedFrom reports whether the locations named so far include an export of the index
// that a generation belongs to. The generation may be nil.
func (s *Snapshot) ExportedFrom(m *shardfmt.Manifest) bool {
	return s.anyFile(func(in files.File) bool { return in.Origin != nil && in.Origin.IsFrom(m) })
}

// Ages says when some input was made.
type Ages struct {
	// Exports say for themselves when they began.
	Exports []*manifest.Origin
	// OldestFile is when the oldest other file was last written, and Newest the same for
	// the newest file or database. For a pipe or a database that is now. Zero means none.
	OldestFile, Newest time.Time
}

// Ages dates the input at some locations.
func (s *Snapshot) Ages(ctx context.Context, kind Kind, locations []string) (Ages, error) {
	inputs, err := s.inputs(ctx, kind, locations)
	var ages Ages
	for _, in := range inputs {
		if in.Origin != nil {
			if !slices.Contains(ages.Exports, in.Origin) {
				ages.Exports = append(ages.Exports, in.Origin)
			}
			continue
		}
		written := in.LastWritten()
		if written.After(ages.Newest) {
			ages.Newest = written
		}
		if in.database == "" && (ages.OldestFile.IsZero() || written.Before(ages.OldestFile)) {
			ages.OldestFile = written
		}
	}
	return ages, err
}

func (s *Snapshot) anyFile(test func(files.File) bool) bool {
	for _, found := range s.found {
		if slices.ContainsFunc(found, test) {
			return true
		}
	}
	return false
}

// Close lets go of the databases. Later calls do nothing.
func (s *Snapshot) Close() (err error) {
	for _, session := range s.sessions {
		err = errors.Join(err, session.Close())
	}
	s.sessions = nil
	return err
}

// inputs returns what the locations stand for. It lists each location only once.
func (s *Snapshot) inputs(ctx context.Context, kind Kind, locations []string) ([]input, error) {
	if s.found == nil {
		s.found = map[request][]files.File{}
	}
	tookStdin := false
	for earlier := range s.found {
		tookStdin = tookStdin || earlier.kind != kind && files.IsStdin(earlier.location)
	}
	var all []input
	for i, location := range locations {
		if files.IsStdin(location) && (tookStdin || slices.ContainsFunc(locations[:i], files.IsStdin)) {
			return nil, errors.New("standard input (-) can be read only once")
		}
		if database.Is(location) {
			all = append(all, input{File: files.File{Name: database.Redact(location), Size: files.UnknownSize}, database: location})
			continue
		}
		key := request{location, kind}
		if _, known := s.found[key]; !known {
			found, err := files.Find(ctx, location, kind.String())
			if err != nil {
				return nil, err
			}
			s.found[key] = found
		}
		for _, file := range s.found[key] {
			all = append(all, input{File: file})
		}
	}
	return all, nil
}

// Session returns the one session with a database, which it opens at first use.
func (s *Snapshot) Session(ctx context.Context, location string, o database.Options) (*database.Session, error) {
	if session := s.sessions[location]; session != nil {
		return session, nil
	}
	session, err := connect.Snapshot(ctx, location, o)
	if err != nil {
		return nil, err
	}
	if s.sessions == nil {
		s.sessions = map[string]*database.Session{}
	}
	s.sessions[location] = session
	return session, nil
}

// CheckQuery connects to those of the locations that are databases, and finds
// what faults it can in o.Query without reading its rows.
func (s *Snapshot) CheckQuery(ctx context.Context, locations []string, o database.Options) error {
	for _, location := range locations {
		if !database.Is(location) {
			continue
		}
		session, err := s.Session(ctx, location, o)
		if err != nil {
			return err
		}
		if err := session.Check(ctx, o.Query, database.Since{}); err != nil {
			return err
		}
	}
	return nil
}
