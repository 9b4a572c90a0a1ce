package logfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/files"
)

const (
	chunkBytes = 256 << 10
	// A line far too long to fit is still read whole, to find whom it is about. One
	// longer than this is passed on in pieces.
	maxLineBytes = 64 << 20
)

var errTruncated = errors.New("the file no longer has what was read from it")

// file is one open file of a log.
type file struct {
	path   string
	handle *os.File
	// info is as of the last read.
	info os.FileInfo
	// decompressed reads the text of a compressed file, and is nil for a plain one.
	// decompressedAt is its offset in that text.
	decompressed   *bufio.Reader
	decompressedAt int64
	release        func()

	// at is how far reading has come, and fingerprint the bytes that its Sum is made from.
	at          mark
	fingerprint fingerprint
	// drained is set if the last read reached the end of the file.
	drained bool
	// ahead is the total size of the files that come after this one.
	ahead int64
}

// openRotatable leaves the log's writer free to rename or delete the file. On
// Windows os.Open does not, and opening it within a root does.
func openRotatable(path string) (*os.File, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	return os.OpenInRoot(filepath.Split(path))
}

func (m listedFile) open() (*file, error) {
	handle, err := openRotatable(m.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errUnsettled
	} else if err != nil {
		return nil, err
	}
	f := &file{path: m.path, handle: handle, release: func() {}, at: mark{Sum: new(fingerprint).sum()}}
	if err := f.start(m); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

// start checks that the open file is the one that was listed, and finds its encoding.
func (f *file) start(listed listedFile) (err error) {
	if f.info, err = f.handle.Stat(); err != nil {
		return err
	} else if !os.SameFile(f.info, listed.FileInfo) {
		return errUnsettled
	}
	raw := bufio.NewReader(f.handle)
	text, release, err := files.Decompress(f.path, raw)
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	f.release = release
	if text != raw {
		f.decompressed = bufio.NewReaderSize(text, chunkBytes)
	}
	if start, _ := text.Peek(2); string(start) == "\xff\xfe" || string(start) == "\xfe\xff" {
		return changelog.Fatalf("%s is UTF-16, and a log must be UTF-8; tsute apply reads either", f.path)
	}
	return nil
}

func (f *file) close() {
	f.release()
	_ = f.handle.Close() // it was only read
}

func (f *file) indexIn(files []listedFile) int {
	return slices.IndexFunc(files, func(m listedFile) bool { return os.SameFile(m.FileInfo, f.info) })
}

func (f *file) unread() int64 {
	if f.decompressed != nil {
		return 0
	}
	return max(0, f.info.Size()-f.at.Offset)
}

// peek returns up to n bytes of text. In a compressed file it cannot go back.
func (f *file) peek(at int64, n int) (text []byte, err error) {
	if f.decompressed == nil {
		text = make([]byte, min(int64(n), max(0, f.info.Size()-at)))
		n, err = f.handle.ReadAt(text, at)
		text = text[:n]
	} else {
		var skipped int
		skipped, err = f.decompressed.Discard(int(at - f.decompressedAt))
		f.decompressedAt += int64(skipped)
		if err == nil {
			f.decompressed = bufio.NewReaderSize(f.decompressed, n) // the same reader, if it is large enough
			text, err = f.decompressed.Peek(n)
			text = bytes.Clone(text)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return text, nil
}

// seek moves to a mark, if the bytes before it have the mark's fingerprint.
func (f *file) seek(to mark) (found bool, err error) {
	var e fingerprint
	if e.head, err = f.peek(0, int(min(to.Offset, endBytes))); err != nil {
		return false, err
	}
	from := max(min(to.Offset, endBytes), to.Offset-endBytes)
	if e.tail, err = f.peek(from, int(to.Offset-from)); err != nil || e.sum() != to.Sum {
		return false, err
	}
	f.at = to
	f.fingerprint = e
	return true, nil
}

// read returns the next lines, or nil. It leaves a half-written last line for a later
// call, unless the caller says that the file is finished.
func (f *file) read(finished bool) (lines [][]byte, err error) {
	if f.info, err = f.handle.Stat(); err != nil {
		return nil, err
	}
	limit := chunkBytes
	text, err := f.peek(f.at.Offset, limit)
	for err == nil && len(text) == limit && limit < maxLineBytes && bytes.IndexByte(text, '\n') < 0 {
		limit *= 2
		text, err = f.peek(f.at.Offset, limit)
	}
	if err != nil {
		return nil, err
	}
	// Check that what was read earlier is still there. The size would not show a file
	// that was truncated and has grown again, and checking first would leave a race.
	if f.decompressed == nil {
		if intact, err := f.seek(f.at); err != nil {
			return nil, err
		} else if !intact {
			return nil, errTruncated
		}
	}
	f.drained = len(text) < limit
	f.at.Modified = f.info.ModTime().UnixNano()
	whole := bytes.LastIndexByte(text, '\n') + 1
	if whole == 0 && (finished || !f.drained || isWholeObject(text)) {
		whole = len(text)
	}
	for line := range bytes.Lines(text[:whole]) {
		lines = append(lines, trim(line))
	}
	f.at.Offset += int64(whole)
	f.at.Lines += bytes.Count(text[:whole], []byte("\n"))
	f.fingerprint.add(text[:whole])
	f.at.Sum = f.fingerprint.sum()
	return lines, nil
}

// isWholeObject tells a last line that lacks only its line end from a half-written one.
func isWholeObject(line []byte) bool {
	return bytes.HasSuffix(bytes.TrimSpace(line), []byte("}")) && json.Valid(trim(line))
}

// trim drops a line's end, a byte order mark, and the hole that a writer leaves
// when it carries on at its old offset in a truncated file.
func trim(line []byte) []byte {
	return bytes.TrimRight(bytes.TrimPrefix(bytes.TrimLeft(line, "\x00"), []byte("\ufeff")), "\r\n")
}
