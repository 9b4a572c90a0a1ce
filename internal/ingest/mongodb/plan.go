package mongodb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// plan is a cdc.Plan with its queries parsed.
type plan struct {
	cdc.Plan
	// parts has the query of each cdc.Part that the source gives.
	parts map[cdc.Part]query
	// watchQueries has each cdc.Watch.Query by its text.
	watchQueries map[string]query
}

func parsePlan(source cdc.Plan) (*plan, error) {
	p := &plan{source, map[cdc.Part]query{}, map[string]query{}}
	docs, edges, blocks := cdc.Queries(database.MongoDB, p.Source)
	if docs != "" {
		q, err := parseQuery(docs)
		if err != nil {
			return nil, fmt.Errorf("the query of the documents: %w", err)
		}
		p.parts[cdc.Documents] = q
	}
	if err := errors.Join(p.parsePairs(cdc.Edges, edges), p.parsePairs(cdc.Blocks, blocks)); err != nil {
		return nil, err
	}
	for _, w := range p.Watches {
		if w.Query == "" {
			continue
		}
		q, err := parseQuery(w.Query)
		if err != nil {
			return nil, fmt.Errorf("the query that watches %s: %w", w.Table, err)
		}
		p.watchQueries[w.Query] = q
	}
	return p, nil
}

func (p *plan) parsePairs(part cdc.Part, text string) error {
	pairs := p.Pairs(part)
	if !pairs.Given() {
		return nil
	}
	if pairs.IsPositional() {
		return fmt.Errorf("say which two fields of %s hold the ids with the option EdgeColumns", pairs.Table)
	}
	q, err := parseQuery(text)
	if err != nil {
		return fmt.Errorf("the condition on %s: %w", pairs.Table, err)
	}
	if !q.isFilter || q.collection != pairs.Table {
		return fmt.Errorf(`the condition on %s must be a filter, such as {status: accepted}`, pairs.Table)
	}
	p.parts[part] = q
	return nil
}

// watched returns the collection of each watch.
func (p *plan) watched() []string {
	names := make([]string, len(p.Watches))
	for i, w := range p.Watches {
		names[i] = w.Table
	}
	return names
}

// needsImages reports whether a watch's collection must keep its documents as they were before and after
// each change. The event of an update or a delete has only the _id, so any other field needs them.
func needsImages(w cdc.Watch) bool {
	return slices.ContainsFunc(w.Columns, func(path string) bool { return !isWithin(path, "_id") })
}

// tryQueries finds the mistakes that would otherwise stop a follower later, or pass unseen as
// a change that touches nobody. It may scan a collection, so it is only for a first run.
func (p *plan) tryQueries(ctx context.Context, db *mongo.Database) error {
	if docs, ok := p.parts[cdc.Documents]; ok {
		if _, err := checkField(ctx, db, docs, p.ID, schemaIDAdvice); err != nil {
			return fmt.Errorf("the query of the documents: %w", err)
		}
	}
	for _, w := range p.Watches {
		for _, path := range w.Columns {
			if _, err := checkField(ctx, db, query{collection: w.Table}, path, watchedFieldAdvice); err != nil {
				return err
			}
		}
		if err := p.tryWatch(ctx, db, w); err != nil {
			return fmt.Errorf("the query that watches %s: %w", w.Table, err)
		}
	}
	return nil
}

func (p *plan) tryWatch(ctx context.Context, db *mongo.Database, w cdc.Watch) error {
	q, ok := p.watchQueries[w.Query]
	if !ok {
		return nil
	}
	nulls := [][]cdc.Value{make([]cdc.Value, len(w.Columns))}
	if _, err := bindRows(q, w.Columns, nulls)[0].first(ctx, db); err != nil || !q.isFilter {
		return err
	}
	if _, err := checkField(ctx, db, q, p.ID, giveIDsAdvice); err != nil {
		return err
	}
	// A field that the documents' query names too may just have had no use yet.
	for _, path := range parameterFields(q, w.Columns) {
		if cdc.Mentions(p.Docs.Query, path) {
			continue
		}
		if _, err := checkField(ctx, db, q, path, watchedFieldAdvice); err != nil {
			return err
		}
	}
	return nil
}
