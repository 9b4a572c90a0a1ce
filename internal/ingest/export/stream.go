package export

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/convert"
	"github.com/tsute-search/tsute/internal/ingest/database"
)

// stream is a table whose rows come in the same order each time. It is one part,
// recorded after every chunk. A resumed copy reads past the rows that are stored,
// and checks that they are still the same.
type stream struct {
	// rows is how many there are, or 0 if only reading can tell.
	rows int64
	each func(ctx context.Context, use func(object []byte) error) error
}

// read is each, with a check of the number of rows.
func (s stream) read(ctx context.Context, use func([]byte) error) error {
	var rows int64
	err := s.each(ctx, func(object []byte) error {
		rows++
		return use(object)
	})
	if err == nil && s.rows > 0 && rows != s.rows {
		return fmt.Errorf("read %s, but the source counts %s", english.Plural(int(rows), "row", ""), humanize.Comma(s.rows))
	}
	return err
}

func (s stream) copy(ctx context.Context, x *exporter, kind string) error {
	if x.ledger.Tables[kind] == nil {
		if err := x.ledger.record(ctx, func() { x.ledger.Tables[kind] = []*part{{}} }); err != nil {
			return err
		}
	}
	p := x.ledger.Tables[kind][0]
	c := x.newChunker(kind, 0, p)
	x.meter.start(kind, 0, s.rows)

	changed := fmt.Errorf("the source has changed since the export in %s was begun; %s", x.ledger.store, startAfresh)
	limiter := database.NewLimiter(x.RowsPerSecond)
	stored := p.rows()
	sum := xxh3.New()
	var read int64
	save := func() error {
		if err := c.flush(ctx); err != nil {
			return err
		}
		return x.ledger.record(ctx, func() { p.Chunks, p.Sum = c.chunks, sum.Sum64() })
	}
	err := s.read(ctx, func(object []byte) error {
		_, _ = sum.Write(object) // never fails
		read++
		x.meter.add()
		if read == stored && sum.Sum64() != p.Sum {
			return changed
		}
		if read <= stored {
			return ctx.Err()
		}
		if limiter != nil {
			if err := limiter.Wait(ctx); err != nil {
				return err
			}
		}
		if !c.add(object) {
			return nil
		}
		return save()
	})
	switch {
	case err != nil:
		return err
	case read < stored:
		return changed
	}
	return save()
}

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
