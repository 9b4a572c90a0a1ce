// Package scratch provides temporary files that are written once and then read
// through a mapping, so that a build's bulk lives in the page cache and not in
// the heap.
package scratch

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"github.com/edsrzf/mmap-go"
)

// File is a temporary file. Write errors stick, and Map reports them.
type File struct {
	*bufio.Writer
	file   *os.File
	name   string // empty if it is unlinked
	mapped mmap.MMap
}

// New creates a file in the system's temporary folder.
func New() (*File, error) {
	file, err := os.CreateTemp("", "tsute-")
	if err != nil {
		return nil, fmt.Errorf("creating a temporary file: %w", err)
	}
	f := &File{Writer: bufio.NewWriterSize(file, 128<<10), file: file}
	// Where an open file can be unlinked, not even a kill leaves it behind.
	if os.Remove(file.Name()) != nil {
		f.name = file.Name()
	}
	return f, nil
}

// Map ends the writing and returns the contents, which last until Close. It
// gives up the descriptor and the buffer, since a build has many such files.
func (f *File) Map() ([]byte, error) {
	if f.file == nil {
		return f.mapped, nil
	}
	if err := f.Flush(); err != nil {
		return nil, fmt.Errorf("writing a temporary file: %w", err)
	}
	info, err := f.file.Stat()
	if err == nil && info.Size() > 0 {
		f.mapped, err = mmap.Map(f.file, mmap.RDONLY, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("mapping a temporary file: %w", err)
	}
	err = f.file.Close()
	f.file, f.Writer = nil, nil
	return f.mapped, err
}

// Close deletes the file. It does nothing to a nil or closed File.
func (f *File) Close() (err error) {
	if f == nil {
		return nil
	}
	if f.mapped != nil {
		err = f.mapped.Unmap()
	}
	if f.file != nil {
		err = errors.Join(err, f.file.Close())
	}
	if f.name != "" {
		err = errors.Join(err, os.Remove(f.name))
	}
	*f = File{}
	return err
}
