package parquetrows

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

const (
	// maxPageBytes is there because a page is decoded whole, however small it was stored.
	maxPageBytes = 256 << 20
	// bytesPerValue is about the least that a value takes once it is decoded.
	bytesPerValue = 8
)

// limitError refuses a file for its size, and so must not be reported as damage.
type limitError struct{ error }

// checkPages reads the headers of the pages of any column that is large enough
// to have one over the limit.
func checkPages(file io.ReaderAt, column *format.ColumnMetaData) error {
	if max(column.TotalUncompressedSize, bytesPerValue*column.NumValues) <= maxPageBytes {
		return nil
	}
	at := column.DataPageOffset
	if column.DictionaryPageOffset != 0 {
		at = column.DictionaryPageOffset
	}
	for end := at + column.TotalCompressedSize; at < end; {
		var header format.PageHeader
		rest := io.NewSectionReader(file, at, end-at)
		r := bufio.NewReader(rest)
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(r)).Decode(&header); err != nil {
			return err
		}
		values := max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues)
		if max(int64(header.UncompressedPageSize), bytesPerValue*int64(values)) > maxPageBytes {
			return limitError{fmt.Errorf("a page of the column %.80q expands past the limit of %d MiB; leave out the huge value, or write smaller pages",
				strings.Join(column.PathInSchema, "."), maxPageBytes>>20)}
		}
		read, _ := rest.Seek(0, io.SeekCurrent) // which cannot fail
		at += read - int64(r.Buffered()) + max(0, int64(header.CompressedPageSize))
	}
	return nil
}

// checkRow refuses a row whose JSON could only be longer than any that is read.
func checkRow(row parquet.Row, number int64) error {
	size := 0
	for _, v := range row {
		size++
		if v.Kind() == parquet.ByteArray {
			size += len(v.ByteArray())
		}
	}
	if size > schema.MaxRowBytes {
		return limitError{fmt.Errorf("row %d is longer than the document limit of %d bytes", number, schema.MaxDocumentBytes)}
	}
	return nil
}
