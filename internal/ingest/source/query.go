package source

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/internal/ingest/database"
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
