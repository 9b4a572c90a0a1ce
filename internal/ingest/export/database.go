package export

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

// query is the splitter of a database.
type query struct {
	session         *database.Session
	name, text, key string
	since           database.Since
	// unkeyed is called if the rows would have been divided, given a key.
	unkeyed func()
}

func (j *job) databaseTable(ctx context.Context, snapshot *source.Snapshot, kind string, in Input) (table, error) {
	switch {
	case len(in.Locations) > 1:
		return nil, fmt.Errorf("a database must be the only --%s of an export", kind)
	case in.Query == "":
		return nil, fmt.Errorf("a database needs --%s-query: SQL, or a MongoDB collection", kind)
	case kind == edges && len(j.Files.EdgeColumns) > 0:
		return nil, errors.New("a database's columns are all copied, so give the option EdgeColumns to the build instead")
	}
	session, err := snapshot.Session(ctx, in.Locations[0], database.Options{RowsPerSecond: j.RowsPerSecond, Notice: j.Notice})
	if err != nil {
		return nil, err
	}
	q := query{session: session, name: database.Redact(in.Locations[0]), text: in.Query, key: cmp.Or(in.Key, session.DefaultKey()), unkeyed: func() {
		j.notice("warning: without --%s-key the rows are one range, which a resumed export copies from its start", kind)
	}}
	if kind == docs && j.SinceField != "" {
		q.since = database.Since{Field: j.SinceField, Time: j.Since}
	}
	return ranges{q}, session.Check(ctx, q.text, q.since)
}

func (q query) split(ctx context.Context, n int) ([]json.RawMessage, error) {
	if q.key == "" && n > 1 {
		q.unkeyed()
		n = 1
	}
	parts, err := q.session.Split(ctx, q.text, q.key, n, q.since)
	if err != nil {
		return nil, err
	}
	keys := make([]json.RawMessage, len(parts))
	for i, r := range parts {
		if keys[i], err = json.Marshal(r); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

func (q query) decode(keys json.RawMessage) (r database.Range, err error) {
	if r.Since = q.since; keys != nil {
		err = json.Unmarshal(keys, &r)
	}
	return r, err
}

func (q query) count(ctx context.Context, keys json.RawMessage) (int64, error) {
	r, err := q.decode(keys)
	if err != nil {
		return 0, err
	}
	return q.session.Count(ctx, q.text, r)
}

func (q query) each(ctx context.Context, keys json.RawMessage, use func([]byte) error) error {
	r, err := q.decode(keys)
	if err != nil {
		return err
	}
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
