package source

import (
	"context"
	"fmt"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/connect"
)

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

// Session returns the one session with a database, which it opens at first use.
func (s *Snapshot) Session(ctx context.Context, location string, o database.Options) (*database.Session, error) {
	if session := s.sessions[location]; session != nil {
		return session, nil
	}
	session, err := connect.Snapshot(ctx, location, o)
	if err != nil {
		return nil, err
	}
	if s.sessions == nil {
		s.sessions = map[string]*database.Session{}
	}
	s.sessions[location] = session
	return session, nil
}

// CheckQuery connects to those of the locations that are databases, and finds
// what faults it can in o.Query without reading its rows.
func (s *Snapshot) CheckQuery(ctx context.Context, locations []string, o database.Options) error {
	for _, location := range locations {
		if !database.Is(location) {
			continue
		}
		session, err := s.Session(ctx, location, o)
		if err != nil {
			return err
		}
		if err := session.Check(ctx, o.Query, database.Since{}); err != nil {
			return err
		}
	}
	return nil
}
