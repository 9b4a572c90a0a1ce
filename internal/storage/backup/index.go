package backup

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/base/retry"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// copiesAtOnce bounds the memory and the temporary files that a copy takes.
const copiesAtOnce = 8

// rounds gives up only if collections follow each other with hardly a pause.
var rounds = retry.Policy{Attempts: 100, If: func(err error) bool { return errors.Is(err, catalog.ErrCollected) }}

// copyIndex copies the files of an index, and returns the manifest that goes with them.
func copyIndex(ctx context.Context, from, to store.Store, name string, meter Meter) (manifest []byte, err error) {
	index, err := catalog.Open(from, name)
	if err != nil {
		return nil, err
	}
	m := mirror{from: from, to: to, meter: meter, copied: map[string]store.Object{}}
	err = rounds.Do(ctx, func() error {
		files, err := index.Files(ctx)
		if err != nil {
			return err
		}
		manifest = files.Manifest
		if err := m.deleteOthers(ctx, files.Others); err != nil {
			return err
		}
		return m.copyMissing(ctx, "copying "+name, files.Others)
	})
	return manifest, err
}

// mirror brings the destination into line with one listing after another.
type mirror struct {
	from, to store.Store
	meter    Meter
	// copied has the files that are in the destination, as they were listed.
	copied map[string]store.Object
}

// deleteOthers deletes what the source has collected since it was copied, which may hold people who were erased.
func (m *mirror) deleteOthers(ctx context.Context, listed map[string]store.Object) error {
	var others []string
	for key := range m.copied {
		if _, isListed := listed[key]; !isListed {
			others = append(others, key)
			delete(m.copied, key)
		}
	}
	return m.to.Delete(ctx, others...)
}

// copyMissing copies the files that are new or have grown. It goes on after one
// that is gone, so that every round makes progress.
func (m *mirror) copyMissing(ctx context.Context, stage string, listed map[string]store.Object) (err error) {
	var missing []store.Object
	var total int64
	for key, object := range listed {
		copied, isCopied := m.copied[key]
		if !isCopied || copied.Size != object.Size || !copied.Modified.Equal(object.Modified) {
			missing = append(missing, object)
			total += object.Size
		}
	}
	m.meter.Start(stage, total, "bytes")
	isGone := make([]bool, len(missing))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(copiesAtOnce)
	for i, object := range missing {
		g.Go(func() error {
			err := copyObject(ctx, m.from, m.to, object)
			isGone[i] = errors.Is(err, errGone)
			if err != nil && !isGone[i] {
				return err
			}
			m.meter.Add(object.Size)
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	for i, object := range missing {
		if isGone[i] {
			err = catalog.ErrCollected
		} else {
			m.copied[object.Key] = object
		}
	}
	return err
}
