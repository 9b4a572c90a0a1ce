package indexer

import (
	"context"
	"errors"

	"github.com/tsute-search/tsute/internal/ingest/inspect"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

// Findings say how input fits a schema.
type Findings = inspect.Report

// Check reads all that Build would, but goes on past every row that does not
// fit, and touches neither the store nor the file of rejects. An error that cuts
// the reading short comes with the findings up to there.
func Check(ctx context.Context, o Options) (*Findings, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	b := &build{Options: o, input: new(source.Snapshot), work: &work{meter: &meter{report: o.Progress}}}
	defer b.input.Close()
	err := o.findInput(ctx, b.input)
	if err != nil {
		return nil, err
	}
	if b.schema, err = loadSchema(o.Schema); err != nil {
		return nil, err
	}
	if _, err := b.loadScorer(ctx); err != nil {
		return nil, err
	}
	c := inspect.NewChecker(b.schema)
	defer c.Close()
	for _, kind := range source.Kinds {
		if locations, _ := o.rowsOf(kind, b.input); len(locations) == 0 {
			continue
		}
		locations, options, err := b.startReading(ctx, kind)
		if err == nil {
			err = c.Read(ctx, locations, options)
		}
		if err != nil {
			return &c.Report, err
		}
	}
	return &c.Report, nil
}

// GuessSchema returns the YAML of a schema that fits the first rows of o.Docs.
// An empty name is guessed too.
func GuessSchema(ctx context.Context, o Options, name string, rows int) ([]byte, error) {
	if len(o.Docs) == 0 {
		return nil, errors.New("there are no documents to guess a schema from")
	}
	var input source.Snapshot
	defer input.Close()
	if err := o.findInput(ctx, &input); err != nil {
		return nil, err
	}
	locations, options := o.rowsOf(source.Documents, &input)
	return inspect.Guess(ctx, locations, options, name, rows)
}
