// Package folder keeps a store in the file system.
package folder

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
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	"github.com/tsute-search/tsute/internal/storage/store"
)

const lockPollPeriod = 2 * time.Millisecond

// Store is a store.Local in the file system, with a file per object. Readers
// write nothing, so they can use a read-only folder.
type Store struct {
	root string
}

// Open returns the store in a folder, which need not exist yet.
func Open(root string) (*Store, error) {
	abs, err := filepath.Abs(root)
	if err != nil {
		return nil, fmt.Errorf("store %s: %w", root, err)
	}
	if info, err := os.Stat(abs); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("store %s is a file, not a folder", root)
	}
	return &Store{root: abs}, nil
}

func (f *Store) String() string { return f.root }

// MakePrivateFolder makes the store's folder, for its owner alone. One that exists stays as it is.
func (f *Store) MakePrivateFolder() error { return makeDir(f.root, privateDirMode) }

// Path returns the file of an object, so that a reader can map it in place. No
// key leads out of the folder.
func (f *Store) Path(key string) string {
	return filepath.Join(f.root, filepath.Clean(filepath.FromSlash("/"+key)))
}

// Get implements store.Store.
func (f *Store) Get(ctx context.Context, key string) ([]byte, store.Version, error) {
	if err := ctx.Err(); err != nil {
		return nil, "", err
	}
	data, err := robustio.ReadFile(f.Path(key))
	if err != nil {
		return nil, "", err
	}
	sum := sha256.Sum256(data)
	return data, store.Version(hex.EncodeToString(sum[:])), nil
}

// Swap implements store.Store. Writers take turns by locking a file beside the
// object, which the operating system unlocks if its holder dies.
func (f *Store) Swap(ctx context.Context, key string, data []byte, expect store.Version) (err error) {
	name := f.Path(key)
	lock, err := lockFor(ctx, name, name+store.LockSuffix)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	_, version, err := f.Get(ctx, key)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if version != expect {
		return fmt.Errorf("%s was %w", name, store.ErrConflict)
	}
	// Under the lock one temporary name will do, and each Swap then reuses
	// whatever a killed one left.
	return withSpareRoom(lock.Path(), 2*len(data), func() error {
		return replace(ctx, name, name+store.PartialSuffix, bytes.NewReader(data), int64(len(data)))
	})
}

// lockFor makes the folder of a file that is to be written, and locks another file.
func lockFor(ctx context.Context, name, lockName string) (*flock.Flock, error) {
	if err := makeDir(filepath.Dir(name), dirMode); err != nil {
		return nil, err
	}
	lock := flock.New(lockName, flock.SetPermissions(fileMode))
	if _, err := lock.TryLockContext(ctx, lockPollPeriod); err != nil {
		return nil, fmt.Errorf("lock %s: %w", name, err)
	}
	return lock, nil
}

// withSpareRoom calls write, and keeps size bytes of padding in the file spare. If the
// disk is full, it frees the padding and writes again. Garbage collection could
// otherwise free nothing on a full disk, since it has to swap the manifest first.
func withSpareRoom(spare string, size int, write func() error) error {
	err := write()
	if store.IsFull(err) && os.Truncate(spare, 0) == nil {
		err = write()
	}
	if info, statErr := os.Stat(spare); statErr == nil && info.Size() < int64(size) {
		_ = os.WriteFile(spare, make([]byte, size), fileMode) // a later write tries again
	}
	return err
}

// Put implements store.Store.
func (f *Store) Put(ctx context.Context, key string, r io.ReaderAt, size int64) error {
	name := f.Path(key)
	if err := makeDir(filepath.Dir(name), dirMode); err != nil {
		return err
	}
	return replace(ctx, name, partialName(name), r, size)
}

// Append implements store.Store. It replaces the file, since a crash could tear a write
// in place. The objects of a folder share one lock beside it, or each would be two files.
func (f *Store) Append(ctx context.Context, key string, data []byte) (offset int64, err error) {
	name := f.Path(key)
	lock, err := lockFor(ctx, name, f.appendLock(path.Dir(key)))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	before, err := robustio.ReadFile(name)
	if ignoreAbsent(err) != nil {
		return 0, err
	}
	after := slices.Concat(before, data)
	return int64(len(before)), replace(ctx, name, name+store.PartialSuffix, bytes.NewReader(after), int64(len(after)))
}

// appendLock returns the file that is locked for an Append to any object in a folder.
func (f *Store) appendLock(dir string) string { return f.Path(path.Clean(dir) + store.LockSuffix) }

// ReadAt implements store.Store.
func (f *Store) ReadAt(ctx context.Context, key string, p []byte, off int64) error {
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

// List implements store.Store.
func (f *Store) List(ctx context.Context, prefix string) ([]store.Object, error) {
	dir, _ := path.Split(prefix)
	var objects []store.Object
	err := fs.WalkDir(steadyFS{os.DirFS(f.Path(dir)), ctx, f, dir}, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return ignoreAbsent(err)
		}
		key := dir + name
		if entry.IsDir() || !strings.HasPrefix(key, prefix) || strings.HasSuffix(key, store.LockSuffix) {
			return nil
		}
		info, err := os.Stat(f.Path(key))
		if err != nil {
			return ignoreAbsent(err)
		}
		objects = append(objects, store.Object{Key: key, Size: info.Size(), Modified: info.ModTime(), Partial: strings.HasSuffix(key, store.PartialSuffix)})
		return nil
	})
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, fmt.Errorf("list %s: %w", f.Path(dir), err)
	}
	slices.SortFunc(objects, func(a, b store.Object) int { return strings.Compare(a.Key, b.Key) })
	return objects, nil
}

// steadyFS reads a folder only between Appends. Some file systems, such as btrfs and tmpfs, may leave
// out a file that is replaced while its folder is read, and a collector would not know what that file needs.
type steadyFS struct {
	fs.FS
	ctx   context.Context
	store *Store
	dir   string
}

// ReadDir implements fs.ReadDirFS.
func (s steadyFS) ReadDir(name string) ([]fs.DirEntry, error) {
	lock := flock.New(s.store.appendLock(s.dir+name), flock.SetFlag(os.O_RDONLY))
	// Where there is no such file, or the file system has no locks, nobody appends.
	if isLocked, _ := lock.TryRLockContext(s.ctx, lockPollPeriod); isLocked {
		defer lock.Close()
	}
	return fs.ReadDir(s.FS, name)
}

// Folders implements store.Store.
func (f *Store) Folders(ctx context.Context) ([]string, error) {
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

// Delete implements store.Store. It goes on after a file that cannot be deleted, and
// returns the first failure.
func (f *Store) Delete(ctx context.Context, keys ...string) (err error) {
	for _, key := range keys {
		if err := ctx.Err(); err != nil {
			return err
		}
		failure := errors.Join(remove(f.Path(key)), ignoreAbsent(os.Remove(f.Path(key)+store.LockSuffix)))
		err = cmp.Or(err, failure)
	}
	return err
}

// remove deletes a file. Windows may refuse that for a mapped file but allow a rename.
// Whoever has mapped it then finds it gone and unmaps it. Under its new name it is
// listed as Partial, so a later collection deletes it.
func remove(name string) error {
	err := ignoreAbsent(os.Remove(name))
	if err != nil && !strings.HasSuffix(name, store.PartialSuffix) && os.Rename(name, partialName(name)) == nil {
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
