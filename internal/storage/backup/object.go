package backup

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// chunkSize is the most of a file that a copy holds in memory.
const chunkSize = 8 << 20

// errGone is fs.ErrNotExist from the source of a copy, and not from its destination.
var errGone = errors.New("the file is gone")

func orGone(readErr error) error {
	if errors.Is(readErr, fs.ErrNotExist) {
		return errGone
	}
	return readErr
}

// copyObject copies a listed file. A small one may have been replaced since, so it is read
// in one piece. A large one is a blob or a pack, whose listed bytes never change.
func copyObject(ctx context.Context, from, to store.Store, object store.Object) error {
	if object.Size <= chunkSize {
		return copyWhole(ctx, from, to, object.Key)
	}
	local, isLocal := from.(store.Local)
	if !isLocal {
		return copyThroughTemp(ctx, from, to, object)
	}
	file, err := os.Open(local.Path(object.Key))
	if err != nil {
		return orGone(err)
	}
	return errors.Join(to.Put(ctx, object.Key, file, object.Size), file.Close())
}

func copyWhole(ctx context.Context, from, to store.Store, key string) error {
	data, _, err := from.Get(ctx, key)
	if err != nil {
		return orGone(err)
	}
	return to.Put(ctx, key, bytes.NewReader(data), int64(len(data)))
}

// copyThroughTemp downloads a file first, since Put reads in small pieces and more than once.
func copyThroughTemp(ctx context.Context, from, to store.Store, object store.Object) (err error) {
	temp, err := scratch.New()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, temp.Close()) }()

	buffer := make([]byte, chunkSize)
	for offset := int64(0); offset < object.Size; offset += chunkSize {
		chunk := buffer[:min(chunkSize, object.Size-offset)]
		if err := from.ReadAt(ctx, object.Key, chunk, offset); err != nil {
			return orGone(err)
		}
		if _, err := temp.Write(chunk); err != nil {
			return err
		}
	}
	if err := temp.Flush(); err != nil {
		return err
	}
	return to.Put(ctx, object.Key, temp, object.Size)
}
