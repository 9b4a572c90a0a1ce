// Package scratch provides temporary files that are written once and then read
// through a mapping, so that a build's bulk lives in the page cache and not in
// the heap. It also provides temporary folders that are cleaned up even after a kill.
package scratch

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/edsrzf/mmap-go"
	"github.com/gofrs/flock"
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
	f.file = nil
	f.Writer = nil
	return f.mapped, err
}

// ReadAt reads what has been flushed, even while more is written. It is in place of Map.
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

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

const (
	dirPrefix  = "tsute-folder-"
	lockSuffix = ".lock"
)

// Dir makes a temporary folder, and returns what deletes it. A kill would leave such
// a folder for ever, with people's data in it. So each has a lock file beside it, which
// the system releases when its process dies, and Dir first deletes those that are unlocked.
func Dir() (path string, remove func()) {
	Sweep()
	path = filepath.Join(os.TempDir(), dirPrefix+rand.Text())
	remove, _ = claim(path)   // if locking fails here it fails for Sweep too, which then spares the folder
	_ = os.Mkdir(path, 0o700) // the caller meets any error in writing there
	return path, remove
}

// Sweep deletes the folders from Dir whose locks nobody holds.
func Sweep() {
	entries, _ := os.ReadDir(os.TempDir()) // folders that cannot be listed are left for a later sweep
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), dirPrefix) {
			if remove, abandoned := claim(filepath.Join(os.TempDir(), entry.Name())); abandoned {
				remove()
			}
		}
	}
}

func claim(dir string) (remove func(), ok bool) {
	lock := flock.New(dir + lockSuffix)
	ok, _ = lock.TryLock()
	return func() {
		_ = os.RemoveAll(dir)
		_ = lock.Close()
		_ = os.Remove(lock.Path())
	}, ok
}
