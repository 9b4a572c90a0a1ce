package export

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// maxChunkBytes bounds a chunk's text, and so a worker's memory, however long
// the rows are.
const maxChunkBytes = 64 << 20

// chunkName matches a chunk, and what a killed upload of one leaves.
var chunkName = regexp.MustCompile(`^(docs|edges|blocks)-\d+-\d+-[0-9a-f]{8}\.jsonl\.zst`)

// chunker compresses rows in memory and stores them a chunk at a time.
type chunker struct {
	store   store.Store
	maxRows int64
	encoder *zstd.Encoder
	text    *bufio.Writer
	packed  bytes.Buffer

	prefix      string
	chunks      []manifest.Chunk
	rows, bytes int64 // of the chunk being filled
}

// newChunker starts on the part of a given number, after the chunks that it has.
func (x *exporter) newChunker(kind string, number int, p *part) *chunker {
	c := &chunker{store: x.ledger.store, maxRows: x.ChunkRows, prefix: fmt.Sprintf("%s-%04d", kind, number+1), chunks: slices.Clone(p.Chunks)}
	// With a concurrency of 2, one block is compressed while the next is read. Only an
	// invalid option could make NewWriter fail.
	c.encoder, _ = zstd.NewWriter(&c.packed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(2), zstd.WithWindowSize(512<<10))
	c.text = bufio.NewWriterSize(c.encoder, 64<<10)
	return c
}

// add appends a row, which has no line break, and reports whether the chunk is full.
func (c *chunker) add(object []byte) (full bool) {
	_, _ = c.text.Write(object) // an error sticks until flush
	_ = c.text.WriteByte('\n')
	c.rows++
	c.bytes += int64(len(object))
	return c.rows >= c.maxRows || c.bytes >= maxChunkBytes
}

// flush stores the rows added since the last flush, if any. The name ends in
// their checksum, so that a run which has been overtaken cannot replace a
// recorded chunk with other rows.
func (c *chunker) flush(ctx context.Context) error {
	if c.rows == 0 {
		return nil
	}
	if err := errors.Join(c.text.Flush(), c.encoder.Close()); err != nil {
		return err
	}
	data := c.packed.Bytes()
	name := fmt.Sprintf("%s-%06d-%08x.jsonl.zst", c.prefix, len(c.chunks)+1, uint32(xxh3.Hash(data)))
	if err := c.store.Put(ctx, name, bytes.NewReader(data), int64(len(data))); err != nil {
		return err
	}
	c.chunks = append(c.chunks, manifest.Chunk{Name: name, Rows: c.rows, Bytes: int64(len(data))})
	c.rows, c.bytes = 0, 0
	c.packed.Reset()
	c.encoder.Reset(&c.packed)
	return nil
}
