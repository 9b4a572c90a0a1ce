package pipeline

import (
	"context"
	"math"
	"time"

	"github.com/tsute-search/tsute/builder/segment"
	"github.com/tsute-search/tsute/builder/workspace"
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
	planned, err := p.plan(ctx)
	if err != nil {
		return nil, err
	}
	base := planned.Saved.Base
	e := &Estimate{Index: p.work.IndexName, Documents: base.Count()}
	which := planned.Rewrite
	if planned.has(indexing) || planned.has(transforming) {
		which = segment.AllBlobs
	}
	share := 1.0
	if planned.has(transforming) {
		if e.Documents, err = p.countChosen(ctx); err != nil {
			return nil, err
		}
		share = float64(e.Documents) / float64(max(1, base.Count()))
	}
	// These are in the order of SegmentRef.Blobs.
	for i, kind := range []struct {
		name           string
		wanted         bool
		bytesPerSecond float64
	}{
		{"index", which.Index, indexBytesPerSecond},
		{"attributes", which.Attributes, otherBytesPerSecond},
		{"scores", which.Scores, scoreBytesPerSecond},
		{"documents", which.Documents, otherBytesPerSecond},
	} {
		if kind.wanted {
			bytes := 0.0
			for _, ref := range planned.storedSegments() {
				bytes += share * float64(ref.Blobs()[i].Size)
			}
			e.add(kind.name, int64(bytes), bytes/kind.bytesPerSecond)
		}
	}
	if planned.has(linking) {
		e.add("graph", shardfmt.TotalSize(base.Graph.Blobs()), float64(base.Graph.Edges)/edgesPerSecond)
	}
	e.Kept = shardfmt.TotalSize(base.Blobs()) - e.Written
	for _, name := range planned.Stages {
		s := StageEstimate{Name: name}
		switch name {
		case transforming:
			s.Tasks = p.transform.Batches(e.Documents)
		case shufflingIDs, shufflingEdges:
			s.Tasks = planned.beginReadingEdges()
		case numbering, linking:
			s.Tasks = planned.rangesFor(base.Graph.Edges)
		default:
			s.Tasks = planned.begin(name)
		}
		e.Stages = append(e.Stages, s)
		e.Dollars += pricePerTask * float64(s.Tasks)
	}
	return e, nil
}

// add counts the writing of one kind of blob.
func (e *Estimate) add(kind string, bytes int64, seconds float64) {
	e.Rewritten = append(e.Rewritten, kind)
	e.Written += bytes
	e.Time += time.Duration(seconds * float64(time.Second))
	e.Dollars += pricePerSecond * seconds
}

func (p *Proposal) countChosen(ctx context.Context) (int, error) {
	filter, _, err := p.transform.Compile(p.work.Schema)
	if err != nil {
		return 0, err
	}
	cache, closeCache := workspace.TemporaryCache(p.work.Index.Store())
	defer closeCache()
	return workspace.Blobs{Cache: cache, IndexName: p.work.IndexName}.Count(ctx, p.work.Draft.Base(), filter, math.MaxInt)
}
