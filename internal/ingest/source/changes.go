package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/shardfmt"
)

// EmitChange is given a change, which is its to keep but for its Line, and the number
// of the schema that it follows.
type EmitChange func(schema int, c shardfmt.Change) error

// ReadChanges calls emit for each change in the locations, in order, and once for
// each schema. A line must fit them all.
func ReadChanges(ctx context.Context, locations []string, schemas []*schema.Schema, o Options, emit EmitChange) error {
	if i := slices.IndexFunc(locations, database.Is); i >= 0 {
		return fmt.Errorf("%s is a database, whose changes tsute follow reads", database.Redact(locations[i]))
	}
	p := changeParsers(schemas)
	return o.eachInput(ctx, locations, func(in *input, rows reader) error { return o.readChanges(ctx, in, rows, p, emit) })
}

// ReadChangeStream is ReadChanges for what is already open, such as the body of
// a request.
func ReadChangeStream(ctx context.Context, name string, r io.Reader, schemas []*schema.Schema, o Options, emit EmitChange) error {
	in := input{name: name, size: unknownSize, open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(r), nil }}
	err := o.readFile(ctx, &in, func(rows reader) error { return o.readChanges(ctx, &in, rows, changeParsers(schemas), emit) })
	if errors.Is(err, errNoRows) {
		return nil
	}
	return err
}

func changeParsers(schemas []*schema.Schema) (parsers []*ChangeParser) {
	for _, s := range schemas {
		parsers = append(parsers, NewChangeParser(s))
	}
	return parsers
}

func (o *Options) readChanges(ctx context.Context, in *input, rows reader, parsers []*ChangeParser, emit EmitChange) error {
	// Changes are never a table, so what looks like one starts with a bad line.
	if table, ok := rows.(*delimited); ok {
		rows = &jsonLines{window: table.window}
	}
	_, isLetters := rows.(*corrected)
	changes := make([]shardfmt.Change, len(parsers))
	check := func(r *row) (fault *RowError) {
		if isLetters && o.DeadLetter != nil {
			o.DeadLetter(r.layout.At)
		}
		for i, p := range parsers {
			if changes[i], fault = p.change(r); fault != nil {
				if len(parsers) > 1 {
					fault.Cause = fmt.Errorf("%w (in %s)", fault.Cause, p.converter.schema.Name)
				}
				break
			}
			if changes[i].Op == shardfmt.Put {
				changes[i].Line = r.raw
			}
		}
		return fault
	}
	err := o.eachRow(ctx, in, rows, check, func() (err error) {
		for i, change := range changes {
			if change.Op != 0 && err == nil {
				err = emit(i, change)
			}
		}
		return err
	})
	for _, p := range parsers {
		name := in.name
		if len(parsers) > 1 {
			name += ", for " + p.converter.schema.Name
		}
		p.NoticeIgnored(name, o.Notice)
	}
	return err
}

// NoticeIgnored names the columns that the schema lacks, if any have been met
// since it was last called.
func (p *ChangeParser) NoticeIgnored(name string, notice func(string)) {
	if fresh := p.converter.unknown[p.told:]; len(fresh) > 0 && notice != nil {
		p.told += len(fresh)
		notice(fmt.Sprintf(ignoringColumns, name, quoteAll(fresh)))
	}
}
