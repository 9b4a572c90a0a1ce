package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/storage/store"
)

// A pack that is kept for one blob still has the manifests of generations that were given up.
// The batches after those may be gone, so mending an index from one could undo a delete. Only
// manifest.json says which they are, and it is the file that is then damaged. So while there is such
// a pack, the collector repeats Upkeep.Oldest in the name of an empty file, the oldest marker.

const oldestSuffix = ".oldest"

func (x *Index) oldestKey(n uint64) string {
	return fmt.Sprintf("%s%d%s", x.archivePrefix(), n, oldestSuffix)
}

// marker is an oldest marker in a listing, with the generation that it names.
type marker struct {
	store.Object
	generation uint64
}

func (x *Index) markersAmong(objects []store.Object) (markers []marker) {
	for _, object := range objects {
		if n, isMarker := numberBetween(object.Key, x.archivePrefix(), oldestSuffix); isMarker {
			markers = append(markers, marker{object, n})
		}
	}
	return markers
}

// markedOldest returns the highest generation that a fully written marker names, or 0.
func markedOldest(markers []marker) (oldest uint64) {
	for _, m := range markers {
		if !m.Partial {
			oldest = max(oldest, m.generation)
		}
	}
	return oldest
}

// planMarker decides which marker is to be written, and which have served.
func (x *Index) planMarker(p *collectionPlan, objects []store.Object) {
	oldest := p.upkeep.Oldest
	isNeeded := slices.ContainsFunc(x.packsAmong(objects), func(kept *pack) bool { return p.needed[kept.Key] && kept.first <= oldest })
	markers := x.markersAmong(objects)
	if isNeeded && markedOldest(markers) < oldest {
		p.newMarker = x.oldestKey(oldest)
	}
	for _, m := range markers {
		if m.generation < oldest || m.generation == oldest && !isNeeded {
			p.oldMarkers = append(p.oldMarkers, m.Key)
		}
	}
}

// putMarker writes the plan's marker, if it has one.
func (x *Index) putMarker(ctx context.Context, p *collectionPlan) error {
	if p.newMarker == "" {
		return nil
	}
	return x.put(ctx, p.newMarker, nil)
}
