package indexer

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
)

// chunk is a file that one stage of a job leaves for the next. It has a section
// for each task that reads it: items, each behind its length, compressed as one
// S2 block, and then its checksum.
type chunk struct {
	Name string  `json:"name"`
	Ends []int64 `json:"ends"`
}

const (
	checksumBytes  = 8
	sectionsAtOnce = 8
)

// dealer writes a task's items to sections, and starts another chunk whenever it
// holds enough.
type dealer struct {
	task     *task
	sections [][]byte
	held     int
}

func (t *task) dealer(sections int) *dealer {
	return &dealer{task: t, sections: make([][]byte, sections)}
}

// add keeps some items together.
func (d *dealer) add(ctx context.Context, section int, items ...[]byte) error {
	for _, item := range items {
		d.sections[section] = appendItem(d.sections[section], item)
		d.held += len(item) + 1
	}
	if d.held < d.task.Grain.ChunkBytes {
		return nil
	}
	return d.flush(ctx)
}

func (d *dealer) flush(ctx context.Context) error {
	if d.held == 0 {
		return nil
	}
	c, err := d.task.putChunk(ctx, fmt.Sprint(len(d.task.out.Chunks)), d.sections)
	d.task.out.Chunks, d.held = append(d.task.out.Chunks, c), 0
	for i := range d.sections {
		d.sections[i] = d.sections[i][:0]
	}
	return err
}

func (t *task) putChunk(ctx context.Context, suffix string, sections [][]byte) (chunk, error) {
	c := chunk{Name: t.label + "." + suffix}
	size := 0
	for _, items := range sections {
		size += s2.MaxEncodedLen(len(items)) + checksumBytes
	}
	file := make([]byte, 0, size)
	for _, items := range sections {
		if len(items) > 0 {
			// With room for the worst case, s2 encodes in place.
			block := s2.Encode(file[len(file):size], items)
			file = binary.LittleEndian.AppendUint64(file[:len(file)+len(block)], xxh3.Hash(block))
		}
		c.Ends = append(c.Ends, int64(len(file)))
	}
	return c, t.index.Store().Put(ctx, t.ref.ChunkKey(c.Name), bytes.NewReader(file), int64(len(file)))
}

func (t *task) readSection(ctx context.Context, c chunk, section int) ([]byte, error) {
	var start int64
	if section > 0 {
		start = c.Ends[section-1]
	}
	frame := make([]byte, c.Ends[section]-start)
	if len(frame) == 0 {
		return nil, nil
	}
	if err := t.index.Store().ReadAt(ctx, t.ref.ChunkKey(c.Name), frame, start); err != nil {
		return nil, err
	}
	block, sum := frame[:len(frame)-checksumBytes], frame[len(frame)-checksumBytes:]
	if xxh3.Hash(block) != binary.LittleEndian.Uint64(sum) {
		return nil, fmt.Errorf("%s is damaged: its checksum does not match", t.ref.ChunkKey(c.Name))
	}
	return s2.Decode(nil, block)
}

// gather calls use with one section of each of some chunks, in order.
func (t *task) gather(ctx context.Context, chunks []chunk, section int, use func(chunk int, items []byte) error) error {
	done := 0
	for some := range slices.Chunk(chunks, sectionsAtOnce) {
		sections := make([][]byte, len(some))
		g, ctx := errgroup.WithContext(ctx)
		for i, c := range some {
			g.Go(func() (err error) {
				sections[i], err = t.readSection(ctx, c, section)
				return err
			})
		}
		err := g.Wait()
		for i := 0; i < len(some) && err == nil; i, done = i+1, done+1 {
			err = use(done, sections[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
