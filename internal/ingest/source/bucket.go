package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// rangeBytes is how much of an object one request asks for.
const rangeBytes = 16 << 20

// findInBucket takes bucket/key for an object, a folder or a pattern, in that order.
func (k Kind) findInBucket(ctx context.Context, location string) ([]input, error) {
	name, key, _ := strings.Cut(location, "/")
	bucket, err := storage.Open(ctx, "s3://"+name)
	if err != nil {
		return nil, err
	}
	fixed := key
	if n := strings.IndexAny(key, wildcards); n >= 0 {
		fixed = key[:n]
	}
	l := listing{at: func(key string) string { return "s3://" + name + "/" + key }}
	l.input = func(o store.Object) (input, error) {
		return input{name: l.at(o.Key), size: o.Size, uploaded: o.Modified, open: func(ctx context.Context) (io.ReadCloser, error) {
			return io.NopCloser(bufio.NewReaderSize(&objectReader{ctx: ctx, bucket: bucket, object: o}, int(min(o.Size, rangeBytes)))), nil
		}}, nil
	}
	if l.objects, err = bucket.List(ctx, fixed); err != nil {
		return nil, err
	}
	if i, found := l.search(key); found {
		in, err := l.input(l.objects[i])
		return []input{in}, err
	}
	key = strings.TrimSuffix(key, "/")
	switch {
	case key == "":
		return k.findInFolder(ctx, l, "")
	case len(l.below(key+"/")) > 0:
		return k.findInFolder(ctx, l, key+"/")
	case !strings.ContainsAny(key, wildcards):
		return nil, fmt.Errorf("there is no object or folder %s", l.at(key))
	}
	return k.findMatches(ctx, l, key)
}

// findMatches returns the objects that match a pattern, and those in the
// folders that do.
func (k Kind) findMatches(ctx context.Context, l listing, pattern string) ([]input, error) {
	if err := checkPattern(l.at(pattern)); err != nil {
		return nil, err
	}
	wanted := strings.Split(pattern, "/")
	var all []input
	var lastFolder string
	for _, o := range l.objects {
		parts := strings.Split(o.Key, "/")
		if len(parts) < len(wanted) || !matches(wanted, parts[:len(wanted)]) {
			continue
		}
		if len(parts) == len(wanted) {
			in, err := l.input(o)
			if err != nil {
				return nil, err
			}
			all = append(all, in)
		} else if folder := strings.Join(parts[:len(wanted)], "/") + "/"; folder != lastFolder {
			inputs, err := k.findInFolder(ctx, l, folder)
			if err != nil {
				return nil, err
			}
			all, lastFolder = append(all, inputs...), folder
		}
	}
	if len(all) == 0 && lastFolder == "" {
		return nil, fmt.Errorf("no object matches %s", l.at(pattern))
	}
	return all, nil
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

// end returns io.EOF if every range came from the object that was listed.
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
