// Package store keeps named objects in one place, and offers the conditional
// write on which publishing rests. It knows nothing of what the objects hold.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// ErrConflict means that a Swap found another version than it expected.
var ErrConflict = errors.New("changed by another writer")

// Version identifies the contents of an object. It is never empty for one that
// exists.
type Version string

// Object is one entry of a listing.
type Object struct {
	Key      string
	Size     int64
	Modified time.Time
	// Partial marks what a running or killed Put has written so far. Its Key
	// begins with that of the Put, and is good only for Delete.
	Partial bool
}

// Store is a set of objects under slash-separated keys. It is safe for use by
// many goroutines and processes. A write is atomic, and durable when it
// returns. Reading an absent key gives fs.ErrNotExist. Package storetest
// checks all this.
type Store interface {
	// Get reads a small object whole.
	Get(ctx context.Context, key string) ([]byte, Version, error)
	// Swap writes a small object if its version is still expect, and otherwise
	// gives ErrConflict. An empty expect stands for an absent object.
	Swap(ctx context.Context, key string, data []byte, expect Version) error
	// Put writes the first size bytes of r, replacing any earlier object.
	Put(ctx context.Context, key string, r io.ReaderAt, size int64) error
	// ReadAt fills p, or gives io.ErrUnexpectedEOF if the object is too short.
	ReadAt(ctx context.Context, key string, p []byte, off int64) error
	// List returns the objects whose keys begin with prefix, ordered by key.
	List(ctx context.Context, prefix string) ([]Object, error)
	// Folders returns the names of the top-level folders, in order.
	Folders(ctx context.Context) ([]string, error)
	// Delete removes objects. An absent one is no error.
	Delete(ctx context.Context, keys ...string) error
	// String gives the location, for messages.
	String() string
}

// Open returns the store at a location, which is s3://bucket/prefix or the path
// of a folder. A folder is not made until something is written to it.
func Open(ctx context.Context, location string) (Store, error) {
	if location == "" {
		return nil, errors.New("no store given: name a folder or s3://bucket/prefix")
	}
	if scheme, rest, ok := strings.Cut(location, "://"); ok && strings.EqualFold(scheme, "s3") {
		return openBucket(ctx, rest)
	} else if ok {
		return nil, fmt.Errorf("%s:// stores are not supported: name a folder or s3://bucket/prefix", scheme)
	}
	if strings.HasPrefix(strings.ToLower(location), "s3:") {
		return nil, errors.New("write a bucket as s3://bucket/prefix, with two slashes")
	}
	folder, err := NewFolder(location)
	if err != nil {
		return nil, err
	}
	return folder, nil
}
