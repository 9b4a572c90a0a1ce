// Package shuffle carries data from the tasks of one stage of a build to those of a later one.
//
// A task writes into numbered sections, one for each task that will read them. Task n
// of the later stage then reads section n of every earlier task's output. This is all
// that the stages know of each other, so the same stages run in one process over
// temporary files (Local), and as a job over chunks in the store (Stored).
package shuffle

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
)

// Shuffle is Local or Stored.
type Shuffle interface {
	// NewWriter starts the output of a task. No two tasks may use the same name.
	NewWriter(name string, sections int) *Writer
	// Read calls use with one section of each of some outputs, in their order. The data is
	// mapped from disk and lasts until use returns. The section cannot be read again.
	Read(ctx context.Context, outputs []Output, section int, use func(data [][]byte) error) error
	// Peek is Read, but leaves the section to be read again.
	Peek(ctx context.Context, outputs []Output, section int, use func(data [][]byte) error) error
}

// Output says where to find what a task has written.
type Output struct {
	Chunks []Chunk `json:"chunks,omitempty"`
	// Count is the task's own count of what it made, such as documents or nodes.
	Count int64 `json:"count,omitempty"`
}

// Chunk is a part of an output. It has some of each section.
type Chunk struct {
	Name string `json:"name"`
	// Ends has the offset at which each section ends in a stored chunk.
	Ends []int64 `json:"ends"`
}

// Writer collects a task's sections in memory, and spills them to its Shuffle.
type Writer struct {
	sections [][]byte
	held     int
	limit    int
	// spill moves the sections out of memory, and adds to chunks. The last spill of an
	// output comes from Finish.
	spill func(ctx context.Context, w *Writer, last bool) error

	name   string
	named  int
	chunks []Chunk
}

// AddItem appends a string of bytes to a section, for Items to read.
func (w *Writer) AddItem(section int, item []byte) {
	data := withRoom(w.sections[section], binary.MaxVarintLen64+len(item))
	data = binary.AppendUvarint(data, uint64(len(item)))
	w.sections[section] = append(data, item...)
	w.held += len(item) + 1
}

// PairBytes is the size of a pair in a section.
const PairBytes = 8

// AddPair appends two numbers to a section, for PairAt to read.
func (w *Writer) AddPair(section int, first, second uint32) {
	w.sections[section] = binary.LittleEndian.AppendUint64(withRoom(w.sections[section], PairBytes), uint64(first)|uint64(second)<<32)
	w.held += PairBytes
}

// Uint16Bytes is the size of what AddUint16 appends.
const Uint16Bytes = 2

// AddUint16 appends a small number to a section, for Uint16At to read.
func (w *Writer) AddUint16(section int, n uint16) {
	w.sections[section] = binary.LittleEndian.AppendUint16(withRoom(w.sections[section], Uint16Bytes), n)
	w.held += Uint16Bytes
}

// withRoom makes room for n more bytes by doubling. Left to itself, append grows a
// large slice by a quarter, and so copies everything four times over.
func withRoom(data []byte, n int) []byte {
	if cap(data)-len(data) >= n {
		return data
	}
	return slices.Grow(data, max(n, len(data)))
}

// SpillIfFull keeps the writer's memory bounded. A task calls it often.
func (w *Writer) SpillIfFull(ctx context.Context) error {
	if w.held < w.limit {
		return nil
	}
	return w.flush(ctx, false)
}

// Finish ends an output and returns its chunks. The writer may then begin another.
func (w *Writer) Finish(ctx context.Context) ([]Chunk, error) {
	err := w.flush(ctx, true)
	chunks := w.chunks
	w.chunks = nil
	return chunks, err
}

func (w *Writer) flush(ctx context.Context, last bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := w.spill(ctx, w, last)
	for i := range w.sections {
		w.sections[i] = w.sections[i][:0]
	}
	w.held = 0
	return err
}

// newChunk adds a chunk with a name of its own to the output.
func (w *Writer) newChunk() *Chunk {
	w.chunks = append(w.chunks, Chunk{Name: fmt.Sprint(w.name, ".", w.named)})
	w.named++
	return &w.chunks[len(w.chunks)-1]
}

// Items yields the items of some sections, in order.
func Items(sections ...[]byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, rest := range sections {
			for len(rest) > 0 {
				size, start := binary.Uvarint(rest)
				end := start + int(size)
				if !yield(rest[start:end:end]) {
					return
				}
				rest = rest[end:]
			}
		}
	}
}

// PairAt returns the pair that starts at an offset in a section.
func PairAt(section []byte, offset int) (first, second uint32) {
	pair := binary.LittleEndian.Uint64(section[offset:])
	return uint32(pair), uint32(pair >> 32)
}

// Uint16At returns the small number that starts at an offset in a section.
func Uint16At(section []byte, offset int) uint16 { return binary.LittleEndian.Uint16(section[offset:]) }

// CountItems counts the items of some sections.
func CountItems(sections ...[]byte) (n int) {
	for range Items(sections...) {
		n++
	}
	return n
}
