package pipeline

import (
	"context"
	"errors"

	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/internal/ingest/inspect"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

// Check reads all that Build would, but goes on past every row that does not
// fit, and touches neither the store nor the file of rejects. An error that cuts
// the reading short comes with the findings up to there.
func Check(ctx context.Context, o Options) (*inspect.Report, error) {
	if err := o.ResolveSource(); err != nil {
		return nil, err
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	in := newInput(o)
	defer in.snapshot.Close()
	if err := in.find(ctx); err != nil {
		return nil, err
	}
	s, err := LoadSchema(o.Schema)
	if err != nil {
		return nil, err
	}
	if _, err := in.loadScorer(ctx, s); err != nil {
		return nil, err
	}
	checker := inspect.NewChecker(s)
	defer checker.Close()
	for _, kind := range source.Kinds {
		if locations, _ := in.rowsOf(kind); len(locations) == 0 {
			continue
		}
		locations, options, err := in.startReading(ctx, kind)
		if err != nil {
			return &checker.Report, err
		}
		if !o.AllowExposure {
			options.Absent = guard.CheckColumns(s, new([]string))
		}
		if err := checker.Read(ctx, locations, options); err != nil {
			return &checker.Report, err
		}
	}
	return &checker.Report, nil
}

// GuessSchema returns the YAML of a schema that fits the first rows of o.Docs.
// An empty name is guessed too.
func GuessSchema(ctx context.Context, o Options, name string, rows int) ([]byte, error) {
	if err := o.ResolveSource(); err != nil {
		return nil, err
	}
	if len(o.Docs) == 0 {
		return nil, errors.New("there are no documents to guess a schema from")
	}
	in := newInput(o)
	defer in.snapshot.Close()
	if err := in.find(ctx); err != nil {
		return nil, err
	}
	locations, options := in.rowsOf(source.Documents)
	return inspect.Guess(ctx, locations, options, name, rows)
}
