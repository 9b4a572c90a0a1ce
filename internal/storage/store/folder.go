package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"
)

const (
	lockSuffix = ".lock"
	lockRetry  = 2 * time.Millisecond
)

// Folder is a Store in the file system, with a file per object. Readers take
// no locks and write nothing, so they can use a read-only folder.
type Folder struct {
	root string
}

// NewFolder returns the store in a folder, which need not exist yet.
func NewFolder(root string) (*Folder, error) {
	abs, err := filepath.Abs(root)
	if err != nil {
		return nil, fmt.Errorf("store %s: %w", root, err)
	}
	if info, err := os.Stat(abs); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("store %s is a file, not a folder", root)
	}
	return &Folder{root: abs}, nil
}

func (f *Folder) String() string { return f.root }

// Path returns the file of an object, so that a reader can map it in place. No
// key leads out of the folder.
func (f *Folder) Path(key string) string {
	return filepath.Join(f.root, filepath.Clean(filepath.FromSlash("/"+key)))
}

// Get implements Store.
func (f *Folder) Get(ctx context.Context, key string) ([]byte, Version, error) {
	if err := ctx.Err(); err != nil {
		return nil, "", err
	}
	data, err := robustio.ReadFile(f.Path(key))
	if err != nil {
		return nil, "", err
	}
	sum := sha256.Sum256(data)
	return data, Version(hex.EncodeToString(sum[:])), nil
}

// Swap implements Store. Writers take turns by locking a file beside the
// object, which the operating system unlocks if its holder dies.
func (f *Folder) Swap(ctx context.Context, key string, data []byte, expect Version) (err error) {
	name := f.Path(key)
	if err := makeDir(filepath.Dir(name)); err != nil {
		return err
	}
	lock := flock.New(name+lockSuffix, flock.SetPermissions(fileMode))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("lock %s: %w", name, err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	_, version, err := f.Get(ctx, key)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if version != expect {
		return fmt.Errorf("%s was %w", name, ErrConflict)
	}
	// Under the lock one temporary name will do, and each Swap then reuses
	// whatever a killed one left.
	return withSpareRoom(lock.Path(), 2*len(data), func() error {
		return replace(ctx, name, name+partialSuffix, bytes.NewReader(data), int64(len(data)))
	})
}

// withSpareRoom keeps some bytes in a file, and lends their room to a write that
// finds the disk full. Garbage collection could otherwise free nothing there, since
// it swaps the manifest first.
func withSpareRoom(spare string, size int, write func() error) error {
	err := write()
	if (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)) && os.Truncate(spare, 0) == nil {
		err = write()
	}
	if info, statErr := os.Stat(spare); statErr == nil && info.Size() < int64(size) {
		_ = os.WriteFile(spare, make([]byte, size), fileMode) // a later write tries again
	}
	return err
}

// Put implements Store.
func (f *Folder) Put(ctx context.Context, key string, r io.ReaderAt, size int64) error {
	name := f.Path(key)
	if err := makeDir(filepath.Dir(name)); err != nil {
		return err
	}
	return replace(ctx, name, partialName(name), r, size)
}

// ReadAt implements Store.
func (f *Folder) ReadAt(ctx context.Context, key string, p []byte, off int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	file, err := os.Open(f.Path(key))
	if err != nil {
		return err
	}
	_, err = file.ReadAt(p, off)
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("read %s: %w", file.Name(), io.ErrUnexpectedEOF)
	}
	return errors.Join(err, file.Close())
}

// List implements Store.
func (f *Folder) List(ctx context.Context, prefix string) ([]Object, error) {
	dir, _ := path.Split(prefix)
	var objects []Object
	err := fs.WalkDir(os.DirFS(f.Path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return ignoreAbsent(err)
		}
		key := dir + name
		if entry.IsDir() || !strings.HasPrefix(key, prefix) || strings.HasSuffix(key, lockSuffix) {
			return nil
		}
		info, err := os.Stat(f.Path(key))
		if err != nil {
			return ignoreAbsent(err)
		}
		objects = append(objects, Object{key, info.Size(), info.ModTime(), strings.HasSuffix(key, partialSuffix)})
		return nil
	})
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, fmt.Errorf("list %s: %w", f.Path(dir), err)
	}
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
	return objects, nil
}

// Folders implements Store.
func (f *Folder) Folders(ctx context.Context) ([]string, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(f.root)
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	var names []string
	for _, entry := range entries {
		// Unlike the entry, Stat sees through a link to a folder.
		if info, err := os.Stat(f.Path(entry.Name())); err == nil && info.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// Delete implements Store. A file that cannot be deleted does not keep the others.
func (f *Folder) Delete(ctx context.Context, keys ...string) (err error) {
	for _, key := range keys {
		if err := ctx.Err(); err != nil {
			return err
		}
		err = cmp.Or(err, remove(f.Path(key)), ignoreAbsent(os.Remove(f.Path(key)+lockSuffix)))
	}
	return err
}

// remove deletes a file. Windows may let a mapped one only be renamed. Whoever has
// mapped it then finds it gone and lets go, and it is listed as Partial.
func remove(name string) error {
	err := ignoreAbsent(os.Remove(name))
	if err != nil && !strings.HasSuffix(name, partialSuffix) && os.Rename(name, partialName(name)) == nil {
		return fmt.Errorf("%w; it is in use, so try again in a minute", err)
	}
	return err
}

func ignoreAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
