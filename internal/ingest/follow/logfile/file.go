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
	"github.com/tsute-search/tsute/internal/ingest/source"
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
	// inflated is the text of a compressed file, from inflatedAt on.
	inflated   *bufio.Reader
	inflatedAt int64
	release    func()

	offset   int64
	lines    int
	edges    edges
	modified int64
	// drained is set if the last read reached the end of the file.
	drained bool
	// ahead is the size of the files that come after this one.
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

func (m member) open() (*file, error) {
	handle, err := openRotatable(m.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errUnsettled
	} else if err != nil {
		return nil, err
	}
	f := &file{path: m.path, handle: handle, release: func() {}}
	if err := f.start(m); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *file) start(listed member) (err error) {
	if f.info, err = f.handle.Stat(); err != nil {
		return err
	} else if !os.SameFile(f.info, listed.FileInfo) {
		return errUnsettled
	}
	raw := bufio.NewReader(f.handle)
	text, release, err := source.Decompress(f.path, raw)
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	if f.release = release; text != raw {
		f.inflated = bufio.NewReaderSize(text, chunkBytes)
	}
	if start, _ := text.Peek(2); string(start) == "\xff\xfe" || string(start) == "\xfe\xff" {
		return changelog.Fatal(fmt.Errorf("%s is UTF-16, and a log must be UTF-8; tsute apply reads either", f.path))
	}
	return nil
}

func (f *file) close() {
	f.release()
	_ = f.handle.Close() // it was only read
}

func (f *file) indexIn(files []member) int {
	return slices.IndexFunc(files, func(m member) bool { return os.SameFile(m.FileInfo, f.info) })
}

func (f *file) mark() mark {
	return mark{Offset: f.offset, Lines: f.lines, Sum: f.edges.sum(), Modified: f.modified}
}

func (f *file) unread() int64 {
	if f.inflated != nil {
		return 0
	}
	return max(0, f.info.Size()-f.offset)
}

// peek returns up to n bytes of text. In a compressed file it cannot go back.
func (f *file) peek(at int64, n int) (text []byte, err error) {
	if f.inflated == nil {
		text = make([]byte, min(int64(n), max(0, f.info.Size()-at)))
		n, err = f.handle.ReadAt(text, at)
		text = text[:n]
	} else {
		var skipped int
		skipped, err = f.inflated.Discard(int(at - f.inflatedAt))
		if f.inflatedAt += int64(skipped); err == nil {
			f.inflated = bufio.NewReaderSize(f.inflated, n) // the same reader, if it is large enough
			text, err = f.inflated.Peek(n)
			text = bytes.Clone(text)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return text, nil
}

// seek moves to a mark, if this file has what leads up to it.
func (f *file) seek(to mark) (found bool, err error) {
	var e edges
	if e.head, err = f.peek(0, int(min(to.Offset, edgeBytes))); err != nil {
		return false, err
	}
	from := max(min(to.Offset, edgeBytes), to.Offset-edgeBytes)
	if e.tail, err = f.peek(from, int(to.Offset-from)); err != nil || e.sum() != to.Sum {
		return false, err
	}
	f.offset, f.lines, f.edges, f.modified = to.Offset, to.Lines, e, to.Modified
	return true, nil
}

// read returns the next lines, or nil. It waits for the rest of a half-written
// one, unless the file is finished.
func (f *file) read(finished bool) (lines [][]byte, err error) {
	if f.info, err = f.handle.Stat(); err != nil {
		return nil, err
	}
	limit := chunkBytes
	text, err := f.peek(f.offset, limit)
	for err == nil && len(text) == limit && limit < maxLineBytes && bytes.IndexByte(text, '\n') < 0 {
		limit *= 2
		text, err = f.peek(f.offset, limit)
	}
	if err != nil {
		return nil, err
	}
	// Looking back after reading also catches a file that has grown again since.
	if f.inflated == nil {
		if intact, err := f.seek(f.mark()); err != nil {
			return nil, err
		} else if !intact {
			return nil, errTruncated
		}
	}
	f.drained = len(text) < limit
	f.modified = f.info.ModTime().UnixNano()
	whole := bytes.LastIndexByte(text, '\n') + 1
	if whole == 0 && (finished || !f.drained || isWholeObject(text)) {
		whole = len(text)
	}
	for line := range bytes.Lines(text[:whole]) {
		lines = append(lines, trim(line))
	}
	f.offset += int64(whole)
	f.lines += bytes.Count(text[:whole], []byte("\n"))
	f.edges.add(text[:whole])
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
