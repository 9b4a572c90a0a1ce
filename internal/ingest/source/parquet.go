package source

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/ingest/parquetrows"
)

// parquetMagic includes the byte with which a page or the footer begins, since
// PAR1 alone could be the name of a column.
const parquetMagic = "PAR1\x15"

func isParquet(name string, content *bufio.Reader) (bool, error) {
	head, err := peek(content, len(parquetMagic))
	return string(head) == parquetMagic || formatExtension(name) == ".parquet", err
}

// readParquet reports that many bytes as progress, in step with the rows.
func (o *Options) readParquet(name string, file io.ReaderAt, size, unreported int64, read func(reader) error) error {
	rows, err := parquetrows.Open(file, size)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer rows.Close()
	var reported int64
	return read(&objectRows{name: name, rows: rows, progress: func([]byte) {
		due := int64(rows.Done() * float64(unreported))
		o.progress(due - reported)
		reported = due
	}})
}

// readParquetStream goes through a temporary file, as Parquet is read from its end.
func (o *Options) readParquetStream(name string, stream io.Reader, read func(reader) error) error {
	file, err := scratch.New()
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, stream); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	data, err := file.Map()
	if err != nil {
		return err
	}
	return o.readParquet(name, bytes.NewReader(data), int64(len(data)), 0, read)
}
