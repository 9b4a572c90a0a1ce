package mongodb

import (
	"context"
	"errors"
	"maps"
	"slices"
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

const (
	// awaitTime is how long the server waits for an event before it says that it has none. Only
	// that, or the next event, shows that a transaction has ended or that the log has reached a view.
	awaitTime = 100 * time.Millisecond
	// viewEventsWireVersion is that of MongoDB 6.0, the first whose streams tell of views.
	viewEventsWireVersion = 17
)

// logServer follows one change stream for the whole database. A position is the stream's
// resume token, an @, and the digest of the catalog.
type logServer struct {
	config   *options.ClientOptions
	database string
	plan     *plan
}

// NewLog returns the change log for a plan. It does not yet connect.
func NewLog(a database.Address, source cdc.Plan) (cdc.Server, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	config.ReadConcern = nil // the URL's is meant for the snapshot; a stream always reads what a majority has
	// The stream and the views each keep a connection, which outlasts a change of the password.
	config.SetMinPoolSize(2).SetMaxPoolSize(0).SetMaxConnIdleTime(0)
	p, err := parsePlan(source)
	if err != nil {
		return nil, err
	}
	return &logServer{config, a.Database(), p}, nil
}

func (m *logServer) End(ctx context.Context) (string, error) {
	direct := m.config.Direct != nil && *m.config.Direct
	if preference := m.config.ReadPreference; preference != nil && preference.Mode() != readpref.PrimaryMode && !direct {
		return "", changelog.Fatalf("one member's snapshot may end before another's log begins; " +
			"for a run that takes a snapshot leave out readPreference, or name one member with directConnection=true")
	}
	l, err := m.connect(ctx)
	if err != nil {
		return "", err
	}
	defer l.Close()
	if err := l.catalog.check(); err != nil {
		return "", err
	}
	if err := m.plan.tryQueries(ctx, l.db); err != nil {
		return "", err
	}
	// An empty first batch comes with the token of the place where the stream starts.
	if err := l.watch(ctx, options.ChangeStream().SetBatchSize(0)); err != nil {
		return "", err
	}
	position := l.position(l.stream.ResumeToken())
	// The stream starts after the member's last write. Until a majority has that, a snapshot
	// with readConcernLevel=majority might not see it.
	if err := l.hello(ctx, readpref.Primary()); err != nil {
		return "", err
	}
	_, err = l.committedTime(ctx, l.now)
	return position, err
}

func (m *logServer) Open(ctx context.Context, position string) (cdc.Log, error) {
	l, err := m.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.start(ctx, position); err != nil {
		_ = l.Close() // the first failure says more
		return nil, err
	}
	return l, nil
}

// connect returns a reader that does not yet have a stream.
func (m *logServer) connect(ctx context.Context) (*logReader, error) {
	c, err := connect(ctx, m.config, m.database, readpref.Primary())
	if err != nil {
		return nil, err
	}
	l := &logReader{conn: c, plan: m.plan, viewed: c.now, checked: map[watchedField]bool{}}
	switch {
	case c.wireVersion < snapshotWireVersion:
		err = changelog.Fatalf("following needs MongoDB 5.0 or later")
	case c.now.IsZero():
		err = changelog.Fatalf("this server is standalone, and only a replica set has change streams; " +
			"every Atlas cluster is one, and a server of your own becomes one with the setting replSetName and rs.initiate()")
	default:
		l.catalog, err = readCatalog(ctx, c.db, m.plan)
	}
	if err != nil {
		_ = l.Close() // the first failure says more
		return nil, err
	}
	l.digest = l.catalog.digest()
	return l, nil
}

func (l *logReader) position(token bson.Raw) string { return tokenData(token) + "@" + l.digest }

// start opens the stream after a position or, given "", at the oldest entry of the oplog.
func (l *logReader) start(ctx context.Context, position string) error {
	if position == "" {
		return l.startAtOldest(ctx)
	}
	token, digest, ok := strings.Cut(position, "@")
	if !ok {
		return cdc.ForeignPositionError(position)
	}
	if err := l.catalog.checkUnchanged(digest); err != nil {
		return err
	}
	if err := l.catalog.check(); err != nil {
		return err
	}
	return l.watch(ctx, options.ChangeStream().SetResumeAfter(bson.M{"_data": token}))
}

func (l *logReader) startAtOldest(ctx context.Context) error {
	if err := l.catalog.check(); err != nil {
		return err
	}
	var oldest struct {
		Time bson.Timestamp `bson:"ts"`
	}
	err := l.db.Client().Database("local").Collection("oplog.rs").FindOne(ctx, bson.M{}).Decode(&oldest)
	if errors.Is(err, mongo.ErrNoDocuments) || hasCode(err, unauthorized, atlasError) {
		return changelog.Fatalf("a replay from the start must read local.oplog.rs, which this user or this cluster does not allow; " +
			"start with the option Snapshot, which needs no such right")
	} else if err != nil {
		return err
	}
	l.noRowsYet = true
	return l.watch(ctx, options.ChangeStream().SetStartAtOperationTime(&oldest.Time))
}

// watch opens the stream, with only the events and fields that are needed.
func (l *logReader) watch(ctx context.Context, o *options.ChangeStreamOptionsBuilder) (err error) {
	wanted := bson.M{"operationType": 1, "ns": 1, "to": 1, "clusterTime": 1, "wallTime": 1, "txnNumber": 1, "documentKey": 1}
	for _, path := range imagePaths(l.plan.Watches) {
		// An update may give a watched field a new value, which only the image after it has for certain.
		o.SetFullDocumentBeforeChange(options.WhenAvailable).SetFullDocument(options.WhenAvailable)
		wanted["fullDocumentBeforeChange."+path] = 1
		wanted["fullDocument."+path] = 1
	}
	views := slices.Collect(maps.Keys(l.catalog.views))
	if len(views) > 0 && l.wireVersion >= viewEventsWireVersion {
		o.SetShowExpandedEvents(true)
	}
	followed := bson.M{"$in": append(l.plan.watched(), views...)}
	l.stream, err = l.db.Watch(ctx, []bson.M{
		{"$match": bson.M{"$or": []bson.M{{"ns.coll": followed}, {"to.coll": followed}, {"operationType": "invalidate"}}}},
		{"$project": wanted},
	}, o.SetMaxAwaitTime(awaitTime))
	return err
}

// imagePaths returns what to project from the images of documents.
func imagePaths(watches []cdc.Watch) []string {
	var paths []string
	for _, w := range watches {
		if needsImages(w) {
			paths = append(paths, w.Columns...)
		}
	}
	return projectable(paths)
}
