package shuffle

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/storage/store"
)

const (
	checksumBytes = 8
	readsAtOnce   = 8
)

// Stored is the shuffle of a job, whose tasks may run anywhere. A chunk is one object
// in the store. Each of its sections is an S2 block followed by the block's checksum,
// so that a task fetches only its own range of bytes.
//
// Reading deletes nothing, because any task may be run again. The job deletes its
// chunks when it ends.
type Stored struct {
	Store store.Store
	// Key returns where the chunk of some name is kept.
	Key func(name string) string
	// ChunkBytes is about the most that a chunk holds, before compression.
	ChunkBytes int
}

// NewWriter implements Shuffle.
func (s Stored) NewWriter(name string, sections int) *Writer {
	return &Writer{name: name, sections: make([][]byte, sections), limit: s.ChunkBytes, spill: s.spill}
}

func (s Stored) spill(ctx context.Context, w *Writer, _ bool) error {
	if w.held == 0 {
		return nil
	}
	room := 0
	for _, data := range w.sections {
		room += s2.MaxEncodedLen(len(data)) + checksumBytes
	}
	chunk := w.newChunk()
	object := make([]byte, 0, room)
	for _, data := range w.sections {
		if len(data) > 0 {
			// Given room for the worst case, s2 writes the block right where it belongs.
			block := s2.Encode(object[len(object):room], data)
			object = binary.LittleEndian.AppendUint64(object[:len(object)+len(block)], xxh3.Hash(block))
		}
		chunk.Ends = append(chunk.Ends, int64(len(object)))
	}
	return s.Store.Put(ctx, s.Key(chunk.Name), bytes.NewReader(object), int64(len(object)))
}

// Read implements Shuffle.
func (s Stored) Read(ctx context.Context, outputs []Output, section int, use func([][]byte) error) error {
	return s.Peek(ctx, outputs, section, use)
}

// Peek implements Shuffle. It gathers the sections in one temporary file, since together
// they may be larger than the task's memory.
func (s Stored) Peek(ctx context.Context, outputs []Output, section int, use func([][]byte) error) error {
	file, err := scratch.New()
	if err != nil {
		return err
	}
	defer file.Close()
	var chunks []Chunk
	for _, output := range outputs {
		chunks = append(chunks, output.Chunks...)
	}
	offsets := []int{0} // in the file, of each chunk's section and of the end
	for some := range slices.Chunk(chunks, readsAtOnce) {
		sections, err := s.fetchAll(ctx, some, section)
		if err != nil {
			return err
		}
		for _, data := range sections {
			_, _ = file.Write(data) // Map reports the error.
			offsets = append(offsets, offsets[len(offsets)-1]+len(data))
		}
	}
	mapped, err := file.Map()
	if err != nil {
		return err
	}
	data := make([][]byte, len(outputs))
	for i, output := range outputs {
		data[i] = mapped[offsets[0]:offsets[len(output.Chunks)]]
		offsets = offsets[len(output.Chunks):]
	}
	return use(data)
}

func (s Stored) fetchAll(ctx context.Context, chunks []Chunk, section int) ([][]byte, error) {
	sections := make([][]byte, len(chunks))
	g, ctx := errgroup.WithContext(ctx)
	for i, chunk := range chunks {
		g.Go(func() (err error) {
			sections[i], err = s.fetch(ctx, chunk, section)
			return err
		})
	}
	return sections, g.Wait()
}

func (s Stored) fetch(ctx context.Context, chunk Chunk, section int) ([]byte, error) {
	var start int64
	if section > 0 {
		start = chunk.Ends[section-1]
	}
	frame := make([]byte, chunk.Ends[section]-start)
	if len(frame) == 0 {
		return nil, nil
	}
	key := s.Key(chunk.Name)
	if err := s.Store.ReadAt(ctx, key, frame, start); err != nil {
		return nil, fmt.Errorf("reading %s: %w", key, err)
	}
	block, sum := frame[:len(frame)-checksumBytes], frame[len(frame)-checksumBytes:]
	if xxh3.Hash(block) != binary.LittleEndian.Uint64(sum) {
		return nil, fmt.Errorf("%s is damaged: its checksum does not match", key)
	}
	return s2.Decode(nil, block)
}
