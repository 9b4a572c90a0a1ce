package catalog

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// BlobKey returns where a blob of an index lies in its store.
func BlobKey(index string, ref shardfmt.BlobRef) string {
	return index + "/blobs/" + ref.Name
}

// A job's folder under JobPrefix has its record, and the chunks of data that its
// tasks pass to each other.
const (
	JobFile   = "job.json"
	JobChunks = "chunks/"
)

// JobPrefix returns where the jobs of an index lie.
func JobPrefix(index string) string { return index + "/jobs/" }

func (x *Index) blobPrefix() string    { return BlobKey(x.name, shardfmt.BlobRef{}) }
func (x *Index) archivePrefix() string { return x.name + "/generations/" }
func (x *Index) journalPrefix() string { return x.name + "/journal/" }
func (x *Index) headKey() string       { return ManifestKey(x.name) }

func (x *Index) archiveKey(n uint64) string {
	return fmt.Sprintf("%s%d.json", x.archivePrefix(), n)
}

func (x *Index) batchKey(mark, before shardfmt.JournalMark) string {
	return x.journalPrefix() + fmt.Sprintf(batchName, mark.Sequence, before.Sum, mark.Sum)
}

// numberBetween returns the number in a key that begins with prefix, that number,
// and after.
func numberBetween(key, prefix, after string) (uint64, bool) {
	rest, hasPrefix := strings.CutPrefix(key, prefix)
	digits, _, hasAfter := strings.Cut(rest, after)
	n, err := strconv.ParseUint(digits, 10, 64)
	return n, hasPrefix && hasAfter && err == nil
}

// list joins the listings of some prefixes, which it takes in order.
func (x *Index) list(ctx context.Context, prefixes ...string) (all []store.Object, err error) {
	for _, prefix := range prefixes {
		objects, err := x.store.List(ctx, prefix)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}
