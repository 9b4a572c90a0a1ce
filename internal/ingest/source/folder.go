package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// listing is part of a folder or of a bucket.
type listing struct {
	// objects are ordered by key.
	objects []store.Object
	// at gives the location of a key.
	at    func(key string) string
	input func(store.Object) (input, error)
}

// search returns the position of the first key that is not less than key.
func (l listing) search(key string) (int, bool) {
	return slices.BinarySearchFunc(l.objects, key, func(o store.Object, key string) int { return strings.Compare(o.Key, key) })
}

func (l listing) has(key string) bool {
	_, found := l.search(key)
	return found
}

// below returns the objects of a folder, whose key is empty or ends in a slash.
func (l listing) below(folder string) []store.Object {
	start, _ := l.search(folder)
	end := start
	for end < len(l.objects) && strings.HasPrefix(l.objects[end].Key, folder) {
		end++
	}
	return l.objects[start:end]
}

// findInFolder returns the files at any depth below a folder, which must have some.
func (k Kind) findInFolder(ctx context.Context, l listing, folder string) ([]input, error) {
	inputs, err := k.walk(ctx, l, folder)
	if err == nil && len(inputs) == 0 && !l.has(folder+manifest.Key) {
		return nil, fmt.Errorf("%s holds no files to read", l.at(folder))
	}
	return inputs, err
}

func (k Kind) walk(ctx context.Context, l listing, folder string) ([]input, error) {
	if l.has(folder+manifest.Key) || l.has(folder+manifest.PlanKey) {
		return k.findInExport(ctx, l, folder)
	}
	var all []input
	for objects := l.below(folder); len(objects) > 0; {
		name, _, nested := strings.Cut(objects[0].Key[len(folder):], "/")
		entry := objects[:1]
		if nested {
			entry = l.below(folder + name + "/")
		}
		objects = objects[len(entry):]
		switch {
		case name == "_delta_log":
			return nil, fmt.Errorf("%s is a Delta table, whose files include deleted rows; write it out as plain Parquet", l.at(folder))
		case hidden(name):
		case nested:
			inputs, err := k.walk(ctx, l, folder+name+"/")
			if err != nil {
				return nil, err
			}
			all = append(all, inputs...)
		default:
			in, err := l.input(entry[0])
			if err != nil {
				return nil, err
			}
			all = append(all, in)
		}
	}
	return all, nil
}
