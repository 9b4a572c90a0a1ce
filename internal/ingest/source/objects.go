package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// objectSource has rows that are JSON objects, with dates as RFC 3339 text and
// numbers with their exact digits.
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

// EachObject calls use with each row of the locations as a JSON object on one line, which
// lasts until use returns, and with the row's layout, which may be nil. It needs no schema.
func (o Options) EachObject(ctx context.Context, locations []string, use func(object []byte, layout *rowfmt.Layout) error) error {
	var object []byte
	encode := func(r *rowfmt.Row) (fault *rowfmt.Error) {
		if o.Origin != nil {
			noteRow(o.Origin, r)
		}
		object, fault = r.AppendJSON(object[:0])
		return fault
	}
	return o.eachInput(ctx, locations, func(in *input) error {
		if table, ok := in.rows.(*rowfmt.Table); ok {
			if err := o.readHeader(table, nil); err != nil {
				return err
			}
			for i, column := range table.Columns() {
				if column != "" && slices.Contains(table.Columns()[:i], column) {
					return fmt.Errorf("%s: the header has two columns called %s", in.Name, rowfmt.Quote(column))
				}
			}
		}
		return o.eachRow(ctx, in, encode, func(r *rowfmt.Row) error { return use(object, r.Layout) })
	})
}
