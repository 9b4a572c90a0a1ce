// Package storage opens a store from the location that a user gives. It links
// every kind of store, so code that only uses one should import package store.
//
// The packages below it are, from the bottom up:
//
//	store      the interface: objects under keys, and a compare-and-swap
//	folder     a store in the file system
//	s3         a store in a bucket
//	catalog    the generations of an index: publishing, leases, the journal, garbage collection
//	blobs      the block cache, through which searches read blobs
//	backup     copies of a store that is in use
//	awsconfig  the AWS environment, for s3 and for other AWS clients
package storage

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/s3"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// Open returns the store at a location, which is s3://bucket/prefix or the path
// of a folder. A folder is not made until something is written to it.
func Open(ctx context.Context, location string) (store.Store, error) {
	scheme, rest, isURL := strings.Cut(location, "://")
	switch {
	case location == "":
		return nil, errors.New("no store given: name a folder or s3://bucket/prefix")
	case isURL && strings.EqualFold(scheme, "s3"):
		return s3.Open(ctx, rest)
	case isURL:
		return nil, fmt.Errorf("%s:// stores are not supported: name a folder or s3://bucket/prefix", scheme)
	case strings.HasPrefix(strings.ToLower(location), "s3:"):
		return nil, errors.New("write a bucket as s3://bucket/prefix, with two slashes")
	}
	s, err := folder.Open(location)
	if err != nil {
		return nil, err // not s, which would make an interface that is not nil
	}
	return s, nil
}
