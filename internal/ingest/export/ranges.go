package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

// maxParts keeps the plan, which is saved after each part, small.
const maxParts = 1000

// splitter is a source that can be read by ranges of a key. It limits its own rate.
type splitter interface {
	// split returns up to n ranges that hold every row once, now and later.
	split(ctx context.Context, n int) ([]database.Range, error)
	// count takes the zero Range for everything.
	count(ctx context.Context, r database.Range) (int64, error)
	each(ctx context.Context, r database.Range, use func(object []byte) error) error
}

// ranges is a table with a part per range of a key. The rows of a range come in
// any order, so it is recorded whole or else copied again.
//
// Ranges cost a server more than a dump does: a count, a pass over the key's index, and a
// look-up for each row. On MongoDB, a pipeline runs again for each range.
type ranges struct{ splitter }

func (t ranges) copy(ctx context.Context, x *exporter, kind string) error {
	x.meter.start(kind, 0, 0)
	total, err := t.count(ctx, database.Range{})
	if err != nil {
		return err
	}
	if x.ledger.Tables[kind] == nil {
		if err := t.divide(ctx, x, kind, total); err != nil {
			return err
		}
	}
	parts := x.ledger.Tables[kind]
	var earlier, fresh []*part
	for _, p := range parts {
		if p.Done {
			earlier = append(earlier, p)
		} else {
			fresh = append(fresh, p)
		}
	}
	covered, changed, err := t.recount(ctx, earlier)
	if err != nil {
		return err
	}
	if len(changed) > 0 {
		x.notice("warning: %d of the %d ranges of %s that were copied before have since gained or lost rows; they stay as they were read", len(changed), len(earlier), kind)
	}
	x.meter.start(kind, covered, total)
	if err := t.copyParts(ctx, x, kind, parts); err != nil {
		return err
	}
	for _, p := range fresh {
		covered += p.rows()
	}
	if covered != total {
		return t.forgetWrong(ctx, x, fresh, fmt.Errorf("the ranges of %s came to %s, but the source counts %s", kind, english.Plural(int(covered), "row", ""), humanize.Comma(total)))
	}
	return nil
}

// divide records a part for each range in the plan.
func (t ranges) divide(ctx context.Context, x *exporter, kind string, rows int64) error {
	// Ranges come out uneven, so they aim an eighth below the size of a chunk. Otherwise
	// many would spill a few rows into a second one.
	keys, err := t.split(ctx, int(min(maxParts, 1+(rows+rows/8)/x.ChunkRows)))
	if err != nil {
		return err
	}
	return x.ledger.record(ctx, func() {
		for _, r := range keys {
			x.ledger.Tables[kind] = append(x.ledger.Tables[kind], &part{Range: &r})
		}
	})
}

// recount counts the rows that the source now has in the ranges of some stored parts. It
// also returns the parts that stored a different number.
func (t ranges) recount(ctx context.Context, parts []*part) (rows int64, changed []*part, err error) {
	for _, p := range parts {
		n, err := t.count(ctx, *p.Range)
		if err != nil {
			return 0, nil, err
		}
		rows += n
		if n != p.rows() {
			changed = append(changed, p)
		}
	}
	return rows, changed, nil
}

// forgetWrong clears the parts whose number of rows differs from the source's, so that the
// next run copies them again. It returns mismatch, with advice.
func (t ranges) forgetWrong(ctx context.Context, x *exporter, parts []*part, mismatch error) error {
	_, wrong, err := t.recount(ctx, parts)
	if err == nil {
		err = x.ledger.record(ctx, func() {
			for _, p := range wrong {
				*p = part{Range: p.Range}
			}
		})
	}
	if err != nil {
		return fmt.Errorf("%w; %w", mismatch, err)
	}
	return fmt.Errorf("%w; if it changed while it was read, run the export again to redo the ranges that differ", mismatch)
}

// copyParts copies the parts that are not done, up to x.Workers at a time.
func (t ranges) copyParts(ctx context.Context, x *exporter, kind string, parts []*part) error {
	g, running := errgroup.WithContext(ctx)
	g.SetLimit(x.Workers)
	for i, p := range parts {
		if !p.Done && running.Err() == nil {
			g.Go(func() error { return t.copyPart(running, x, x.newChunker(kind, i, p), p) })
		}
	}
	if err := g.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func (t ranges) copyPart(ctx context.Context, x *exporter, c *chunker, p *part) error {
	err := t.each(ctx, *p.Range, func(object []byte) error {
		x.meter.add()
		if !c.add(object) {
			return nil
		}
		return c.flush(ctx)
	})
	if err != nil {
		return err
	}
	if err := c.flush(ctx); err != nil {
		return err
	}
	return x.ledger.record(ctx, func() { p.Chunks, p.Done = c.chunks, true })
}

// query is the splitter of a database. It narrows every range to the rows that since selects.
type query struct {
	session         *database.Session
	name, text, key string
	since           database.Since
	// unkeyed is called if the rows would have been divided, given a key.
	unkeyed func()
}

func (x *exporter) databaseTable(ctx context.Context, snapshot *source.Snapshot, kind string, in Input) (table, error) {
	switch {
	case len(in.Locations) > 1:
		return nil, fmt.Errorf("a database must be the only location in the option %s of an export", optionName(kind))
	case in.Query == "":
		return nil, fmt.Errorf("a database needs the option %s.Query: SQL, or a MongoDB collection", optionName(kind))
	case kind == edges && len(x.Files.EdgeColumns) > 0:
		return nil, errors.New("a database's columns are all copied, so give the option EdgeColumns to the build instead")
	case kind == edges && x.Files.EdgeWeight != "":
		return nil, errors.New("a database's columns are all copied, so give the option EdgeWeight to the build instead")
	}
	session, err := snapshot.Session(ctx, in.Locations[0], database.Options{RowsPerSecond: x.RowsPerSecond, Notice: x.Notice})
	if err != nil {
		return nil, err
	}
	q := query{session: session, name: database.Redact(in.Locations[0]), text: in.Query, key: cmp.Or(in.Key, session.DefaultKey()), unkeyed: func() {
		x.notice("warning: without the option %s.Key the rows are one range, which a resumed export copies from its start", optionName(kind))
	}}
	if kind == docs && x.SinceField != "" {
		q.since = database.Since{Field: x.SinceField, Time: x.Since}
	}
	return ranges{q}, session.Check(ctx, q.text, q.since)
}

func (q query) split(ctx context.Context, n int) ([]database.Range, error) {
	if q.key == "" && n > 1 {
		q.unkeyed()
		n = 1
	}
	return q.session.Split(ctx, q.text, q.key, n, q.since)
}

func (q query) count(ctx context.Context, r database.Range) (int64, error) {
	r.Since = q.since
	return q.session.Count(ctx, q.text, r)
}

func (q query) each(ctx context.Context, r database.Range, use func([]byte) error) error {
	r.Since = q.since
	rows, err := q.session.Rows(ctx, q.text, r)
	if err != nil {
		return err
	}
	defer rows.Close()
	for {
		object, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
		if err := use(object); err != nil {
			return err
		}
	}
}
