// Package mongodb reads MongoDB: a snapshot (snapshot.go), and the change log from a change
// stream (log.go), whose keys are looked up in a view (view.go). Both run the same queries
// (query.go), and turn BSON into JSON with the same code (values.go).
package mongodb

import (
	"cmp"
	"context"
	"errors"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

// configure returns the driver's settings.
func configure(a database.Address) (*options.ClientOptions, error) {
	if a.Path == "" {
		return nil, errors.New("the URL names no database, as mongodb://host/app does")
	}
	withPassword := a
	if a.User != "" && a.Password != "" {
		// The driver demands a password in a URL that names a mechanism. The real one is set below.
		withPassword.User += ":withheld"
	}
	config := options.Client().SetAppName("tsute").SetServerSelectionTimeout(database.ConnectTimeout).ApplyURI(withPassword.URL())
	if config.Auth != nil && config.Auth.PasswordSet {
		config.Auth.Password = a.Password
	}
	return config, config.Validate()
}

func preferred(config *options.ClientOptions) *readpref.ReadPref {
	return cmp.Or(config.ReadPreference, readpref.Primary())
}

// conn is a client of one database.
type conn struct {
	db *mongo.Database
	// member selects the server that the URL has reads go to.
	member *readpref.ReadPref
	// now is the cluster time of the server's latest write when it was last asked. It is
	// zero on a standalone server.
	now         bson.Timestamp
	wireVersion int
}

// connect opens a client, and asks the member that a preference selects for the time.
func connect(ctx context.Context, config *options.ClientOptions, name string, member *readpref.ReadPref) (*conn, error) {
	client, err := mongo.Connect(config)
	if err != nil {
		return nil, err
	}
	c := &conn{db: client.Database(name), member: preferred(config)}
	if err := c.hello(ctx, member); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// hello updates now and wireVersion.
func (c *conn) hello(ctx context.Context, member *readpref.ReadPref) error {
	var reply struct {
		WireVersion int            `bson:"maxWireVersion"`
		Operation   bson.Timestamp `bson:"operationTime"`
		LastWrite   struct {
			OpTime struct{ TS bson.Timestamp } `bson:"opTime"`
		} `bson:"lastWrite"`
	}
	err := c.db.RunCommand(ctx, doc("hello", 1), options.RunCmd().SetReadPreference(member)).Decode(&reply)
	// A member that has just started reports only lastWrite, and a router only operationTime.
	c.now = cmp.Or(reply.Operation, reply.LastWrite.OpTime.TS)
	c.wireVersion = reply.WireVersion
	return err
}

func (c *conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), database.CloseTimeout)
	defer cancel()
	return c.db.Client().Disconnect(ctx)
}

func doc(key string, value any) bson.D { return bson.D{{Key: key, Value: value}} }

// sessionAt returns the options of a session that reads at a cluster time or, given zero, the present.
// The server can read a capped collection at a cluster time only from version 8.0.
func sessionAt(at bson.Timestamp) *options.SessionOptionsBuilder {
	if at.IsZero() {
		return options.Session()
	}
	return options.Session().SetSnapshot(true).SetSnapshotTime(at)
}

// closeCursor works even once a context has ended.
func closeCursor(ctx context.Context, c *mongo.Cursor) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), database.CloseTimeout)
	defer cancel()
	_ = c.Close(ctx) // the server drops an idle cursor anyway
}
