package xlsx

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// The sizes of parts are those that the archive declares, to which archive/zip holds them.
const (
	// MaxFileBytes is the limit of a workbook as it is saved.
	MaxFileBytes = 256 << 20
	// maxSheetBytes is for all the sheets together.
	maxSheetBytes = 1 << 30
	// The shared strings are held in memory, where each takes about 200 bytes beside its text.
	// So does each piece of one that has a style or a reading of its own.
	maxStringBytes  = 128 << 20
	maxStringPieces = 4_000_000
	// maxSmallPartBytes is for each other part that is read, such as the styles.
	maxSmallPartBytes = 16 << 20
)

// ErrLargeFile refuses a workbook of more than MaxFileBytes.
var ErrLargeFile = overLimit("the workbook is", MaxFileBytes)

const saveAsCSV = "save the sheet as CSV, which has no such limit"

func overLimit(subject string, limit int64) error {
	return fmt.Errorf("%s over the limit of %d MiB; %s", subject, limit>>20, saveAsCSV)
}

func longRow(row int) error { return fmt.Errorf("row %d: %w", row, rowfmt.ErrLongRow) }

func damaged(cause error) error {
	return fmt.Errorf("the workbook is damaged or cut short (%.200s); open it in a spreadsheet and save it again", cause.Error())
}

// size returns the unpacked size of a part, which may be nil.
func size(part *zip.File) int64 {
	if part == nil {
		return 0
	}
	return int64(min(part.UncompressedSize64, math.MaxInt32))
}

var errLongElement = fmt.Errorf("a row or a text is longer than the document limit of %d bytes", schema.MaxDocumentBytes)

// walk gives visit each token of a part, and checks the part's XML and its checksum. It
// refuses an element at recordDepth, such as a row, that is too long to be held in memory.
func walk(ctx context.Context, part *zip.File, recordDepth int, progress func(done float64), visit func(xml.Token) error) error {
	file, err := part.Open()
	if err != nil {
		return damaged(err)
	}
	defer file.Close()
	r := &partReader{ctx: ctx, file: file, size: size(part), progress: progress}
	d := xml.NewDecoder(r)
	for depth := 0; ; {
		if depth < recordDepth {
			r.sinceRecord = 0
		}
		token, err := d.Token()
		switch {
		case err == nil:
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errLongElement), ctx.Err() != nil:
			return err
		default:
			return damaged(err)
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
		if err := visit(token); err != nil {
			return err
		}
	}
}

// partReader reads a part for walk.
type partReader struct {
	ctx  context.Context
	file io.Reader
	// progress may be nil.
	progress                func(done float64)
	size, read, sinceRecord int64
}

func (r *partReader) Read(p []byte) (int, error) {
	if r.sinceRecord > schema.MaxRowBytes {
		return 0, errLongElement
	}
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.file.Read(p)
	r.read += int64(n)
	r.sinceRecord += int64(n)
	if r.progress != nil && n > 0 {
		r.progress(float64(r.read) / float64(r.size))
	}
	return n, err
}

// measureStrings sets b.stringBytes, and holds the shared strings to their limits.
func (b *book) measureStrings(ctx context.Context) error {
	if b.strings == nil {
		return nil
	}
	if size(b.strings) > maxStringBytes {
		return overLimit("unpacked, the workbook's shared strings are", maxStringBytes)
	}
	const stringDepth = 2
	pieces := 0
	return walk(ctx, b.strings, stringDepth, nil, func(token xml.Token) error {
		switch t := token.(type) {
		case xml.StartElement:
			if t.Name.Local == "si" {
				b.stringBytes = append(b.stringBytes, 0)
			}
			if t.Name.Local == "si" || t.Name.Local == "r" || t.Name.Local == "rPh" {
				pieces++
			}
		case xml.CharData:
			if n := len(b.stringBytes); n > 0 && !rowfmt.IsBlank(t) {
				b.stringBytes[n-1] += int32(len(t))
			}
		}
		if pieces > maxStringPieces {
			return fmt.Errorf("the workbook has more than the limit of %d shared strings; %s", maxStringPieces, saveAsCSV)
		}
		return nil
	})
}
