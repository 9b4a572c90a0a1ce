package mongodb

import (
	"context"
	"fmt"
	"io"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

const (
	// maxBatch is the most documents to ask for at once.
	maxBatch = 10_000
	// snapshotWireVersion is that of MongoDB 5.0, the first with snapshot reads.
	snapshotWireVersion = 13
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
	c, err := connect(ctx, config, a.Database(), preferred(config))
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

func (m *snapshot) Prepare(ctx context.Context, text string) error {
	q, err := parseQuery(text)
	if err != nil {
		return err
	}
	// A misspelt collection would read as an empty one.
	for _, name := range q.collections() {
		found, err := m.db.ListCollectionNames(ctx, doc("name", name), options.ListCollections().SetAuthorizedCollections(true))
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return fmt.Errorf("there is no collection %q that this user may read", name)
		}
	}
	return nil
}

// PrepareUnfiltered has nothing to check, as there is no row-level security.
func (*snapshot) PrepareUnfiltered(context.Context, string) error { return nil }

// parseRange returns the query for the results of another that lie in a range.
func parseRange(text string, r database.Range) (query, error) {
	q, err := parseQuery(text)
	if err != nil {
		return q, err
	}
	var conditions []bson.D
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
	return q.where(conditions...), nil
}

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

// first returns nil if a query has no results.
func (m *snapshot) first(ctx context.Context, q query) (found bson.Raw, err error) {
	err = m.db.Client().UseSessionWithOptions(ctx, sessionAt(m.at), func(ctx context.Context) error {
		found, err = q.first(ctx, m.db)
		return err
	})
	return found, explainSnapshot(err)
}

func (m *snapshot) Count(ctx context.Context, text string, r database.Range) (int64, error) {
	q, err := parseRange(text, r)
	if err != nil {
		return 0, err
	}
	found, err := m.first(ctx, q.then(stage{"$count", "n"}))
	if found == nil {
		return 0, err
	}
	return found.Lookup("n").AsInt64(), nil
}

func (m *snapshot) KeyAfter(ctx context.Context, text string, r database.Range, skip int64) (string, error) {
	q, err := parseRange(text, database.Range{Since: r.Since})
	if err != nil {
		return "", err
	}
	above := doc("$ne", nil)
	if r.From != "" {
		above = doc("$gt", bound(r.From))
	} else if r.Key == "_id" && q.isFilter {
		above = doc("$gt", bson.MinKey{})
	}
	// With only the key to return, the server need not leave its index.
	keys := q.where(doc(r.Key, above)).then(stage{"$sort", doc(r.Key, 1)}, stage{"$skip", skip}, only(r.Key))
	found, err := m.first(ctx, keys)
	if err != nil {
		return "", err
	}
	if found == nil {
		// The keys may have run out, or the key may be misspelt, which would make everything one range.
		if found, err = m.first(ctx, q.unfiltered().where(doc(r.Key, doc("$exists", true)))); found != nil || err != nil {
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

func (m *snapshot) HoldsTimes(ctx context.Context, text, field string) (bool, error) {
	q, err := parseQuery(text)
	if err != nil {
		return false, err
	}
	found, err := m.first(ctx, q.unfiltered().where(doc(field, doc("$type", "date"))))
	if found != nil || err != nil || q.isFilter {
		return found != nil, err
	}
	// A pipeline without results says nothing of its fields.
	found, err = m.first(ctx, q)
	return found == nil, err
}

func (m *snapshot) Rows(ctx context.Context, text string, r database.Range) (database.Cursor, error) {
	q, err := parseRange(text, r)
	if err != nil {
		return nil, err
	}
	session, err := m.db.Client().StartSession(sessionAt(m.at))
	if err != nil {
		return nil, err
	}
	ctx = mongo.NewSessionContext(ctx, session)
	found, err := q.open(ctx, m.db, m.batch)
	if err != nil {
		session.EndSession(ctx)
		return nil, explainSnapshot(err)
	}
	return &cursor{ctx, found}, nil
}

// cursor is a result in a session of its own, which its context holds.
type cursor struct {
	ctx   context.Context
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
	closeCursor(c.ctx, c.found)
	mongo.SessionFromContext(c.ctx).EndSession(c.ctx)
}
