package source

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/files"
	"github.com/tsute-search/tsute/internal/ingest/parquetrows"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// objectSource is a Parquet file or the result of a query. Its rows are JSON objects, with
// dates as RFC 3339 text and numbers with their exact digits.
type objectSource interface {
	// Next returns a row that lasts until the next call. It returns io.EOF only
	// after a complete read.
	Next() ([]byte, error)
}

// objectRows is the reader of any objectSource. A row's line is its number.
type objectRows struct {
	name   string
	rows   objectSource
	count  int
	parser rowfmt.JSONParser
	// progress is told of each row, and of the end.
	progress func(object []byte)
}

func (o *objectRows) Read(r *rowfmt.Row) error {
	object, err := o.rows.Next()
	o.progress(object)
	switch {
	case err == io.EOF: //nolint:errorlint // a wrapped EOF is a connection or a file cut short
		return io.EOF
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%s: cut short after %s: %s", o.name, english.Plural(o.count, "row", ""), err.Error())
	case err != nil:
		return fmt.Errorf("%s: %w", o.name, err)
	}
	o.count++
	o.parser.Parse(r, o.count, object)
	return nil
}

// readQuery sets in.rows to those of the query in o.Database, and calls read.
func (o *Options) readQuery(ctx context.Context, in *input, read func(*input) error) error {
	session, err := o.Snapshot.Session(ctx, in.database, o.Database)
	if err != nil {
		return err
	}
	if o.Kind == Blocks {
		if err := session.CheckUnfiltered(ctx, o.Database.Query); err != nil {
			return fmt.Errorf("%w; blocks could be missed, so give the user BYPASSRLS", err)
		}
	}
	rows, err := session.Rows(ctx, o.Database.Query, database.Range{})
	if err != nil {
		return err
	}
	defer rows.Close()
	in.rows = &objectRows{name: in.Name, rows: rows, progress: func(object []byte) { o.progress(int64(len(object))) }}
	return read(in)
}

// parquetMagic includes the byte with which a page or the footer begins, since
// PAR1 alone could be the name of a column.
const parquetMagic = "PAR1\x15"

func isParquet(name string, content *bufio.Reader) (bool, error) {
	head, err := files.Peek(content, len(parquetMagic))
	return string(head) == parquetMagic || files.FormatExtension(name) == ".parquet", err
}

// readParquet sets in.rows and calls read. Parquet is not read from start to end, so the
// bytes not yet reported as progress are reported in step with the rows.
func (o *Options) readParquet(in *input, file io.ReaderAt, size, unreported int64, read func(*input) error) error {
	rows, err := parquetrows.Open(file, size)
	if err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	defer rows.Close()
	report := o.progressInStep(unreported)
	in.rows = &objectRows{name: in.Name, rows: rows, progress: func([]byte) { report(rows.Done()) }}
	return read(in)
}

// readParquetStream goes through a temporary file, as Parquet is read from its end.
func (o *Options) readParquetStream(in *input, stream io.Reader, read func(*input) error) error {
	file, err := scratch.New()
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, stream); err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	data, err := file.Map()
	if err != nil {
		return err
	}
	return o.readParquet(in, bytes.NewReader(data), int64(len(data)), 0, read)
}
