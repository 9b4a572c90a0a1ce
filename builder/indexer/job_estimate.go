package indexer

import (
	"context"
	"time"

	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// What one processor gets through in a second, in bytes written. They are rough,
// and from the benchmark's people.
const (
	indexBytesPerSecond = 15e6
	otherBytesPerSecond = 60e6
	scoreBytesPerSecond = 16e6
	edgesPerSecond      = 1.5e6
)

// List prices in dollars, for the builder function's default of 3 GB on arm64.
const (
	pricePerSecond = 3 * 0.0000133334
	// A task is an invocation, a few state transitions and a few writes.
	pricePerTask = 0.0000002 + 3*0.000025 + 6*0.000005
)

// Estimate is what a rebuild is expected to take.
type Estimate struct {
	Index string
	// Stages are in order. With none, only the manifest changes.
	Stages    []StageEstimate
	Documents int
	// Rewritten names the kinds of blob that are written anew, which take about
	// Written bytes. Kept bytes stay as they are.
	Rewritten     []string
	Written, Kept int64
	// Time is that of one worker, and Dollars the price on AWS. Neither includes a
	// transform's own program.
	Time    time.Duration
	Dollars float64
}

// StageEstimate is a stage and about how many tasks it has.
type StageEstimate struct {
	Name  string
	Tasks int
}

// Estimate works out a rebuild without writing to the store.
func (p *Proposal) Estimate(ctx context.Context) (*Estimate, error) {
	base := p.build.draft.Base()
	planned, err := p.plan(&catalog.Saved{Base: base}, nil)
	if err != nil {
		return nil, err
	}
	e := &Estimate{Index: p.build.index.Name(), Documents: base.Count(), Kept: shardfmt.TotalSize(base.Blobs())}
	which, share := planned.Rewrite, 1.0
	if planned.has(indexing) || planned.has(transforming) {
		which = allBlobs
	}
	if planned.has(transforming) {
		if e.Documents, err = p.countChosen(ctx, planned); err != nil {
			return nil, err
		}
		share = float64(e.Documents) / float64(max(1, base.Count()))
	}
	seconds := share * e.addSegments(planned.segments(), which, share)
	pieces := 0
	if planned.has(linking) {
		bytes := shardfmt.TotalSize(base.Graph.Blobs())
		e.Rewritten, e.Written, seconds = append(e.Rewritten, "graph"), e.Written+bytes, seconds+float64(base.Graph.Edges)/edgesPerSecond
		pieces = max(1, int(ceilDiv(2*base.Graph.Edges, int64(planned.Grain.EntriesPerPiece))))
	}
	for _, name := range planned.Stages {
		s := StageEstimate{name, pieces}
		switch name {
		case transforming:
			s.Tasks = ceilDiv(e.Documents, planned.Transform.batchFor(e.Documents))
		case dealingEdges:
			s.Tasks = planned.beginReadingEdges()
		case numbering, linking:
		default:
			s.Tasks = stages[name].begin(planned)
		}
		e.Stages, e.Dollars = append(e.Stages, s), e.Dollars+pricePerTask*float64(s.Tasks)
	}
	e.Kept -= e.Written
	e.Time, e.Dollars = time.Duration(seconds*float64(time.Second)), e.Dollars+pricePerSecond*seconds
	return e, nil
}

// addSegments counts a share of some blobs as written, and returns the seconds
// that the whole of them takes.
func (e *Estimate) addSegments(segments []shardfmt.SegmentRef, which blobSet, share float64) (seconds float64) {
	kinds := []struct {
		name   string
		wanted bool
		rate   float64
	}{{"index", which.Index, indexBytesPerSecond}, {"attributes", which.Attributes, otherBytesPerSecond}, {"scores", which.Scores, scoreBytesPerSecond}, {"documents", which.Documents, otherBytesPerSecond}}
	for i, kind := range kinds {
		if !kind.wanted {
			continue
		}
		e.Rewritten = append(e.Rewritten, kind.name)
		for _, segment := range segments {
			bytes := float64(segment.Blobs()[i].Size)
			e.Written, seconds = e.Written+int64(share*bytes), seconds+bytes/kind.rate
		}
	}
	return seconds
}

func (p *Proposal) countChosen(ctx context.Context, planned *plan) (n int, err error) {
	filter, _, err := planned.Transform.compile(p.build.schema)
	if err != nil {
		return 0, err
	}
	cache, closeCache := temporaryCache(p.build.index.Store())
	defer closeCache()
	for _, ref := range planned.segments() {
		docs, err := selectDocuments(ctx, cache, p.build.index.Name(), ref, filter)
		if err != nil {
			return 0, err
		}
		n += len(docs)
	}
	return n, nil
}
