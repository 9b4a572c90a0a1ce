package mongodb

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

const (
	// mongoBatch is the most documents to ask for at once.
	maxBatch = 10_000
	// snapshotWireVersion is that of MongoDB 5.0.
	snapshotWireVersion = 13
	snapshotTooOld      = 239
)

// mongoServer reads in any number of sessions, all at one cluster time.
type snapshot struct {
	db *mongo.Database
	// at is zero if there is no snapshot.
	at    bson.Timestamp
	batch int32
}

// configure returns the driver's settings.
func configure(a database.Address) (*options.ClientOptions, error) {
	if a.Path == "" {
		return nil, errors.New("the URL names no database, as mongodb://host/app does")
	}
	withPassword := a
	if a.User != "" && a.Password != "" {
		// The driver wants one in the URL if that names a mechanism.
		withPassword.User += ":withheld"
	}
	config := options.Client().SetAppName("tsute").SetServerSelectionTimeout(database.ConnectTimeout).ApplyURI(withPassword.URL())
	if config.Auth != nil && config.Auth.PasswordSet {
		config.Auth.Password = a.Password
	}
	return config, config.Validate()
}

// MongoHello is a server's answer to the command hello.
type hello struct {
	WireVersion int            `bson:"maxWireVersion"`
	Operation   bson.Timestamp `bson:"operationTime"`
	LastWrite   struct {
		OpTime struct {
			Time bson.Timestamp `bson:"ts"`
		} `bson:"opTime"`
	} `bson:"lastWrite"`
}

// Time is the cluster time of the server's latest write, or zero on a standalone server.
// A member that has just started reports only lastWrite, and a router only operationTime.
func (h hello) Time() bson.Timestamp { return cmp.Or(h.Operation, h.LastWrite.OpTime.Time) }

func OpenSnapshot(ctx context.Context, a database.Address, o database.Options) (database.Snapshot, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	client, err := mongo.Connect(config)
	if err != nil {
		return nil, err
	}
	m := &snapshot{db: client.Database(a.Database()), batch: maxBatch}
	if o.RowsPerSecond > 0 {
		// The server drops a cursor that is left idle for long.
		m.batch = int32(min(maxBatch, 2+o.RowsPerSecond))
	}
	var hello hello
	ask := options.RunCmd().SetReadPreference(cmp.Or(config.ReadPreference, readpref.Primary()))
	if err := m.db.RunCommand(ctx, doc("hello", 1), ask).Decode(&hello); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	const consequence = "%s: no snapshot, since %s; a document that changes during the read may be missed or read twice"
	switch {
	case config.ReadConcern != nil && config.ReadConcern.Level != "snapshot":
		o.Notice(fmt.Sprintf(consequence, a.Redacted(), "the URL sets readConcernLevel"))
	case hello.Time().IsZero() || hello.WireVersion < snapshotWireVersion:
		o.Notice(fmt.Sprintf(consequence, a.Redacted(), "that takes a replica set of MongoDB 5.0 or later"))
	default:
		m.at = hello.Time()
	}
	return m, nil
}

func (m *snapshot) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), database.CloseTimeout)
	defer cancel()
	return m.db.Client().Disconnect(ctx)
}

func doc(key string, value any) bson.D { return bson.D{{Key: key, Value: value}} }

// HasMongoCode reports whether an error is the server's, with one of some codes.
func hasCode(err error, codes ...int) bool {
	failure, ok := errors.AsType[mongo.ServerError](err)
	return ok && slices.ContainsFunc(codes, failure.HasErrorCode)
}

func explainSnapshot(err error) error {
	if hasCode(err, snapshotTooOld) {
		return fmt.Errorf("%w; raise the server's minSnapshotHistoryWindowInSeconds, "+
			"or add readConcernLevel=majority to the URL to read without a snapshot", err)
	}
	return err
}

// parseMongoQuery takes apart `members {"active": true}`.
func parseQuery(query string) (collection string, filter bson.D, err error) {
	collection, text, filtered := strings.Cut(query, "{")
	collection, filter = strings.TrimSpace(collection), bson.D{}
	if collection == "" {
		return "", nil, errors.New(`the query must start with a collection, as members {"active": true} does`)
	}
	if !filtered {
		return collection, filter, nil
	}
	// The driver would ignore whatever follows the first object.
	var object json.RawMessage
	if err = json.Unmarshal([]byte("{"+text), &object); err == nil {
		err = bson.UnmarshalExtJSON(object, false, &filter)
	}
	if err != nil {
		return "", nil, fmt.Errorf(`the filter is not extended JSON, such as {"joined": {"$gte": {"$date": "2026-03-01T00:00:00Z"}}}: %w`, err)
	}
	return collection, filter, nil
}

func (m *snapshot) Prepare(ctx context.Context, query string) error {
	name, _, err := parseQuery(query)
	if err != nil {
		return err
	}
	// A misspelt collection would read as an empty one.
	names, err := m.db.ListCollectionNames(ctx, doc("name", name), options.ListCollections().SetAuthorizedCollections(true))
	if err == nil && len(names) == 0 {
		return fmt.Errorf("there is no collection %q that this user may read", name)
	}
	return err
}
