package mongodb

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

const uuidBytes = 16

var errBSON = errors.New("the server sent a malformed document")

// appendDocument translates BSON straight to JSON, which is much faster than decoding it first.
func appendDocument(dst, document []byte, isArray bool) ([]byte, error) {
	const lengthBytes = 4
	if len(document) <= lengthBytes {
		return dst, errBSON
	}
	brackets := "{}"
	if isArray {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for rest := document[lengthBytes : len(document)-1]; len(rest) > 0; {
		name, after, _ := bytes.Cut(rest[1:], []byte{0})
		value, after, ok := bsoncore.ReadValue(after, bsoncore.Type(rest[0]))
		if !ok {
			return dst, errBSON
		}
		if !isArray {
			dst = append(rowjson.AppendString(dst, name), ':')
		}
		var err error
		if dst, err = appendValue(dst, value); err != nil {
			return dst, err
		}
		rest = after
		if len(rest) > 0 {
			dst = append(dst, ',')
		}
	}
	return append(dst, brackets[1]), nil
}

func appendValue(dst []byte, v bsoncore.Value) ([]byte, error) {
	switch v.Type {
	case bsoncore.TypeString, bsoncore.TypeSymbol:
		// A length comes before the text, and a zero after it.
		if len(v.Data) < 5 {
			return dst, errBSON
		}
		return rowjson.AppendString(dst, v.Data[4:len(v.Data)-1]), nil
	case bsoncore.TypeEmbeddedDocument, bsoncore.TypeArray:
		return appendDocument(dst, v.Data, v.Type == bsoncore.TypeArray)
	case bsoncore.TypeObjectID:
		return rowjson.AppendHex(dst, v.Data), nil
	case bsoncore.TypeInt32, bsoncore.TypeInt64:
		return strconv.AppendInt(dst, v.AsInt64(), 10), nil
	case bsoncore.TypeDouble:
		return rowjson.AppendFloat(dst, v.Double(), 64), nil
	case bsoncore.TypeDecimal128:
		return rowjson.AppendNumber(dst, []byte(bson.NewDecimal128(v.Decimal128()).String())), nil
	case bsoncore.TypeBoolean:
		return strconv.AppendBool(dst, v.Boolean()), nil
	case bsoncore.TypeDateTime:
		return appendTime(dst, time.UnixMilli(v.DateTime())), nil
	case bsoncore.TypeTimestamp:
		seconds, _ := v.Timestamp()
		return appendTime(dst, time.Unix(int64(seconds), 0)), nil
	case bsoncore.TypeNull, bsoncore.TypeUndefined:
		return append(dst, "null"...), nil
	case bsoncore.TypeBinary:
		subtype, data, ok := v.BinaryOK()
		if !ok {
			return dst, errBSON
		}
		if subtype == bson.TypeBinaryUUID && len(data) == uuidBytes {
			return rowjson.AppendUUID(dst, data), nil
		}
		return rowjson.AppendHex(dst, data), nil
	}
	return rowjson.AppendString(dst, []byte(v.String())), nil
}

func appendTime(dst []byte, t time.Time) []byte {
	return append(t.UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
}
