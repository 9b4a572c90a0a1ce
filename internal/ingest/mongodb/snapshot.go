package mongodb

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

const (
	// maxBatch is the most documents to ask for at once.
	maxBatch = 10_000
	// snapshotWireVersion is that of MongoDB 5.0, the first with snapshot reads.
	snapshotWireVersion = 13
	// snapshotTooOld is the server's error code for a cluster time that it has forgotten.
	snapshotTooOld = 239
)

// snapshot reads in any number of sessions, all at one cluster time.
type snapshot struct {
	*conn
	// at is zero if the server cannot give a snapshot.
	at    bson.Timestamp
	batch int32
}

// OpenSnapshot connects and takes a snapshot. If the server cannot give one, it says so
// through o.Notice and reads without.
func OpenSnapshot(ctx context.Context, a database.Address, o database.Options) (database.Snapshot, error) {
	config, err := configure(a)
	if err != nil {
		return nil, err
	}
	c, err := connect(ctx, config, a.Database(), cmp.Or(config.ReadPreference, readpref.Primary()))
	if err != nil {
		return nil, err
	}
	m := &snapshot{conn: c, batch: maxBatch}
	if o.RowsPerSecond > 0 {
		// The server drops a cursor that is left idle for long, so fetch about once a second.
		m.batch = int32(min(maxBatch, 2+o.RowsPerSecond))
	}
	const consequence = "%s: no snapshot, since %s; a document that changes during the read may be missed or read twice"
	switch {
	case config.ReadConcern != nil && config.ReadConcern.Level != "snapshot":
		o.Notice(fmt.Sprintf(consequence, a.Redacted(), "the URL sets readConcernLevel"))
	case c.now.IsZero() || c.wireVersion < snapshotWireVersion:
		o.Notice(fmt.Sprintf(consequence, a.Redacted(), "that takes a replica set of MongoDB 5.0 or later"))
	default:
		m.at = c.now
	}
	return m, nil
}

func explainSnapshot(err error) error {
	if hasCode(err, snapshotTooOld) {
		return fmt.Errorf("%w; raise the server's minSnapshotHistoryWindowInSeconds, "+
			"or add readConcernLevel=majority to the URL to read without a snapshot", err)
	}
	return err
}

// parseQuery takes apart `members {"active": true}`.
func parseQuery(query string) (collection string, filter bson.D, err error) {
	collection, text, filtered := strings.Cut(query, "{")
	collection = strings.TrimSpace(collection)
	if collection == "" {
		return "", nil, errors.New(`the query must start with a collection, as members {"active": true} does`)
	}
	if !filtered {
		return collection, bson.D{}, nil
	}
	// The driver would ignore whatever follows the first object.
	var object json.RawMessage
	filter = bson.D{}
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

// PrepareUnfiltered has nothing to check, as there is no row-level security.
func (*snapshot) PrepareUnfiltered(context.Context, string) error { return nil }

// read is a collection and a filter, in a session of their own.
type read struct {
	ctx        context.Context
	collection *mongo.Collection
	filter     bson.D
}

func (m *snapshot) begin(ctx context.Context, query string, r database.Range, conditions ...bson.D) (*read, error) {
	name, filter, err := parseQuery(query)
	if err != nil {
		return nil, err
	}
	if r.From != "" {
		conditions = append(conditions, doc(r.Key, doc("$gte", bound(r.From))))
	}
	if r.To != "" {
		// $lt would miss keys that are absent or of another type.
		conditions = append(conditions, doc(r.Key, doc("$not", doc("$gte", bound(r.To)))))
	}
	if r.Since.Field != "" {
		conditions = append(conditions, doc(r.Since.Field, doc("$gte", r.Since.Time)))
	}
	if len(conditions) > 0 {
		filter = doc("$and", append(conditions, filter))
	}
	config := options.Session()
	if !m.at.IsZero() {
		config.SetSnapshot(true).SetSnapshotTime(m.at)
	}
	session, err := m.db.Client().StartSession(config)
	if err != nil {
		return nil, err
	}
	return &read{ctx: mongo.NewSessionContext(ctx, session), collection: m.db.Collection(name), filter: filter}, nil
}

func (r *read) end() { mongo.SessionFromContext(r.ctx).EndSession(r.ctx) }

// bound is a bound of a Range: a key in canonical extended JSON, which keeps its type.
type bound string

// MarshalBSONValue lets a bound stand in a filter.
func (b bound) MarshalBSONValue() (byte, []byte, error) {
	var holder bson.Raw
	if err := bson.UnmarshalExtJSON([]byte(`{"key":`+b+`}`), true, &holder); err != nil {
		return 0, nil, err
	}
	key := holder.Lookup("key")
	return byte(key.Type), key.Value, nil
}

func (m *snapshot) Count(ctx context.Context, query string, r database.Range) (int64, error) {
	read, err := m.begin(ctx, query, r)
	if err != nil {
		return 0, err
	}
	defer read.end()
	n, err := read.collection.CountDocuments(read.ctx, read.filter)
	return n, explainSnapshot(err)
}

// findOne returns nil if no document matches.
func (m *snapshot) findOne(ctx context.Context, query string, r database.Range, condition bson.D, o *options.FindOneOptionsBuilder) (bson.Raw, error) {
	read, err := m.begin(ctx, query, r, condition)
	if err != nil {
		return nil, err
	}
	defer read.end()
	found, err := read.collection.FindOne(read.ctx, read.filter, o).Raw()
	if errors.Is(err, mongo.ErrNoDocuments) {
		return nil, nil
	}
	return found, explainSnapshot(err)
}

func (m *snapshot) KeyAfter(ctx context.Context, query string, r database.Range, skip int64) (string, error) {
	above := doc("$gt", bson.MinKey{})
	if r.From != "" {
		above = doc("$gt", bound(r.From))
	} else if r.Key != "_id" {
		above = doc("$ne", nil)
	}
	// With only the key to return, the server need not leave its index.
	only := doc(r.Key, 1)
	if r.Key != "_id" {
		only = append(only, doc("_id", 0)...)
	}
	found, err := m.findOne(ctx, query, database.Range{Since: r.Since}, doc(r.Key, above),
		options.FindOne().SetSort(doc(r.Key, 1)).SetSkip(skip).SetProjection(only))
	if err != nil {
		return "", err
	}
	if found == nil {
		// The keys may have run out, or the key may be misspelt, which would make everything one range.
		exists, err := m.anyDocument(ctx, query, doc(r.Key, doc("$exists", true)))
		if exists || err != nil {
			return "", err
		}
		return "", fmt.Errorf("no document has %q, so it cannot be the key", r.Key)
	}
	key, err := found.LookupErr(strings.Split(r.Key, ".")...)
	if err != nil || key.Type == bson.TypeArray {
		return "", fmt.Errorf("%q holds arrays, so it cannot be the key", r.Key)
	}
	return key.String(), nil
}

func (m *snapshot) HoldsTimes(ctx context.Context, query, field string) (bool, error) {
	return m.anyDocument(ctx, query, doc(field, doc("$type", "date")))
}

// anyDocument reports whether a document of the query's collection meets a condition,
// whatever the query's filter.
func (m *snapshot) anyDocument(ctx context.Context, query string, condition bson.D) (bool, error) {
	collection, _, _ := strings.Cut(query, "{")
	found, err := m.findOne(ctx, collection, database.Range{}, condition, options.FindOne())
	return found != nil, err
}

func (m *snapshot) Rows(ctx context.Context, query string, r database.Range) (database.Cursor, error) {
	read, err := m.begin(ctx, query, r)
	if err != nil {
		return nil, err
	}
	found, err := read.collection.Find(read.ctx, read.filter, options.Find().SetBatchSize(m.batch))
	if err != nil {
		read.end()
		return nil, explainSnapshot(err)
	}
	return &cursor{read, found}, nil
}

type cursor struct {
	*read
	found *mongo.Cursor
}

func (c *cursor) AppendNext(dst []byte) ([]byte, error) {
	if c.found.Next(c.ctx) {
		return appendDocument(dst, c.found.Current, false)
	}
	if err := c.found.Err(); err != nil {
		return dst, fmt.Errorf("fetching more: %w", explainSnapshot(err))
	}
	return dst, io.EOF
}

func (c *cursor) Close() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), database.CloseTimeout)
	defer cancel()
	_ = c.found.Close(ctx) // the server drops an idle cursor anyway
	c.end()
}
