package folder

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/tsute-search/tsute/internal/storage/store"
)

const (
	copyChunk = 8 << 20

	// The umask decides who else may read a store.
	fileMode = 0o666
	dirMode  = 0o777

	privateDirMode = 0o700
)

func partialName(name string) string {
	return name + "." + rand.Text() + store.PartialSuffix
}

// replace writes a file under the name temp and then renames it, so that after
// a crash at any point name is either as it was or complete.
func replace(ctx context.Context, name, temp string, r io.ReaderAt, size int64) error {
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	err = errors.Join(fill(ctx, file, r, size), file.Close(), ctx.Err())
	if err == nil {
		// Windows refuses for as long as a reader has the old file open.
		err = robustio.Rename(temp, name)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", name, errors.Join(err, ignoreAbsent(os.Remove(temp))))
	}
	return syncDir(filepath.Dir(name))
}

func fill(ctx context.Context, file *os.File, r io.ReaderAt, size int64) error {
	source := io.NewSectionReader(r, 0, size)
	for left := size; left > 0 && ctx.Err() == nil; left -= copyChunk {
		if _, err := io.CopyN(file, source, min(left, copyChunk)); err != nil {
			return err
		}
	}
	return file.Sync()
}

// makeDir is os.MkdirAll made durable. Only dir gets the mode, and not its parents.
func makeDir(dir string, mode fs.FileMode) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDir(parent, dirMode); err != nil {
		return err
	}
	if err := os.Mkdir(dir, mode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(parent)
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // a folder opened for reading cannot be flushed there
	}
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
