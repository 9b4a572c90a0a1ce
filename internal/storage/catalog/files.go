package catalog

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// ErrCollected means that garbage collection has overtaken a reader, which should start again.
var ErrCollected = errors.New("garbage collection deleted files while they were being read")

// Files is what an index has stored at one moment, apart from its jobs.
type Files struct {
	// Manifest is the content of the file at ManifestKey.
	Manifest []byte
	// Others has, by key, every file that the manifest says is kept: the current blobs,
	// the earlier generations and the journal. It may have later files too.
	Others map[string]store.Object
}

// ManifestKey returns where the manifest of an index, or an alias, lies in its store.
func ManifestKey(name string) string { return name + "/manifest.json" }

// Files lists the index's files while others may be writing. Writers only add files, and the
// collector records what it gives up before it deletes anything. So the listing is complete
// if the manifest keeps the same before and after it. Otherwise Files gives ErrCollected.
func (x *Index) Files(ctx context.Context) (*Files, error) {
	manifest, _, err := x.store.Get(ctx, x.headKey())
	if err != nil {
		return nil, err
	}
	before, err := shardfmt.DecodeManifest(x.headKey(), manifest)
	if err != nil {
		return nil, err
	}
	// One listing of the journal may miss a batch that an earlier collection is still moving.
	objects, err := x.list(ctx, x.archivePrefix(), x.blobPrefix(), x.journalPrefix(), x.journalPrefix())
	if err != nil {
		return nil, err
	}
	after, err := x.Head(ctx)
	if err != nil {
		return nil, err
	}
	if !keepsTheSame(before.Upkeep, after.Upkeep) {
		return nil, ErrCollected
	}
	files := &Files{Manifest: manifest, Others: map[string]store.Object{}}
	for _, object := range objects {
		if !object.Partial {
			files.Others[object.Key] = object
		}
	}
	return files, nil
}

func keepsTheSame(a, b shardfmt.Upkeep) bool {
	return a.Oldest == b.Oldest && slices.Equal(a.Spared, b.Spared) && a.Trimmed.Equal(b.Trimmed)
}

// AliasFiles returns the content of each alias's file, by the alias's name. Removed aliases
// are among them, since they keep the next index of their name from exposing anyone.
func AliasFiles(ctx context.Context, s store.Store) (map[string][]byte, error) {
	folders, err := s.Folders(ctx)
	if err != nil {
		return nil, err
	}
	aliases := map[string][]byte{}
	for _, name := range folders {
		x, err := Open(s, name)
		if err != nil {
			continue // someone else's folder, such as lost+found
		}
		data, _, err := s.Get(ctx, x.headKey())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if shardfmt.IsAlias(data) {
			aliases[name] = data
		}
	}
	return aliases, nil
}
