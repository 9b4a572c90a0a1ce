// Package xlsx gives one sheet of a workbook as CSV, with a row for each row of the sheet.
// All the rules for tables, such as those that find a header, then apply to it as they are.
//
// Text is read without its furigana.
//
// Excelize reads the cells, with their shared strings and rich text, and the styles. Its stream
// of rows tells neither a cell's type nor which cells are merged, and takes damaged XML for the
// end of the sheet. So a survey goes through the sheet first, and holds it to the limits too.
package xlsx

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// surveyShare is about how much of a read's time the survey takes.
const surveyShare = 0.4

// Sheet is the text of a sheet.
type Sheet struct {
	// SkipMargin leaves out the empty columns in front of the first that has a value.
	// It may be set before the first Read.
	SkipMargin bool

	survey   *survey
	file     *excelize.File
	rows     *excelize.Rows
	progress func(done float64)
	// removeFolder deletes the temporary files.
	removeFolder func()

	// row is the number of the last row in text.
	row  int
	text bytes.Buffer
	// formats has that of each column's cell in the current row, and merged what covers it.
	formats []*format
	merged  []mergedValue
}

// mergedValue is the value of a merged cell, which each of its rows gets.
type mergedValue struct {
	text    string
	lastRow int
}

// Open reads the sheet of a name or, for "", the only visible one that has data.
// It tells progress what share of the work is done. The data must last until Close.
func Open(ctx context.Context, data []byte, name string, progress func(done float64)) (*Sheet, error) {
	b, err := openWorkbook(ctx, data)
	if err != nil {
		return nil, err
	}
	chosen, err := b.choose(ctx, name)
	if err != nil {
		return nil, err
	}
	folder, remove := scratch.Dir()
	s := &Sheet{progress: progress, removeFolder: remove}
	if err := s.open(ctx, b, chosen, folder); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sheet) open(ctx context.Context, b *book, chosen *sheet, folder string) error {
	path := filepath.Join(folder, "sheet.xlsx")
	file, err := os.Create(path)
	if err != nil {
		return fmt.Errorf("creating a temporary file: %w", err)
	}
	defer file.Close()
	if err := b.extract(file, chosen); err != nil {
		return fmt.Errorf("writing a temporary file: %w", err)
	}
	// Excelize keeps larger parts on disk. The shared strings must stay in memory, because
	// where the disk fails it gives a string's number in place of its text.
	inMemory := max(maxSmallPartBytes, size(b.strings))
	s.file, err = excelize.OpenFile(path, excelize.Options{RawCellValue: true, TmpDir: folder, UnzipXMLSizeLimit: inMemory})
	if err != nil {
		return damaged(err)
	}
	s.survey = &survey{book: b, styles: formatsOfStyles(s.file), progress: func(done float64) { s.progress(surveyShare * done) }}
	if err := s.survey.run(ctx, chosen); err != nil {
		return err
	}
	s.formats = make([]*format, s.survey.width)
	s.merged = make([]mergedValue, s.survey.width)
	if s.rows, err = s.file.Rows(extractedSheet); err != nil {
		return damaged(err)
	}
	return nil
}

// Close deletes the temporary files.
func (s *Sheet) Close() {
	if s.rows != nil {
		_ = s.rows.Close()
	}
	if s.file != nil {
		_ = s.file.Close()
	}
	s.removeFolder()
}

func (s *Sheet) Read(p []byte) (int, error) {
	for s.text.Len() < len(p) && s.row < s.survey.lastRow {
		if err := s.writeRow(); err != nil {
			return 0, err
		}
	}
	s.progress(surveyShare + (1-surveyShare)*float64(s.row+1)/float64(s.survey.lastRow+1))
	return s.text.Read(p)
}

// writeRow adds the next row to s.text. An empty row is an empty line.
func (s *Sheet) writeRow() error {
	s.row++
	if !s.rows.Next() {
		return damaged(io.ErrUnexpectedEOF)
	}
	cells, err := s.rows.Columns()
	if err != nil {
		return damaged(err)
	}
	cells = cells[:min(len(cells), len(s.formats))]
	s.spell(cells)
	if hasValue(cells) {
		if err := s.writeCells(cells); err != nil {
			return err
		}
	}
	return s.text.WriteByte('\n')
}

// spell turns the stored values of the current row into cells of CSV, and notes those that are merged.
func (s *Sheet) spell(cells []string) {
	v := s.survey
	for ; len(v.changes) > 0 && v.changes[0].row <= s.row; v.changes = v.changes[1:] {
		s.formats[v.changes[0].column] = v.changes[0].format
	}
	for i, stored := range cells {
		switch f := s.formats[i]; {
		case f == uncalculated:
			cells[i] = rowfmt.Uncalculated
			s.formats[i] = nil
		case f == nil || stored == "":
			cells[i] = rowfmt.SheetText(stored)
		default:
			cells[i] = f.spell(stored, v)
		}
	}
	for ; len(v.merges) > 0 && v.merges[0].firstRow <= s.row; v.merges = v.merges[1:] {
		if m := v.merges[0]; m.column < len(cells) {
			s.merged[m.column] = mergedValue{cells[m.column], m.lastRow}
		}
	}
}

// writeCells writes a cell for each column of the sheet, as a spreadsheet's own CSV has.
func (s *Sheet) writeCells(cells []string) error {
	start := s.text.Len()
	first := 0
	if s.SkipMargin {
		first = s.survey.margin
	}
	for i := first; i < s.survey.width; i++ {
		if i > first {
			s.text.WriteByte(',')
		}
		if merged := s.merged[i]; s.row <= merged.lastRow {
			s.text.WriteString(merged.text)
		} else if i < len(cells) {
			s.text.WriteString(cells[i])
		}
		if s.text.Len()-start > schema.MaxRowBytes {
			return longRow(s.row)
		}
	}
	return nil
}

func hasValue(cells []string) bool {
	for _, cell := range cells {
		if strings.Trim(cell, rowfmt.Space) != "" {
			return true
		}
	}
	return false
}
