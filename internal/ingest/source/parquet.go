package source

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/ingest/files"
	"github.com/tsute-search/tsute/internal/ingest/parquetrows"
)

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
	var reported int64
	in.rows = &objectRows{name: in.Name, rows: rows, progress: func([]byte) {
		due := int64(rows.Done() * float64(unreported))
		o.progress(due - reported)
		reported = due
	}}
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
