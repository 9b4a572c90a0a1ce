package mongodb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// pairsPerQuery is kept low, since a query finds every pair among the ends that it asks for.
const pairsPerQuery = 200

// view reads at one cluster time. That holds nothing on the server, so there is nothing to close.
type view struct {
	log *logReader
	at  bson.Timestamp
}

// View takes the latest time that a majority has, since the server may have forgotten that of the commits.
func (l *logReader) View(ctx context.Context, commits []any) (cdc.View, error) {
	v := &view{log: l, at: l.viewed}
	for _, commit := range commits {
		if at := commit.(bson.Timestamp); at.After(v.at) {
			v.at = at
		}
	}
	return v, v.advance(ctx)
}

// advance moves the view to the latest time that a majority has.
func (v *view) advance(ctx context.Context) error {
	at, err := v.log.committedTime(ctx, v.at)
	if err == nil {
		v.at, v.log.viewed = at, at
	}
	return err
}

// committedTime waits until a majority has some time, and returns the latest that it then has.
func (l *logReader) committedTime(ctx context.Context, earliest bson.Timestamp) (bson.Timestamp, error) {
	ctx, cancel := context.WithTimeout(ctx, cdc.SilenceLimit)
	defer cancel()
	var reply struct {
		Cursor struct {
			At bson.Timestamp `bson:"atClusterTime"`
		}
	}
	err := l.db.RunCommand(ctx, bson.D{
		{Key: "find", Value: l.plan.Watches[0].Table},
		{Key: "filter", Value: doc("_id", bson.MinKey{})},
		{Key: "singleBatch", Value: true},
		{Key: "readConcern", Value: bson.M{"level": "snapshot", "afterClusterTime": earliest}},
	}, options.RunCmd().SetReadPreference(l.member)).Decode(&reply)
	return reply.Cursor.At, err
}

func (v *view) Offset() uint64 { return offsetOf(v.at) }

func (v *view) Sees(commit any) bool { return !commit.(bson.Timestamp).After(v.at) }

func (*view) Close() {}

// each calls use with every result of a query, perhaps more than once.
//
// The server forgets a time after some minutes. A round that lasts longer goes on at a later one, and
// a query that lasts longer by itself reads without a snapshot. Whatever has changed in between
// is in the log, so the next round reads it again.
func (v *view) each(ctx context.Context, q query, use func(bson.Raw) error) error {
	// A collection that has gone reads as an empty one, which would lift the blocks that it had.
	if err := v.log.unlogged.Load(); err != nil {
		return *err
	}
	err := v.eachInSnapshot(ctx, q, use)
	if !isForgotten(err) {
		return err
	}
	if err := v.advance(ctx); err != nil {
		return err
	}
	if err = v.eachInSnapshot(ctx, q, use); !isForgotten(err) {
		return err
	}
	return v.eachCommitted(ctx, q, use)
}

func isForgotten(err error) bool { return hasCode(err, snapshotTooOld, snapshotUnavailable) }

func (v *view) eachInSnapshot(ctx context.Context, q query, use func(bson.Raw) error) error {
	return v.log.db.Client().UseSessionWithOptions(ctx, sessionAt(v.at), func(ctx context.Context) error {
		return q.each(ctx, v.log.db, use)
	})
}

// eachCommitted reads what a majority has, as of the view's time or later.
func (v *view) eachCommitted(ctx context.Context, q query, use func(bson.Raw) error) error {
	client := v.log.db.Client()
	db := client.Database(v.log.db.Name(), options.Database().SetReadConcern(readconcern.Majority()))
	return client.UseSession(ctx, func(ctx context.Context) error {
		if err := mongo.SessionFromContext(ctx).AdvanceOperationTime(&v.at); err != nil {
			return err
		}
		return q.each(ctx, db, use)
	})
}

func (v *view) Touched(ctx context.Context, w cdc.Watch, rows [][]cdc.Value, use func(cdc.Value)) error {
	if err := v.touched(ctx, w, rows, use); err != nil {
		return fmt.Errorf("the query that watches %s: %w", w.Table, err)
	}
	return nil
}

func (v *view) touched(ctx context.Context, w cdc.Watch, rows [][]cdc.Value, use func(cdc.Value)) error {
	p := v.log.plan
	unbound := p.watchQueries[w.Query]
	for _, q := range bindRows(unbound, w.Columns, rows) {
		var hasResult, hasID bool
		err := v.each(ctx, q.then(only(p.ID)), func(result bson.Raw) error {
			hasResult = true
			for _, id := range keysAt(result, p.ID) {
				hasID = hasID || !id.IsNull()
				use(id)
			}
			return nil
		})
		if err == nil && hasResult && !hasID {
			// Some documents may lack an id, but if all do, the watch would never touch anything.
			if unbound.isFilter {
				q = unbound
			}
			_, err = checkField(ctx, v.log.db, q, p.ID, giveIDsAdvice)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *view) Documents(ctx context.Context, ids []cdc.Value, use func(id string, object []byte)) error {
	p := v.log.plan
	var object []byte
	err := v.each(ctx, p.parts[cdc.Documents].narrow(p.ID, spellings(ids)), func(result bson.Raw) (err error) {
		v.log.foundID = true
		if object, err = appendDocument(object[:0], result, false); err == nil {
			use(idAt(result, p.ID).Text, object)
		}
		return err
	})
	if err == nil && !v.log.foundID {
		// There may have been no document to check when the snapshot was taken.
		v.log.foundID, err = checkField(ctx, v.log.db, p.parts[cdc.Documents], p.ID, schemaIDAdvice)
	}
	if err != nil {
		return fmt.Errorf("the query of the documents: %w", err)
	}
	return nil
}

func (v *view) Pairs(ctx context.Context, part cdc.Part, wanted [][2]cdc.Value, use func(cdc.Pair)) error {
	for some := range slices.Chunk(wanted, pairsPerQuery) {
		if err := v.pairs(ctx, part, some, use); err != nil {
			return fmt.Errorf("reading %s: %w", v.log.plan.Pairs(part).Table, err)
		}
	}
	return nil
}

// pairs asks for any of the first ends with any of the second, which is far easier to plan
// than a condition for each pair.
func (v *view) pairs(ctx context.Context, part cdc.Part, wanted [][2]cdc.Value, use func(cdc.Pair)) error {
	source := v.log.plan.Pairs(part)
	from, to := source.Columns[0], source.Columns[1]
	isWanted := map[[2]string]bool{}
	var froms, tos []cdc.Value
	for _, ends := range wanted {
		isWanted[[2]string{ends[0].Text, ends[1].Text}] = true
		froms = append(froms, ends[0])
		tos = append(tos, ends[1])
	}
	q := v.log.plan.parts[part].where(doc(from, doc("$in", spellings(froms))), doc(to, doc("$in", spellings(tos))))
	return v.each(ctx, q, func(result bson.Raw) error {
		pair := cdc.Pair{Ends: [2]string{idAt(result, from).Text, idAt(result, to).Text}}
		if !isWanted[pair.Ends] {
			return nil
		}
		if weight := bsoncore.Document(result).Lookup(strings.Split(source.Weight, ".")...); source.Weight != "" && weight.Type != 0 {
			encoded, err := appendValue(nil, weight)
			if err != nil {
				return err
			}
			pair.Weight = string(encoded)
		}
		use(pair)
		return nil
	})
}
