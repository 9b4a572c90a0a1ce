package export

import (
	"context"
	"fmt"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/convert"
)

// recent returns the rows of s that SinceField selects. As in SQL, a row without
// a value is left out.
func (o *Options) recent(s stream) stream {
	field := o.SinceField
	if field == "" {
		return s
	}
	return stream{each: func(ctx context.Context, use func([]byte) error) error {
		rows, timed := 0, 0
		parse := convert.FieldParser(schema.Field{Name: field, Type: schema.Time}, nil)
		err := s.read(ctx, func(object []byte) error {
			rows++
			times, fault := parse(object)
			if fault != nil {
				return fmt.Errorf("row %d: field %q: %.80q is %w; the option Since reads the times that need no format in a schema", rows, field, fault.Value, fault.Cause)
			}
			if len(times) == 0 {
				return nil
			}
			timed++
			if times[0].Time().Before(o.Since) {
				return nil
			}
			return use(object)
		})
		if err == nil && rows > 0 && timed == 0 {
			return fmt.Errorf("no row has a time in %q, which the option SinceField names", field)
		}
		return err
	}}
}
