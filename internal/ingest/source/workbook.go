package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/ingest/files"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/internal/ingest/xlsx"
)

// readWorkbook sets in.rows to a table of one sheet, and calls read. A workbook is read from
// its end, so it goes through a temporary file. Copying that is the least of the work, so
// the bytes that counted has yet to report are reported in step with the sheet.
func (o *Options) readWorkbook(ctx context.Context, in *input, content io.Reader, counted *progressReader, read func(*input) error) error {
	if o.ofChanges {
		return fmt.Errorf("%s: changes are JSON Lines, and this is a workbook or an archive", in.Name)
	}
	if in.Size > xlsx.MaxFileBytes {
		return fmt.Errorf("%s: %w", in.Name, xlsx.ErrLargeFile)
	}
	file, err := scratch.New()
	if err != nil {
		return err
	}
	defer file.Close()
	var unreported int64
	counted.report = func(bytes int64) { unreported += bytes }
	size, err := io.Copy(file, io.LimitReader(content, xlsx.MaxFileBytes+1))
	if size > xlsx.MaxFileBytes {
		err = xlsx.ErrLargeFile
	}
	if err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	data, err := file.Map()
	if err != nil {
		return err
	}
	sheet, err := xlsx.Open(ctx, data, in.Sheet, o.progressInStep(unreported))
	if choice, ok := errors.AsType[*xlsx.ChoiceError](err); ok {
		return fmt.Errorf("%s: %w; %s", in.Name, err, files.SheetAdvice(&in.File, choice.Sheets[0]))
	} else if err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	defer sheet.Close()
	sheet.SkipMargin = !o.countsColumns()
	if in.rows, err = rowfmt.NewSheet(in.Name, sheet, o.notice); err != nil {
		return err
	}
	return read(in)
}

// countsColumns reports whether the options give any column by its position.
func (o *Options) countsColumns() bool {
	if o.Kind == Documents {
		return len(o.Columns) > 0
	}
	return isPosition(o.EdgeWeight) || slices.ContainsFunc(o.EdgeColumns, isPosition)
}
