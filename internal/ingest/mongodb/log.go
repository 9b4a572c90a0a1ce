package mongodb

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// mongoWait is how long the server waits for an event before it says that it has
// none. Only that, or the next event, shows that a transaction has ended.
const awaitTime = 250 * time.Millisecond

// mongoServer follows one change stream for the whole database. A position is a
// resume token and a digest of the collections' UUIDs, which a restore changes.
type logServer struct {
	config   *options.ClientOptions
	database string
	tables   []cdc.Table
}

func NewLog(a database.Address, tables []cdc.Table) (cdc.Server, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	config.ReadConcern = nil // the URL's is for the snapshot; a stream has only what a majority has
	for _, t := range tables {
		if len(t.Keys) == 0 {
			return nil, fmt.Errorf("say which two fields of %s hold the ids with the option EdgeColumns", t.Name)
		}
	}
	return &logServer{config, a.Database(), tables}, nil
}

func (l *logReader) watch(ctx context.Context, o *options.ChangeStreamOptionsBuilder) (err error) {
	var names []string
	// Two whole versions of a document might not fit in an event.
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
	// A lookup may find a later version than the update made. The events that
	// follow set that right.
	if o.SetFullDocument(options.UpdateLookup); l.hasImages {
		o.SetFullDocument(options.WhenAvailable)
	}
	among := bson.M{"$in": names}
	l.stream, err = l.db.Watch(ctx, []bson.M{
		{"$match": bson.M{"$or": []bson.M{{"ns.coll": among}, {"to.coll": among}, {"operationType": "invalidate"}}}},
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
	return l.position(l.stream.ResumeToken()), l.awaitMajority(ctx)
}

// awaitMajority waits until most members have all that this one has. A stream starts
// after those writes, but a snapshot with readConcernLevel=majority might not see them.
func (l *logReader) awaitMajority(ctx context.Context) error {
	now, err := l.clusterTime(ctx)
	if err != nil {
		return err
	}
	return l.db.RunCommand(ctx, bson.D{
		{Key: "find", Value: l.tables[0].Name},
		{Key: "filter", Value: bson.M{"_id": bson.MinKey{}}},
		{Key: "readConcern", Value: bson.M{"level": "majority", "afterClusterTime": now}},
	}).Err()
}

func (m *logServer) Open(ctx context.Context, position string) (changelog.Log, error) {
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

func (l *logReader) startAt(ctx context.Context, position string) (*options.ChangeStreamOptionsBuilder, error) {
	if position == "" {
		var oldest struct {
			Time bson.Timestamp `bson:"ts"`
		}
		err := l.db.Client().Database("local").Collection("oplog.rs").FindOne(ctx, bson.M{}).Decode(&oldest)
		if hasCode(err, unauthorized) || errors.Is(err, mongo.ErrNoDocuments) {
			return nil, changelog.Fatalf("a replay needs a replica set, and the right to read its local.oplog.rs; or start from a snapshot")
		}
		l.untouched = true
		return options.ChangeStream().SetStartAtOperationTime(&oldest.Time), err
	}
	token, digest, ok := strings.Cut(position, "@")
	if !ok {
		return nil, cdc.ForeignPosition(position)
	}
	if digest != l.digest {
		return nil, changelog.Lostf("a collection has been dropped and made again, or this is another server")
	}
	return options.ChangeStream().SetResumeAfter(bson.M{"_data": token}), nil
}
