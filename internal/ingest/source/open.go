package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tsute-search/tsute/internal/ingest/files"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/internal/ingest/xlsx"
)

// input is one file, or the result of a database's query.
type input struct {
	files.File
	// database is the URL of a database, whose File has only a Name and a Size.
	database string

	// The fields below are set while the input is read.
	rows rowfmt.Reader
	// decoded is set if the text goes through Options.Encoding.
	decoded bool
	// mayBeEmpty is set by a header or a file of rejects. Either shows that an input
	// without rows was meant so, and is not what a failed dump left behind.
	mayBeEmpty bool
}

// eachInput opens each input of the locations in turn, and passes it to read.
func (o Options) eachInput(ctx context.Context, locations []string, read func(*input) error) error {
	if o.Snapshot == nil {
		o.Snapshot = new(Snapshot)
		defer o.Snapshot.Close()
	}
	inputs, err := o.Snapshot.inputs(ctx, o.Kind, locations)
	if err == nil && o.Only != nil {
		inputs, err = o.Only.selectFrom(inputs)
	}
	if err != nil {
		return err
	}
	for _, in := range inputs {
		open := o.readFile
		if in.database != "" {
			open = o.readQuery
		}
		switch err := open(ctx, &in, read); {
		case err == nil:
		case ctx.Err() != nil:
			return ctx.Err()
		case !errors.Is(err, rowfmt.ErrNoRows):
			return err
		case o.Kind == Blocks && in.database == "" && in.Origin == nil && !in.mayBeEmpty:
			return fmt.Errorf("%s is empty; to lift every block, give a file with only the header from,to", in.Name)
		default:
			o.notice("%s has no rows", in.Name)
		}
	}
	return nil
}

// readFile opens a file, sets in.rows to the reader of its format, and calls read.
func (o *Options) readFile(ctx context.Context, in *input, read func(*input) error) error {
	decoder, err := files.NewDecoder(o.Encoding)
	if err != nil {
		return err
	}
	file, err := in.Open(ctx)
	if err != nil {
		return err
	}
	defer file.Close()
	// Closing is what interrupts a read from a pipe that has gone quiet.
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()

	counted := &progressReader{Reader: file, report: o.progress}
	raw := bufio.NewReaderSize(counted, files.BufferBytes)
	content, release, err := files.Decompress(in.Name, raw)
	if err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	defer release()

	switch head, err := files.Peek(content, xlsx.MagicBytes); {
	case err != nil:
		return fmt.Errorf("%s: %w", in.Name, err)
	case xlsx.Recognises(head):
		return o.readWorkbook(ctx, in, content, counted, read)
	case in.Sheet != "":
		return fmt.Errorf("%s: the file is not a workbook, so it has no sheets", in.Name)
	}

	seekable, canSeek := file.(io.ReaderAt)
	switch parquet, err := isParquet(in.Name, content); {
	case err != nil:
		return fmt.Errorf("%s: %w", in.Name, err)
	case parquet && canSeek && content == raw && in.Size != files.UnknownSize:
		return o.readParquet(in, seekable, in.Size, in.Size-counted.count, read)
	case parquet:
		return o.readParquetStream(in, content, read)
	}

	// Exports and rejects are in UTF-8 whatever the user's own files are in.
	isUTF8 := func(firstLine []byte) bool { return in.Origin != nil || rowfmt.IsRejected(firstLine) }
	var text io.Reader
	if text, in.decoded, err = files.Decode(content, decoder, isUTF8); err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	if in.rows, err = rowfmt.NewReader(in.Name, files.FormatExtension(in.Name), text, o.notice); err != nil {
		return err
	}
	if corrected, ok := in.rows.(*rowfmt.Corrected); ok {
		return o.readCorrected(in, corrected, read)
	}
	if origin := in.Origin; origin != nil && (origin.CommaLikely || origin.Workbook || origin.Padded != nil) {
		in.rows = &restored{rows: in.rows, layout: rowfmt.Layout{CommaLikely: origin.CommaLikely, Workbook: origin.Workbook}, padded: origin.Padded}
	}
	return read(in)
}

// readHeader finds the names of the columns of a table, among which should be those wanted.
func (o *Options) readHeader(table *rowfmt.Table, wanted []string) error {
	if len(o.Columns) > 0 && o.Kind == Documents {
		return table.UseColumns(o.Columns)
	}
	return table.ReadHeader(wanted)
}

type progressReader struct {
	io.Reader
	report func(int64)
	count  int64
}

func (r *progressReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count += int64(n)
	r.report(int64(n))
	return n, err
}
