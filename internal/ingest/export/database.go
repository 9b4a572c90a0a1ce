package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

// query is the splitter of a database. It adds its own since to every range.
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
