package mongodb

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// needsImages reports whether a delete's event, which has only _id, says too little.
func needsImages(t cdc.Table) bool {
	return slices.ContainsFunc(t.Keys, func(key string) bool { return key != "_id" && !strings.HasPrefix(key, "_id.") })
}

// connect returns a log that does not yet have a stream.
func (m *logServer) connect(ctx context.Context) (*logReader, error) {
	client, err := mongo.Connect(m.config)
	if err != nil {
		return nil, err
	}
	l := &logReader{db: client.Database(m.database), tables: m.tables, hasImages: true}
	if err := l.inspect(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *logReader) clusterTime(ctx context.Context) (bson.Timestamp, error) {
	var hello hello
	err := l.db.RunCommand(ctx, bson.M{"hello": 1}).Decode(&hello)
	return hello.Time(), err
}

func (l *logReader) inspect(ctx context.Context) (err error) {
	if l.endAtOpen, err = l.clusterTime(ctx); err != nil {
		return err
	}
	digest := fnv.New64a()
	for _, t := range l.tables {
		found, err := l.db.ListCollectionSpecifications(ctx, bson.M{"name": t.Name})
		switch {
		case err != nil:
			return err
		case len(found) == 0:
			return changelog.Fatalf("there is no collection %q", t.Name)
		case found[0].Type != "collection" || found[0].UUID == nil:
			return changelog.Fatalf("%s has no change stream, since it is a %s", t.Name, found[0].Type)
		}
		digest.Write(found[0].UUID.Data)
		images, _ := found[0].Options.Lookup("changeStreamPreAndPostImages", "enabled").BooleanOK()
		if !images && needsImages(t) {
			return changelog.Fatalf("a delete in %s would not say its %s; on MongoDB 6.0 or later, run "+
				"db.runCommand({collMod: %[1]q, changeStreamPreAndPostImages: {enabled: true}})", t.Name, strings.Join(t.Keys, " and "))
		}
		l.hasImages = l.hasImages && images
	}
	l.digest = fmt.Sprintf("%016x", digest.Sum64())
	return nil
}
