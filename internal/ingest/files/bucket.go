package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// rangeBytes is how much of an object one request asks for.
const rangeBytes = 16 << 20

// findInBucket takes bucket/key for an object, a folder or a pattern, in that order.
func findInBucket(ctx context.Context, location, kind string) ([]File, error) {
	name, key, _ := strings.Cut(location, "/")
	bucket, err := storage.Open(ctx, "s3://"+name)
	if err != nil {
		return nil, err
	}
	prefix := key
	if n := strings.IndexAny(key, wildcards); n >= 0 {
		prefix = key[:n]
	}
	l := listing{kind: kind}
	l.locate = func(key string) string { return "s3://" + name + "/" + key }
	l.file = func(o store.Object) (File, error) {
		return File{Name: l.locate(o.Key), Size: o.Size, written: o.Modified, Open: func(ctx context.Context) (io.ReadCloser, error) {
			return io.NopCloser(bufio.NewReaderSize(&objectReader{ctx: ctx, bucket: bucket, object: o}, int(min(o.Size, rangeBytes)))), nil
		}}, nil
	}
	if l.objects, err = bucket.List(ctx, prefix); err != nil {
		return nil, err
	}
	switch bare := strings.TrimSuffix(key, "/"); {
	case l.has(key) || bare == "":
		return l.findNamed(ctx, bare)
	case len(l.below(bare+"/")) > 0:
		return l.findNamed(ctx, bare+"/")
	case strings.ContainsAny(bare, wildcards):
		return l.findMatches(ctx, bare)
	default:
		return nil, fmt.Errorf("there is no object or folder %s", l.locate(bare))
	}
}

// findMatches returns the objects that match a pattern, and those in the
// folders that do.
func (l *listing) findMatches(ctx context.Context, pattern string) ([]File, error) {
	if err := checkPattern(l.locate(pattern)); err != nil {
		return nil, err
	}
	wanted := strings.Split(pattern, "/")
	depth := len(wanted)
	var keys []string
	for _, o := range l.objects {
		if parts := strings.Split(o.Key, "/"); len(parts) >= depth && matches(wanted, parts[:depth]) {
			// A folder's key keeps its slash.
			keys = append(keys, strings.Join(strings.SplitAfter(o.Key, "/")[:depth], ""))
		}
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("no object matches %s", l.locate(pattern))
	}
	return findEach(slices.Compact(keys), func(key string) ([]File, error) { return l.findNamed(ctx, key) })
}

// objectReader reads an object by ranges, each of which the store retries.
type objectReader struct {
	ctx    context.Context
	bucket store.Store
	object store.Object
	offset int64
}

func (r *objectReader) Read(p []byte) (int, error) {
	p = p[:min(int64(len(p)), r.object.Size-r.offset)]
	if len(p) == 0 {
		return 0, r.end()
	}
	if err := r.bucket.ReadAt(r.ctx, r.object.Key, p, r.offset); err != nil {
		return 0, err
	}
	r.offset += int64(len(p))
	return len(p), nil
}

// end returns io.EOF if the object is still the one that was listed. Otherwise the ranges
// may have come from two versions of it.
func (r *objectReader) end() error {
	now, err := r.bucket.List(r.ctx, r.object.Key)
	switch {
	case err != nil:
		return err
	case len(now) == 0 || now[0].Key != r.object.Key || now[0].Size != r.object.Size || !now[0].Modified.Equal(r.object.Modified):
		return errors.New("the object was replaced during the read")
	}
	return io.EOF
}
