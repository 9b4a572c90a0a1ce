package mongodb

import (
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// A collection has no list of its fields, and a misspelt one reads as null. Its changes would
// then touch nobody, so this file looks for a document that has the field.

// These say what to do about a field that no document has.
const (
	watchedFieldAdvice = "name a field that they have"
	schemaIDAdvice     = "set the schema's id to a field that they have"
	giveIDsAdvice      = "make the query a pipeline whose $project gives the schema's id"
)

// checkField fails if there are documents and none has a field. It reports false if there are none.
func checkField(ctx context.Context, db *mongo.Database, q query, path, advice string) (found bool, err error) {
	q = q.unfiltered()
	if having, err := q.where(doc(path, doc("$exists", true))).first(ctx, db); having != nil || err != nil {
		return having != nil, err
	}
	example, err := q.first(ctx, db)
	if example == nil {
		return false, err
	}
	members, _ := example.Elements() // the driver has checked the reply
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Key()
	}
	return false, changelog.Fatalf("the documents from %s have no field %q, and one has %q; %s", q.collection, path, names, advice)
}

// watchedField is a dotted path in a collection.
type watchedField struct{ collection, path string }

// checkWatchedFields takes a changed document. It finds a misspelt field in a collection that was
// still empty when the snapshot was taken, as that of blocks often is.
//
// Every row needs its id or its ends, so to lack those is an error. Any other field may just have
// had no use yet, and gets a warning.
func (l *logReader) checkWatchedFields(ctx context.Context, w cdc.Watch, document bson.Raw) error {
	for _, path := range w.Columns {
		field := watchedField{w.Table, path}
		if l.checked[field] {
			continue
		}
		if slices.ContainsFunc(keysAt(document, path), func(v cdc.Value) bool { return !v.IsNull() }) {
			l.checked[field] = true
			continue
		}
		found, err := checkField(ctx, l.db, query{collection: w.Table}, path, watchedFieldAdvice)
		l.checked[field] = found
		if isOptional := w.Part == cdc.Documents && w.Table != l.plan.Docs.Table; isOptional && changelog.IsFatal(err) {
			l.plan.Notice("warning: " + err.Error())
			l.checked[field] = true
		} else if err != nil {
			return err
		}
	}
	return nil
}
