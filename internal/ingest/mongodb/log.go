//go:build ignore

package mongodb

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/auth"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// awaitTime is how long the server waits for an event before it says that it has none.
// Only that, or the next event, shows that a transaction has ended.
const awaitTime = 250 * time.Millisecond

// logServer follows one change stream for the whole database. A position is the stream's
// resume token, an @, and a digest of the collections' UUIDs. A collection that is restored
// or made again gets a new UUID, and its old positions are then refused.
type logServer struct {
	config   *options.ClientOptions
	database string
	tables   []cdc.Table
}

// NewLog returns the change log of some collections. It does not yet connect.
func NewLog(a database.Address, tables []cdc.Table) (cdc.Server, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	config.ReadConcern = nil // the URL's is meant for the snapshot; a stream always reads what a majority has
	for _, t := range tables {
		if len(t.Keys) == 0 {
			return nil, fmt.Errorf("say which two fields of %s hold the ids with the option EdgeColumns", t.Name)
		}
	}
	return &logServer{config, a.Database(), tables}, nil
}

// watch opens the stream, with only the events and fields that are needed.
func (l *logReader) watch(ctx context.Context, o *options.ChangeStreamOptionsBuilder) (err error) {
	var names []string
	// Two whole versions of a document might not fit in an event, so of the old one only the
	// keys are asked for.
	wanted := bson.M{"operationType": 1, "ns": 1, "to": 1, "clusterTime": 1, "wallTime": 1, "txnNumber": 1, "documentKey": 1, "fullDocument": 1}
	for _, t := range l.tables {
		names = append(names, t.Name)
		if needsImages(t) {
			o.SetFullDocumentBeforeChange(options.WhenAvailable)
			for _, key := range t.Keys {
				field, _, _ := strings.Cut(key, ".")
				wanted["fullDocumentBeforeChange."+field] = 1
			}
		}
	}
	// Without images the server looks an updated document up, and may find a later version
	// than the update made. The events that follow set that right.
	o.SetFullDocument(options.UpdateLookup)
	if l.hasImages {
		o.SetFullDocument(options.WhenAvailable)
	}
	followed := bson.M{"$in": names}
	l.stream, err = l.db.Watch(ctx, []bson.M{
		{"$match": bson.M{"$or": []bson.M{{"ns.coll": followed}, {"to.coll": followed}, {"operationType": "invalidate"}}}},
		{"$project": wanted},
	}, o.SetMaxAwaitTime(awaitTime))
	return err
}

func (m *logServer) End(ctx context.Context) (string, error) {
	direct := m.config.Direct != nil && *m.config.Direct
	if preference := m.config.ReadPreference; preference != nil && preference.Mode() != readpref.PrimaryMode && !direct {
		return "", changelog.Fatalf("one member's snapshot may end before another's log begins; " +
			"for the first run leave out readPreference, or name one member with directConnection=true")
	}
	l, err := m.connect(ctx)
	if err != nil {
		return "", err
	}
	defer l.Close()
	// An empty first batch comes with the token of the place where the stream starts.
	if err := l.watch(ctx, options.ChangeStream().SetBatchSize(0)); err != nil {
		return "", err
	}
	if l.stream.ResumeToken() == nil {
		return "", changelog.Fatalf("following needs MongoDB 4.4 or later")
	}
	position := l.position(l.stream.ResumeToken())
	return position, l.awaitMajority(ctx)
}

// awaitMajority waits until most members have all that this one has. A stream starts
// after those writes, but a snapshot with readConcernLevel=majority might not see them.
func (l *logReader) awaitMajority(ctx context.Context) error {
	if err := l.hello(ctx, readpref.Primary()); err != nil {
		return err
	}
	return l.db.RunCommand(ctx, bson.D{
		{Key: "find", Value: l.tables[0].Name},
		{Key: "filter", Value: bson.M{"_id": bson.MinKey{}}},
		{Key: "readConcern", Value: bson.M{"level": "majority", "afterClusterTime": l.now}},
	}).Err()
}

func (m *logServer) Open(ctx context.Context, position string) (cdc.Log, error) {
	l, err := m.connect(ctx)
	if err != nil {
		return nil, err
	}
	o, err := l.startAt(ctx, position)
	if err == nil {
		err = l.watch(ctx, o)
	}
	if err != nil {
		_ = l.Close() // the first failure says more
		return nil, err
	}
	return l, nil
}

func (l *logReader) position(token bson.Raw) string {
	data, _ := token.Lookup("_data").StringValueOK()
	return data + "@" + l.digest
}

// startAt returns the options of a stream that starts after a position or, given "", at the
// oldest entry of the oplog.
func (l *logReader) startAt(ctx context.Context, position string) (*options.ChangeStreamOptionsBuilder, error) {
	if position == "" {
		var oldest struct {
			Time bson.Timestamp `bson:"ts"`
		}
		err := l.db.Client().Database("local").Collection("oplog.rs").FindOne(ctx, bson.M{}).Decode(&oldest)
		if hasCode(err, unauthorized) || errors.Is(err, mongo.ErrNoDocuments) {
			return nil, changelog.Fatalf("a replay needs a replica set, and the right to read its local.oplog.rs; or start from a snapshot")
		}
		l.noRowsYet = true
		return options.ChangeStream().SetStartAtOperationTime(&oldest.Time), err
	}
	token, digest, ok := strings.Cut(position, "@")
	if !ok {
		return nil, cdc.ForeignPositionError(position)
	}
	if digest != l.digest {
		return nil, changelog.Lostf("a collection has been dropped and made again, or this is another server")
	}
	return options.ChangeStream().SetResumeAfter(bson.M{"_data": token}), nil
}

// needsImages reports whether a collection must keep pre-images, the documents as they were
// before each change. The event of a delete has only the _id, so any other key needs them.
func needsImages(t cdc.Table) bool {
	return slices.ContainsFunc(t.Keys, func(key string) bool { return key != "_id" && !strings.HasPrefix(key, "_id.") })
}

// connect returns a reader that does not yet have a stream.
func (m *logServer) connect(ctx context.Context) (*logReader, error) {
	c, err := connect(ctx, m.config, m.database, readpref.Primary())
	if err != nil {
		return nil, err
	}
	l := &logReader{conn: c, tables: m.tables, hasImages: true}
	if err := l.inspect(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// inspect refuses collections that cannot be followed, and sets digest and hasImages.
func (l *logReader) inspect(ctx context.Context) error {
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

// These are the server's error codes that need more than another attempt.
const (
	unauthorized   = 13
	authFailed     = 18
	streamBroken   = 280
	historyLost    = 286
	eventTooLarge  = 10334
	notAReplicaSet = 40573
)

func (*logServer) Explain(err error) error {
	switch {
	case hasCode(err, historyLost, streamBroken):
		return changelog.Lostf("the oplog has moved on (%w)", err)
	case hasCode(err, notAReplicaSet):
		return changelog.Fatalf("only a replica set has change streams; start the server with --replSet and run rs.initiate()")
	case hasCode(err, unauthorized):
		return changelog.Fatalf("the user needs the role read on the database: %w", err)
	case hasCode(err, authFailed, eventTooLarge):
		return changelog.Fatal(err)
	}
	if failure, ok := errors.AsType[*auth.Error](err); ok && strings.Contains(failure.Error(), "AuthenticationFailed") {
		return changelog.Fatal(failure)
	}
	return err
}
