package indexer

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// checkKept refuses a build that changes what it was not given the input for.
func (b *build) checkKept() error {
	base := b.draft.Base()
	if base == nil {
		return nil
	}
	if len(b.Edges) == 0 && base.Graph != nil && base.Schema.Graph.Directed != b.schema.Graph.Directed {
		return errors.New("the schema changes graph.directed, so the build needs the edges too")
	}
	if len(b.Docs) > 0 || base.Count() == 0 {
		return nil
	}
	if base.Schema.ID != b.schema.ID || !slices.EqualFunc(base.Schema.Fields, b.schema.Fields, storedAlike) {
		return errors.New("the schema changes the id, or the fields, their weights or their order, so the build needs the documents too; " +
			"`tsute rebuild` takes them from the index")
	}
	if !reflect.DeepEqual(base.Schema.Partition, b.schema.Partition) {
		return errors.New("the schema changes the partitions, which takes the documents too, or `tsute rebuild`")
	}
	if b.Shards != 0 && b.Shards != len(base.Shards) {
		return fmt.Errorf("the index has %s, and changing that needs the documents too", english.Plural(len(base.Shards), "shard", ""))
	}
	return nil
}

func storedAlike(a, b schema.Field) bool {
	a.Hidden, a.From, a.Format = b.Hidden, b.From, b.Format
	return a == b
}

// keptDocuments are those of the generation before. Under a new graph they need
// only new scores.
type keptDocuments struct{ *build }

func (k keptDocuments) close() {}

func (k keptDocuments) has(ctx context.Context, id string) (bool, error) {
	return k.hasDocument(ctx, k.draft.Base(), id)
}

func (k keptDocuments) shards(ctx context.Context, s *scoring) ([]shardfmt.Shard, error) {
	base := k.draft.Base()
	if base == nil || base.Count() == 0 {
		return make([]shardfmt.Shard, max(1, k.Shards)), nil
	}
	k.meter.start("scoring", int64(base.Count()), "documents")
	shards := make([]shardfmt.Shard, len(base.Shards))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, shard := range base.Shards {
		shards[i].Segments = slices.Clone(shard.Segments)
		for j := range shards[i].Segments {
			g.Go(func() error { return k.rescore(ctx, fmt.Sprintf("s%d", j*len(shards)+i), &shards[i].Segments[j], s) })
		}
	}
	return shards, g.Wait()
}
