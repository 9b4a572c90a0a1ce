package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changefmt"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/files"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/shardfmt"
)

// EmitChange is given a change, and the position of the schema that it follows. It may
// keep the change, except for its Line.
type EmitChange func(schema int, c shardfmt.Change) error

// ReadChanges calls emit for each change in the locations, in order, and once for
// each schema. A line must fit them all.
func ReadChanges(ctx context.Context, locations []string, schemas []*schema.Schema, o Options, emit EmitChange) error {
	if i := slices.IndexFunc(locations, database.Is); i >= 0 {
		return fmt.Errorf("%s is a database, whose changes tsute follow reads", database.Redact(locations[i]))
	}
	o.ofChanges = true
	return o.eachInput(ctx, locations, o.changeReader(ctx, schemas, emit))
}

// ReadChangeStream is ReadChanges for what is already open, such as the body of
// a request.
func ReadChangeStream(ctx context.Context, name string, r io.Reader, schemas []*schema.Schema, o Options, emit EmitChange) error {
	o.ofChanges = true
	err := o.readFile(ctx, &input{File: files.FromReader(name, r)}, o.changeReader(ctx, schemas, emit))
	if errors.Is(err, rowfmt.ErrNoRows) {
		return nil
	}
	return err
}

// changeReader returns a function that reads the changes of an open input.
func (o *Options) changeReader(ctx context.Context, schemas []*schema.Schema, emit EmitChange) func(*input) error {
	var parsers []*changefmt.Parser
	for _, s := range schemas {
		parsers = append(parsers, changefmt.NewParser(s))
	}
	// changes holds the current line as each schema reads it.
	changes := make([]shardfmt.Change, len(schemas))
	var isDeadLetters bool
	parse := func(r *rowfmt.Row) (fault *rowfmt.Error) {
		if isDeadLetters && o.DeadLetter != nil {
			o.DeadLetter(r.Layout.At)
		}
		for i, p := range parsers {
			if changes[i], fault = p.ParseRow(r); fault != nil {
				if len(schemas) > 1 {
					fault.Cause = fmt.Errorf("%w (in %s)", fault.Cause, schemas[i].Name)
				}
				break
			}
		}
		return fault
	}
	use := func(r *rowfmt.Row) error {
		for i, change := range changes {
			if change.Op == 0 {
				continue
			}
			if change.HasRecord() {
				change.Line = r.Raw
			}
			if err := emit(i, change); err != nil {
				return err
			}
		}
		return nil
	}
	return func(in *input) error {
		if table, ok := in.rows.(*rowfmt.Table); ok {
			in.rows = table.AsJSONLines()
		}
		_, isDeadLetters = in.rows.(*rowfmt.Corrected)
		err := o.eachRow(ctx, in, parse, use)
		for i, p := range parsers {
			name := in.Name
			if len(schemas) > 1 {
				name += ", for " + schemas[i].Name
			}
			p.NoticeIgnored(name, o.Notice)
		}
		return err
	}
}
