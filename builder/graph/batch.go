package graph

import (
	"context"

	"github.com/tsute-search/tsute/builder/intern"
	"github.com/tsute-search/tsute/builder/shuffle"
)

// The sections of a batch.
const (
	// edgesSection has a pair for each edge: the positions of its ends in idsSection.
	edgesSection = iota
	idsSection
	// weightsSection has the weight of each edge, up to the last that weighs more than 1.
	weightsSection
	batchSections
)

// samplesPerRange is enough to make ranges of about the same size.
const samplesPerRange = 128

// EdgesRead is what a task has made of the edges that it read.
type EdgesRead struct {
	// Batches have the number of their ids as their Count.
	Batches []shuffle.Output `json:"batches,omitempty"`
	// Edges counts the rows, repeats included, that are not SelfLoops.
	Edges     int64 `json:"edges,omitempty"`
	SelfLoops int64 `json:"self_loops,omitempty"`
	// Weighted says that some edge weighs more than 1.
	Weighted bool `json:"weighted,omitempty"`
	// Sample has the ends of evenly spaced edges.
	Sample []string `json:"sample,omitempty"`
}

// Batcher collects edges into batches.
type Batcher struct {
	out        *shuffle.Writer
	batchBytes int
	sampleGap  int64
	done       EdgesRead

	// ids, edges and weights are those of the batch under way.
	ids            *intern.Set
	edges, weights int
	// pending has the ends of the last few edges, which ids looks up together.
	pending   *intern.List
	positions []uint32
}

// NewBatcher returns a batcher whose batches have about batchBytes of ids and edges at most,
// and whose sample suits ranges of entriesPerRange.
func NewBatcher(s shuffle.Shuffle, name string, batchBytes, entriesPerRange int) *Batcher {
	return &Batcher{
		out: s.NewWriter(name, batchSections), batchBytes: batchBytes, sampleGap: int64(max(1, entriesPerRange/samplesPerRange)),
		ids: intern.NewSet(), pending: intern.NewList(),
	}
}

// Add takes an edge. It leaves out one from an id to itself.
func (b *Batcher) Add(ctx context.Context, from, to []byte, weight uint16) error {
	if string(from) == string(to) {
		b.done.SelfLoops++
		return nil
	}
	if b.done.Edges%b.sampleGap == 0 {
		b.done.Sample = append(b.done.Sample, string(from), string(to))
	}
	b.done.Edges++
	if weight > 1 {
		b.writeWeight(weight)
	}
	b.pending.Push(string(from))
	b.pending.Push(string(to))
	if b.pending.Len() < intern.BatchSize {
		return nil
	}
	b.writePending()
	if b.ids.Size()+b.edges*shuffle.PairBytes+b.weights*shuffle.Uint16Bytes >= b.batchBytes {
		return b.endBatch(ctx)
	}
	return b.out.SpillIfFull(ctx)
}

// writeWeight writes that of the next edge, after those of 1 that were left out before it.
func (b *Batcher) writeWeight(weight uint16) {
	b.done.Weighted = true
	for earlier := b.edges + b.pending.Len()/2; b.weights < earlier; b.weights++ {
		b.out.AddUint16(weightsSection, 1)
	}
	b.out.AddUint16(weightsSection, weight)
	b.weights++
}

func (b *Batcher) writePending() {
	b.positions = b.ids.AddAll(b.positions[:0], b.pending)
	b.pending.Truncate(0)
	for i := 0; i < len(b.positions); i += 2 {
		b.out.AddPair(edgesSection, b.positions[i], b.positions[i+1])
		b.edges++
	}
}

func (b *Batcher) endBatch(ctx context.Context) error {
	if b.edges == 0 {
		return nil
	}
	for position := range uint32(b.ids.Len()) {
		b.out.AddItem(idsSection, []byte(b.ids.At(position)))
		if err := b.out.SpillIfFull(ctx); err != nil {
			return err
		}
	}
	chunks, err := b.out.Finish(ctx)
	b.done.Batches = append(b.done.Batches, shuffle.Output{Chunks: chunks, Count: int64(b.ids.Len())})
	b.ids = intern.NewSet()
	b.edges = 0
	b.weights = 0
	return err
}

// Finish ends the last batch.
func (b *Batcher) Finish(ctx context.Context) (EdgesRead, error) {
	b.writePending()
	err := b.endBatch(ctx)
	return b.done, err
}

// readBatch calls use with a batch's edges and, if its graph is weighted, their weights.
func readBatch(ctx context.Context, s shuffle.Shuffle, batch shuffle.Output, weighted bool, use func(edges, weights []byte) error) error {
	outputs := []shuffle.Output{batch}
	return s.Read(ctx, outputs, edgesSection, func(edges [][]byte) error {
		if !weighted {
			return use(edges[0], nil)
		}
		return s.Read(ctx, outputs, weightsSection, func(weights [][]byte) error { return use(edges[0], weights[0]) })
	})
}
