package indexer

import (
	"slices"

	"github.com/tsute-search/tsute/shardfmt"
)

// The tiered policy keeps each part, be it a segment or a layer, over tierRatio
// times as large as all the smaller ones together. Parts are then few, a handful
// for millions of documents, and each document is rewritten a few times per tier.
const (
	tierRatio = 6
	// Up to these sizes, rewriting costs less than storing the result does.
	smallSegment    = 512
	smallLayerBytes = 256 << 10
	// A segment is rewritten by itself once one part in deadShare is deleted.
	deadShare = 5
	// Layers are folded into their graph, which takes new scores for every document,
	// once they are one part in foldShare of it and not small.
	foldShare    = 4
	foldMinBytes = 8 << 20
)

// tail returns how many of the last parts are to be merged with a new one of some
// size, if the result may be no larger than most.
func tail(sizes []int64, incoming, small, most int64) (n int) {
	sum := incoming
	for i, size := range slices.Backward(sizes) {
		if sum+size > most {
			break
		}
		if size <= tierRatio*sum || sum+size <= small {
			n = len(sizes) - i
		}
		sum += size
	}
	if incoming == 0 && n == 1 {
		return 0
	}
	return n
}

func liveCounts(segments []shardfmt.SegmentRef) (counts []int64) {
	for _, s := range segments {
		counts = append(counts, int64(s.Live()))
	}
	return counts
}

func blobSizes(refs []shardfmt.BlobRef) (sizes []int64) {
	for _, ref := range refs {
		sizes = append(sizes, ref.Size)
	}
	return sizes
}

// A batch absorbs only as much as leaves its cost in proportion to itself.
func segmentsToAbsorb(segments []shardfmt.SegmentRef, added int) int {
	if added == 0 {
		return 0
	}
	return tail(liveCounts(segments), int64(added), smallSegment, int64(added+added/2+smallSegment))
}

func layersToAbsorb(layers []shardfmt.BlobRef, bytes int64) int {
	return tail(blobSizes(layers), bytes, smallLayerBytes, 2*bytes+smallLayerBytes)
}

func segmentsToMerge(segments []shardfmt.SegmentRef) int {
	return tail(liveCounts(segments), 0, smallSegment, documentsPerSegment)
}

func layersToMerge(g *shardfmt.GraphRef) int {
	if g == nil {
		return 0
	}
	return tail(blobSizes(g.Layers), 0, smallLayerBytes, bytesPerSegment)
}

func mostlyLive(s shardfmt.SegmentRef) bool {
	return s.Deleted*deadShare < s.Count || s.Count <= smallSegment
}

func dueForFolding(g *shardfmt.GraphRef) bool {
	return g != nil && shardfmt.TotalSize(g.Layers) > max(foldMinBytes, shardfmt.TotalSize(g.Pieces)/foldShare)
}

func dueInTiers(m *shardfmt.Manifest) bool {
	return slices.ContainsFunc([]*shardfmt.GraphRef{m.Graph, m.Blocks}, func(g *shardfmt.GraphRef) bool { return dueForFolding(g) || layersToMerge(g) > 0 }) ||
		anyPartition(m, func(segments []shardfmt.SegmentRef) bool { return len(tierEdit(segments).merged) > 0 })
}

func anyPartition(m *shardfmt.Manifest, holds func([]shardfmt.SegmentRef) bool) bool {
	for _, shard := range m.Shards {
		for _, segments := range shard.Partitions() {
			if holds(segments) {
				return true
			}
		}
	}
	return false
}

func tierEdit(segments []shardfmt.SegmentRef) *edit {
	e := newEdit(segments)
	e.mergeTail(segmentsToMerge(e.segments))
	for i, segment := range e.segments {
		if !mostlyLive(segment) {
			e.merged[i] = true
		}
	}
	return e
}
