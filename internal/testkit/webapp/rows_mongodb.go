package webapp

import (
	"context"
	"errors"
	"maps"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

type mongoDatabase struct{ client *mongo.Client }

// openMongo waits for no disk and no standby, just as the SQL servers are set up not to.
func openMongo(s *servers.Server) (database, error) {
	client, err := mongo.Connect(options.Client().ApplyURI(s.URLWithPassword()).SetDirect(true).SetWriteConcern(writeconcern.W1()))
	return mongoDatabase{client}, err
}

func (d mongoDatabase) Close() error { return d.client.Disconnect(context.Background()) }

// transact leaves it to the end of the session to roll back.
func (d mongoDatabase) transact(ctx context.Context, work func(statements) error) error {
	return d.client.UseSession(ctx, func(ctx context.Context) error {
		session := mongo.SessionFromContext(ctx)
		if err := session.StartTransaction(); err != nil {
			return err
		}
		if err := work(mongoStatements{ctx, d.client.Database(servers.Database)}); err != nil {
			return err
		}
		return session.CommitTransaction(ctx)
	})
}

func (mongoDatabase) isConflict(err error) bool {
	labelled, ok := errors.AsType[mongo.LabeledError](err)
	return mongo.IsDuplicateKeyError(err) || ok && labelled.HasErrorLabel("TransientTransactionError")
}

// mongoStatements store the column id as _id. Their context holds the transaction.
type mongoStatements struct {
	ctx context.Context
	db  *mongo.Database
}

func documentOf(row Row) bson.M {
	document := bson.M{}
	maps.Copy(document, row)
	renameKey(document, "id", "_id")
	return document
}

func renameKey(document map[string]any, from, to string) {
	if value, ok := document[from]; ok {
		document[to] = value
		delete(document, from)
	}
}

func (s mongoStatements) find(table string, where Row) (rows []Row, err error) {
	cursor, err := s.db.Collection(table).Find(s.ctx, documentOf(where))
	if err != nil {
		return nil, err
	}
	err = cursor.All(s.ctx, &rows)
	for _, row := range rows {
		if _, isGenerated := row["_id"].(bson.ObjectID); isGenerated {
			delete(row, "_id")
		}
		renameKey(row, "_id", "id")
	}
	return rows, err
}

func (s mongoStatements) insert(table string, rows []Row) error {
	var documents []bson.M
	for _, row := range rows {
		documents = append(documents, documentOf(row))
	}
	_, err := s.db.Collection(table).InsertMany(s.ctx, documents)
	return err
}

func (s mongoStatements) update(table string, where, set Row) (int64, error) {
	result, err := s.db.Collection(table).UpdateMany(s.ctx, documentOf(where), bson.M{"$set": documentOf(set)})
	if err != nil {
		return 0, err
	}
	return result.ModifiedCount, nil
}

func (s mongoStatements) delete(table string, where Row) (int64, error) {
	result, err := s.db.Collection(table).DeleteMany(s.ctx, documentOf(where))
	if err != nil {
		return 0, err
	}
	return result.DeletedCount, nil
}
