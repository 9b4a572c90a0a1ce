package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// BufferBytes is the size of the buffer that a file is read through.
const BufferBytes = 256 << 10

var compressedExtensions = []string{".gz", ".gzip", ".zst", ".zstd"}

// FormatExtension returns .csv for both a.csv and A.CSV.gz.
func FormatExtension(name string) string {
	name = strings.ToLower(name)
	if extension := filepath.Ext(name); slices.Contains(compressedExtensions, extension) {
		name = strings.TrimSuffix(name, extension)
	}
	return filepath.Ext(name)
}

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
	// pzstd begins with a frame that other readers skip.
	pzstdMagic = "\x50\x2a\x4d\x18"
)

// maxZstdWindowLog bounds the memory that the header of a file can make the decoder take.
const maxZstdWindowLog = 29

var errCutShort = errors.New("the compressed data is cut short")

// Decompress returns the text of a file, which is the file itself unless it is
// compressed. It goes by a file's first bytes, since a pipe has no name to go by.
func Decompress(name string, file *bufio.Reader) (content *bufio.Reader, release func(), err error) {
	head, err := Peek(file, len(zstdMagic))
	switch {
	case err != nil:
		return nil, nil, err
	case bytes.HasPrefix(head, []byte(gzipMagic)):
		r, err := gzip.NewReader(file)
		if err != nil {
			return nil, nil, compressionFault(err)
		}
		return bufio.NewReaderSize(decompressed{r}, BufferBytes), func() {}, nil
	case string(head) == zstdMagic || string(head) == pzstdMagic:
		r, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<maxZstdWindowLog))
		if err != nil {
			return nil, nil, err
		}
		return bufio.NewReaderSize(decompressed{r}, BufferBytes), r.Close, nil
	case len(head) < len(zstdMagic) && slices.Contains(compressedExtensions, strings.ToLower(filepath.Ext(name))):
		return nil, nil, errCutShort
	}
	return file, func() {}, nil
}

// Peek returns fewer than n bytes if that is all there is.
func Peek(r *bufio.Reader, n int) ([]byte, error) {
	head, err := r.Peek(n)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

type decompressed struct{ io.Reader }

func (d decompressed) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = compressionFault(err)
	}
	return n, err
}

func compressionFault(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return fmt.Errorf("the zstd window is over the limit of %d MiB; compress with at most --long=%d", 1<<maxZstdWindowLog>>20, maxZstdWindowLog)
	}
	return fmt.Errorf("decompressing: %w", err)
}
