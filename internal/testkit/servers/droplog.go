package servers

import (
	"context"
	"errors"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// DropLog makes the server forget its change log so far, once nobody is reading it.
func (s *Server) DropLog(ctx context.Context) error {
	statement := "RESET MASTER"
	switch s.Kind {
	case MongoDB:
		return s.overrunOplog(ctx)
	case Postgres:
		statement = "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots"
	case MySQL:
		statement = "RESET BINARY LOGS AND GTIDS"
	}
	return s.keepTrying(ctx, func(ctx context.Context) error { return s.Run(ctx, statement) })
}

// overrunOplog writes until the oplog, which is cut only at checkpoints, starts
// later than it ended.
func (s *Server) overrunOplog(ctx context.Context) error {
	client, err := connectMongo(s.URLWithPassword())
	if err != nil {
		return err
	}
	defer client.Disconnect(ctx) //nolint:errcheck // nothing is pending
	var newest, oldest struct {
		Time bson.Timestamp `bson:"ts"`
	}
	oplog := client.Database("local").Collection("oplog.rs")
	if err := oplog.FindOne(ctx, bson.M{}, options.FindOne().SetSort(bson.M{"$natural": -1})).Decode(&newest); err != nil {
		return err
	}
	return s.keepTrying(ctx, func(ctx context.Context) error {
		_, err := client.Database("filler").Collection("filler").InsertOne(ctx, bson.M{"bytes": make([]byte, 1<<20)})
		err = errors.Join(err, client.Database("admin").RunCommand(ctx, bson.M{"fsync": 1}).Err(),
			oplog.FindOne(ctx, bson.M{}).Decode(&oldest))
		if err == nil && !oldest.Time.After(newest.Time) {
			return errors.New("the oplog still has its old entries")
		}
		return err
	})
}
