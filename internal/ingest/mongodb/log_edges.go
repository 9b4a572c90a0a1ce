package mongodb

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// FindEdges asks the primary, since another member may be behind the one that the stream reads.
func (l *logReader) FindEdges(ctx context.Context, t cdc.Table, wanted []cdc.Ends) (found []cdc.FoundEdge, err error) {
	ctx, cancel := context.WithTimeout(ctx, cdc.SilenceLimit)
	defer cancel()
	var conditions []bson.D
	for _, ends := range wanted {
		conditions = append(conditions, append(doc(t.Keys[0], doc("$in", valuesOf(ends[0]))), doc(t.Keys[1], doc("$in", valuesOf(ends[1])))...))
	}
	cursor, err := l.db.Collection(t.Name, options.Collection().SetReadPreference(readpref.Primary())).Find(ctx, doc("$or", conditions))
	if err != nil {
		return nil, err
	}
	defer cursor.Close(ctx)
	for cursor.Next(ctx) {
		row, err := rowOf(t, cursor.Current, false)
		if err != nil {
			return nil, err
		}
		found = append(found, cdc.FoundEdge{Ends: cdc.Ends{textOf(row.Key[0]), textOf(row.Key[1])}, Weight: textOf(row.Weight)})
	}
	return found, cursor.Err()
}

// valuesOf returns the values that are read as an id. A field has no type that could choose among them.
func valuesOf(id string) []any {
	values := []any{id}
	if n, err := strconv.ParseInt(id, 10, 64); err == nil {
		values = append(values, n)
	} else if n, err := bson.ParseDecimal128(id); err == nil {
		values = append(values, n)
	}
	if object, err := bson.ObjectIDFromHex(id); err == nil {
		values = append(values, object)
	}
	if data, err := hex.DecodeString(strings.ReplaceAll(id, "-", "")); err == nil {
		for _, subtype := range []byte{bson.TypeBinaryGeneric, bson.TypeBinaryUUIDOld, bson.TypeBinaryUUID} {
			values = append(values, bson.Binary{Subtype: subtype, Data: data})
		}
	}
	return values
}

// textOf returns a value of JSON as text, and null as "".
func textOf(value []byte) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
