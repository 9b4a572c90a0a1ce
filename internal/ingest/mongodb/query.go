package mongodb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// query is a collection and a pipeline.
type query struct {
	collection string
	stages     []stage
	// isFilter is set if the user gave no pipeline. The only stage is then a $match.
	isFilter bool
}

// stage is one step of a pipeline, such as {"$limit": 1}.
type stage struct {
	name string
	spec any
}

func match(filter bson.D) stage { return stage{"$match", filter} }

// MarshalBSON lets a stage stand in a pipeline.
func (s stage) MarshalBSON() ([]byte, error) { return bson.Marshal(doc(s.name, s.spec)) }

// member returns what the stage's specification has under a key, or nil.
func (s stage) member(key string) any {
	members, _ := s.spec.(bson.D)
	if i := slices.IndexFunc(members, func(e bson.E) bool { return e.Key == key }); i >= 0 {
		return members[i].Value
	}
	return nil
}

// parseQuery takes apart `members`, `members {"active": true}` or `members [{"$unwind": "$friends"}]`.
func parseQuery(text string) (query, error) {
	start := strings.IndexAny(text, "{[")
	if start < 0 {
		start = len(text)
		text += "{}"
	}
	q := query{collection: strings.TrimSpace(text[:start]), isFilter: text[start] == '{'}
	if q.collection == "" {
		return q, errors.New(`the query must start with a collection, as members {"active": true} does`)
	}
	value, err := parseExtendedJSON(text[start:])
	if err != nil {
		return q, fmt.Errorf(`the filter or pipeline is not extended JSON, which has double quotes around every key, `+
			`as in {"joined": {"$gte": {"$date": "2026-03-01T00:00:00Z"}}}: %w`, err)
	}
	if q.isFilter {
		q.stages = []stage{{"$match", value}}
		return q, nil
	}
	if q.stages, err = parseStages(value); err != nil {
		return q, err
	}
	return q, walk(q.stages, func(s stage) error {
		switch s.name {
		case "$out", "$merge":
			return fmt.Errorf("the pipeline has %s, which would write to the database; leave that stage out", s.name)
		case "$changeStream":
			return errors.New("the pipeline has $changeStream, so it would never end; leave that stage out")
		}
		return nil
	})
}

func parseExtendedJSON(text string) (any, error) {
	// The driver would ignore whatever follows the first value.
	var one json.RawMessage
	if err := json.Unmarshal([]byte(text), &one); err != nil {
		return nil, err
	}
	var holder bson.D
	if err := bson.UnmarshalExtJSON([]byte(`{"value":`+string(one)+`}`), false, &holder); err != nil {
		return nil, err
	}
	return holder[0].Value, nil
}

// parseStages takes a decoded pipeline. Anything but an array has no stages.
func parseStages(pipeline any) ([]stage, error) {
	items, _ := pipeline.(bson.A)
	stages := make([]stage, len(items))
	for i, item := range items {
		members, _ := item.(bson.D)
		if len(members) != 1 || !isOperator(members) {
			return nil, fmt.Errorf(`stage %d of a pipeline is not an object with one operator, as {"$match": {"active": true}} is`, i+1)
		}
		stages[i] = stage{members[0].Key, members[0].Value}
	}
	return stages, nil
}

// isOperator reports whether a value is an object such as {"$ne": null}.
func isOperator(value any) bool {
	members, _ := value.(bson.D)
	return len(members) > 0 && strings.HasPrefix(members[0].Key, "$")
}

// pipelines returns the pipelines directly inside a stage.
func (s stage) pipelines() (inner []any) {
	switch s.name {
	case "$lookup", "$unionWith":
		inner = append(inner, s.member("pipeline"))
	case "$facet":
		facets, _ := s.spec.(bson.D)
		for _, facet := range facets {
			inner = append(inner, facet.Value)
		}
	}
	return inner
}

// walk visits some stages and all those inside them. If visit returns errSkipInner for a stage,
// those inside it are left out.
func walk(stages []stage, visit func(stage) error) error {
	for _, s := range stages {
		if err := visit(s); errors.Is(err, errSkipInner) {
			continue
		} else if err != nil {
			return err
		}
		for _, pipeline := range s.pipelines() {
			inner, err := parseStages(pipeline)
			if err == nil {
				err = walk(inner, visit)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

var errSkipInner = errors.New("skip the stages inside this one")

// joined returns the collection that a stage reads, or "". One in another database has that
// database's name and a dot before it.
func (s stage) joined() string {
	var from any
	switch s.name {
	case "$lookup", "$graphLookup":
		from = s.member("from")
	case "$unionWith":
		from = s.spec
	}
	if name, isName := from.(string); isName {
		return name
	}
	parts := stage{spec: from}
	name, _ := parts.member("coll").(string)
	if db, ok := parts.member("db").(string); ok {
		return db + "." + name
	}
	return name
}

// collections returns those that a query names, each once. Some may be views.
func (q query) collections() []string {
	names := []string{q.collection}
	_ = walk(q.stages, func(s stage) error { // the stages have been parsed before
		if name := s.joined(); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// then returns the query with more stages at its end.
func (q query) then(stages ...stage) query {
	return query{collection: q.collection, stages: slices.Concat(q.stages, stages)}
}

// where returns the query for those of its results that meet some conditions.
func (q query) where(conditions ...bson.D) query {
	switch {
	case len(conditions) == 0:
		return q
	case q.isFilter:
		q.stages = []stage{match(doc("$and", bson.A{q.stages[0].spec, doc("$and", conditions)}))}
		return q
	}
	return q.then(match(doc("$and", conditions)))
}

// open runs a query, and asks for some number of results at a time.
func (q query) open(ctx context.Context, db *mongo.Database, batch int32) (*mongo.Cursor, error) {
	collection := db.Collection(q.collection)
	if q.isFilter {
		// A pipeline does not take every filter: $near and $where work only here.
		return collection.Find(ctx, q.stages[0].spec, options.Find().SetBatchSize(batch))
	}
	return collection.Aggregate(ctx, q.stages, options.Aggregate().SetBatchSize(batch).SetAllowDiskUse(true))
}

// each calls use with every result of a query. A result lasts until use returns.
func (q query) each(ctx context.Context, db *mongo.Database, use func(bson.Raw) error) error {
	results, err := q.open(ctx, db, maxBatch)
	if err != nil {
		return err
	}
	defer closeCursor(ctx, results)
	for results.Next(ctx) {
		if err := use(results.Current); err != nil {
			return err
		}
	}
	return results.Err()
}

// first returns nil if a query has no results.
func (q query) first(ctx context.Context, db *mongo.Database) (found bson.Raw, err error) {
	err = q.then(stage{"$limit", 1}).each(ctx, db, func(result bson.Raw) error {
		found = slices.Clone(result)
		return nil
	})
	return found, err
}

// unfiltered returns the query whose results show what fields this one's can have.
func (q query) unfiltered() query {
	if q.isFilter {
		return query{collection: q.collection}
	}
	return q
}
