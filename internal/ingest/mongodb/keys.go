package mongodb

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// keyOf returns a value whose Bound is its BSON type and then its bytes.
func keyOf(v bson.RawValue) cdc.Value {
	if v.IsZero() || v.Type == bson.TypeNull || v.Type == bson.TypeUndefined {
		return cdc.Value{}
	}
	encoded, _ := appendValue(nil, bsoncore.Value{Type: bsoncore.Type(v.Type), Data: v.Value}) // a malformed one is no id
	return cdc.NewValue(encoded, string(append([]byte{byte(v.Type)}, v.Value...)))
}

// valueOf is the reverse of keyOf.
func valueOf(key cdc.Value) bson.RawValue {
	if key.IsNull() {
		return bson.RawValue{Type: bson.TypeNull}
	}
	return bson.RawValue{Type: bson.Type(key.Bound[0]), Value: []byte(key.Bound[1:])}
}

// idAt returns the id at a dotted path. As in a build, an array or an object is none.
func idAt(document bson.Raw, path string) cdc.Value {
	v := document.Lookup(strings.Split(path, ".")...)
	if v.Type == bson.TypeArray || v.Type == bson.TypeEmbeddedDocument {
		return cdc.Value{}
	}
	return keyOf(v)
}

// keysAt returns every value that a dotted path leads to, through any arrays, as a filter would
// find them. If there is none, it returns NULL, which is what a $lookup then joins on.
func keysAt(document bson.Raw, path string) []cdc.Value {
	keys := appendKeys(nil, bson.RawValue{Type: bson.TypeEmbeddedDocument, Value: document}, strings.Split(path, "."))
	if len(keys) == 0 {
		return []cdc.Value{{}}
	}
	return keys
}

func appendKeys(keys []cdc.Value, v bson.RawValue, path []string) []cdc.Value {
	switch {
	case v.Type == bson.TypeArray:
		elements, _ := v.Array().Values() // the driver has checked the reply
		for i, element := range elements {
			if len(path) > 0 && path[0] == strconv.Itoa(i) {
				keys = appendKeys(keys, element, path[1:])
			}
			keys = appendKeys(keys, element, path)
		}
	case v.IsZero():
	case len(path) == 0:
		keys = append(keys, keyOf(v))
	case v.Type == bson.TypeEmbeddedDocument:
		keys = appendKeys(keys, v.Document().Lookup(path[0]), path[1:])
	}
	return keys
}

// combinations returns each way to take one value from every list.
func combinations(lists [][]cdc.Value) [][]cdc.Value {
	rows := [][]cdc.Value{nil}
	for _, list := range lists {
		var longer [][]cdc.Value
		for _, row := range rows {
			for _, v := range list {
				longer = append(longer, append(slices.Clip(row), v))
			}
		}
		rows = longer
	}
	return rows
}

// spellings returns, for an $in, the values that a build would read as some ids. An index knows
// only an id's text, while one collection may hold it as an ObjectId and another as a string.
func spellings(ids []cdc.Value) bson.A {
	values := bson.A{}
	for _, id := range ids {
		text := id.Text
		if len(text) > schema.MaxIDBytes {
			continue
		}
		values = append(values, text)
		if own := valueOf(id); own.Type != bson.TypeString && isPlain(own) {
			values = append(values, own)
		}
		values = appendParsed(values, text)
	}
	return values
}

// appendParsed appends the values of other types that have some text.
func appendParsed(values bson.A, text string) bson.A {
	// The server compares numbers by value, whatever their width.
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		values = append(values, whole)
	} else if number, err := strconv.ParseFloat(text, 64); err == nil {
		values = append(values, number)
	}
	if id, err := bson.ObjectIDFromHex(text); err == nil {
		values = append(values, id)
	} else if data, err := hex.DecodeString(strings.ReplaceAll(text, "-", "")); err == nil && len(data) == uuidBytes {
		for _, subtype := range []byte{bson.TypeBinaryGeneric, bson.TypeBinaryUUIDOld, bson.TypeBinaryUUID} {
			values = append(values, bson.Binary{Subtype: subtype, Data: data})
		}
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		values = append(values, at)
	}
	return values
}

// isPlain reports whether a value means only itself wherever it stands in a filter. In some
// places a regular expression is a pattern, and an object such as {"$ne": null} an operator.
func isPlain(v bson.RawValue) bool {
	if object, ok := v.DocumentOK(); ok {
		first, err := object.IndexErr(0)
		return err != nil || !strings.HasPrefix(first.Key(), "$")
	}
	return v.Type != bson.TypeRegex
}
