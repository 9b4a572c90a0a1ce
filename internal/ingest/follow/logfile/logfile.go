// Package logfile follows a growing, rotating file of JSON change lines.
//
// Rotation may rename the file, copy and truncate it, or compress it, so neither a name nor
// an inode identifies it for long. A position therefore names no file. It holds an offset
// and a fingerprint of the bytes before it, and Open looks for the file that matches.
//
// Reading moves on from a file only when a later one has something in it, and the old one
// has lain untouched for a moment, because until then a writer may still be using it.
// Where there is doubt, lines are read again rather than skipped.
package logfile

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

const (
	pollInterval = 50 * time.Millisecond
	// settleTime is how long a rotated file must lie untouched before it counts as
	// finished. Its writers may not all have moved to the new one yet.
	settleTime = time.Second
)

// Source is a log file and the rotated files beside it.
type Source struct {
	path   string
	notice func(string)
	settle time.Duration
}

// New returns the log at a path, which need not exist yet.
func New(path string, notice func(string)) (*Source, error) {
	path, err := filepath.Abs(path)
	return &Source{path: path, notice: notice, settle: settleTime}, err
}

// Name returns the absolute path.
func (s *Source) Name() string { return s.path }

// For returns s, since a file is read the same way for any schema.
func (s *Source) For(*schema.Schema) (changelog.Source, error) { return s, nil }

// End returns the position after the last whole line.
func (s *Source) End(ctx context.Context) (string, error) {
	files, err := s.list()
	if err != nil {
		return "", err
	}
	for _, newest := range slices.Backward(files) {
		if position, err := endOf(ctx, newest); err != nil || position != "" {
			return position, err
		}
	}
	return mark{}.String(), nil
}

// endOf returns the position after the last whole line of a file, or "" if it has none.
func endOf(ctx context.Context, m listedFile) (position string, err error) {
	f, err := m.open()
	if err != nil {
		return "", err
	}
	defer f.close()
	for ctx.Err() == nil {
		if lines, err := f.read(false); err != nil || lines == nil {
			return position, err
		}
		position = f.at.String()
	}
	return "", ctx.Err()
}

// Open finds the file that holds a position, or with none starts at the oldest.
func (s *Source) Open(_ context.Context, position string) (changelog.Log, error) {
	at, err := parseMark(position)
	if err != nil {
		return nil, changelog.Fatal(err)
	}
	files, err := s.list()
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(files, func(m listedFile) bool { return m.path == s.path }) {
		s.notice(fmt.Sprintf("waiting for %s, which does not exist", s.path))
	}
	t := &tail{Source: s}
	if at.Offset == 0 {
		return t, nil
	}
	t.file, err = s.locate(files, at)
	if err == nil && t.file == nil {
		t.file, err = s.locateAside(files, at)
	}
	if err != nil {
		return nil, err
	} else if t.file == nil {
		return nil, changelog.Lostf("neither %s nor a rotated file beside it has the %s read last", s.path, english.Plural(at.Lines, "line", ""))
	}
	t.file.ahead = sizeOf(t.later(files))
	return t, nil
}

// locate opens the file that holds a mark, at that mark. It returns nil if none does.
func (s *Source) locate(files []listedFile, at mark) (*file, error) {
	// Files can begin alike. Of those that are new enough the oldest is taken,
	// since reading lines again is harmless and skipping them is not.
	var likely, older []listedFile
	for _, m := range files {
		if m.ModTime().UnixNano() >= at.Modified {
			likely = append(likely, m)
		} else {
			older = append(older, m)
		}
	}
	slices.Reverse(older)
	for _, m := range append(likely, older...) {
		f, err := m.open()
		if err != nil {
			return nil, err
		}
		found, err := f.seek(at)
		if found {
			return f, nil
		}
		f.close()
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// locateAside is locate for a log that was set aside under a name such as a.log.bak
// or a.log.prev. Such a file may be anything, so only a mark shows it to be part of
// the log. Only the newest will do, since no later one would be read.
func (s *Source) locateAside(files []listedFile, at mark) (*file, error) {
	others, err := s.beside(regexp.MustCompile(`^(` + quoteName(filepath.Base(s.path)) + `[._~-].*)$`))
	others = slices.DeleteFunc(others, func(m listedFile) bool {
		return slices.ContainsFunc(files, func(known listedFile) bool { return sameFile(m, known) })
	})
	if err != nil || len(others) == 0 {
		return nil, err
	}
	newest := slices.MaxFunc(others, func(a, b listedFile) int { return a.ModTime().Compare(b.ModTime()) })
	found, err := s.locate([]listedFile{newest}, at)
	if found != nil {
		s.notice(fmt.Sprintf("reading on in %s, which has the lines that were read last", found.path))
	}
	return found, err
}
