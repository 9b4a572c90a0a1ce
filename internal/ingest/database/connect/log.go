package connect

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/ingest/database/requery"
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
)

// LogOptions adjust a change log.
type LogOptions struct {
	// Interval is the least time between two rounds of queries, unless the log is far behind.
	Interval time.Duration
	// Notice is told of what the user should know, such as a slot that was made. It may be nil.
	Notice func(string)
}

// Log returns the change log of a source in the database at a URL. It does not yet connect, and
// can be read only once For has given it a schema.
func Log(location string, s sourcefile.Source, o LogOptions) (changelog.Source, error) {
	a, err := database.ParseAddress(location)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", database.Redact(location), err)
	}
	if s.Docs.Query != "" && len(s.Docs.Watch) == 0 {
		return nil, errors.New("to be followed, the source's docs need a watch for each table that their query reads, such as watch: {users: id}")
	}
	if o.Notice == nil {
		o.Notice = func(string) {}
	}
	return databaseLog{LogOptions: o, address: a, source: s, loggedIn: new(atomic.Bool)}, nil
}

// databaseLog makes a changelog.Source of a database's log, and explains all its errors.
type databaseLog struct {
	LogOptions
	address database.Address
	source  sourcefile.Source
	// loggedIn is set once the server has let the user in. All copies share it.
	loggedIn *atomic.Bool
	// For sets plan, and setUp sets server.
	plan   cdc.Plan
	server cdc.Server
}

const sourceFileSuffix = "(source)"

// Name is the same for every source file, so that an edited one keeps its place. A position says
// nothing of a table that was not followed, so each choice of whole tables is a log of its own.
func (l databaseLog) Name() string {
	if !l.source.WholeTables {
		return l.address.String() + "#" + sourceFileSuffix
	}
	s := l.source
	parts := []string{s.Docs.Table, s.Edges.Table, s.Blocks.Table, s.Edges.Weight}
	return l.address.String() + "#" + strings.TrimRight(strings.Join(parts, ","), ",")
}

// ParseLogName is the inverse of Name, for a log of any database. The source has only the names of
// its whole tables, if it is of those. It reports false for what cannot be such a name.
func ParseLogName(name string) (address string, s sourcefile.Source, ok bool) {
	address, tables, ok := strings.Cut(name, "#")
	if tables != sourceFileSuffix {
		parts := strings.Split(tables+",,", ",")
		s.Docs.Table, s.Edges.Table, s.Blocks.Table = parts[0], parts[1], parts[2]
		s.WholeTables = true
	}
	return address, s, ok && database.Is(address)
}

func (l databaseLog) For(index *schema.Schema) (changelog.Source, error) {
	l.plan = cdc.NewPlan(l.address.Protocol(), l.source, index, l.Notice)
	return l, l.plan.Check()
}

// setUp comes before each attempt, so that a file with a new password or certificate is read again.
func (l *databaseLog) setUp() error {
	a, err := l.address.WithPasswordFile()
	if err == nil {
		l.server, err = newServer(a, l.plan)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", l.address, err)
	}
	return nil
}

func (l databaseLog) End(ctx context.Context) (string, error) {
	if err := l.setUp(); err != nil {
		return "", l.fatalAtFirst(err)
	}
	position, err := l.server.End(ctx)
	if err != nil {
		return "", l.failure(ctx, err)
	}
	l.loggedIn.Store(true)
	return position, nil
}

func (l databaseLog) Open(ctx context.Context, position string) (changelog.Log, error) {
	if err := l.setUp(); err != nil {
		return nil, l.fatalAtFirst(err)
	}
	log, err := l.server.Open(ctx, position)
	if err != nil {
		return nil, l.failure(ctx, err)
	}
	l.loggedIn.Store(true)
	return explainedLog{requery.New(ctx, log, &l.plan, l.Interval), l}, nil
}

func (l databaseLog) failure(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case changelog.IsFatal(err):
		return err
	}
	err = l.server.Explain(err)
	if errors.As(err, new(cdc.LoginError)) {
		return l.fatalAtFirst(l.address.ExplainRefusal(err))
	}
	return err
}

// fatalAtFirst takes a fault of the credentials or the settings. Once those have worked, it is
// more likely a rotation that is under way than a mistake.
func (l databaseLog) fatalAtFirst(err error) error {
	if l.loggedIn.Load() {
		return err
	}
	return changelog.Fatal(err)
}

type explainedLog struct {
	changelog.Log
	source databaseLog
}

func (l explainedLog) Next(ctx context.Context) (changelog.Entry, error) {
	entry, err := l.Log.Next(ctx)
	return entry, l.source.failure(ctx, err)
}
