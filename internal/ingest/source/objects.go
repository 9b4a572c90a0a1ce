package source

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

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
