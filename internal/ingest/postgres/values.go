package postgres

import (
	"bytes"
	"context"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// derivedTypes are a database's arrays and domains, by OID.
type derivedTypes map[uint32]derivedType

// derivedType is an array of its base, or else a domain over it.
type derivedType struct {
	base    uint32
	isArray bool
}

// read adds the types that the database has at present.
func (t derivedTypes) read(ctx context.Context, conn *pgconn.PgConn) error {
	const query = `SELECT oid, typelem, true FROM pg_catalog.pg_type WHERE typinput = 'array_in'::regproc AND typdelim = ','
		UNION ALL SELECT oid, typbasetype, false FROM pg_catalog.pg_type WHERE typtype = 'd'`
	rows, err := queryText(ctx, conn, query)
	for _, row := range rows {
		t[parseOID(row[0])] = derivedType{parseOID(row[1]), row[2] == "t"}
	}
	return err
}

// parseOID reads an OID that the server wrote.
func parseOID(text string) uint32 {
	oid, _ := strconv.ParseUint(text, 10, 32)
	return uint32(oid)
}

// encoder returns the encoder of a type, which only one goroutine may use.
func (t derivedTypes) encoder(oid uint32) rowjson.Encoder {
	switch oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		return rowjson.AppendNumber
	case pgtype.BoolOID:
		return appendBool
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return rowjson.AppendTimestamp
	case pgtype.JSONOID, pgtype.JSONBOID:
		return rowjson.AppendJSON
	case pgtype.ByteaOID:
		return func(dst, text []byte) []byte { return rowjson.AppendString(dst, bytes.TrimPrefix(text, []byte(`\x`))) }
	}
	derived, ok := t[oid]
	switch {
	case !ok:
		return rowjson.AppendString
	case derived.isArray:
		return (&arrayEncoder{item: t.encoder(derived.base)}).append
	}
	return t.encoder(derived.base)
}

func appendBool(dst, text []byte) []byte {
	return strconv.AppendBool(dst, string(text) == "t")
}

// arrayEncoder translates arrays such as {{a,"b \"c\""},{NULL,d}}.
type arrayEncoder struct {
	item     rowjson.Encoder
	unquoted []byte
}

func (a *arrayEncoder) append(dst, text []byte) []byte {
	// Skip the bounds that precede an array whose subscripts do not start at 1, as in [0:1]={a,b}.
	for i := max(0, bytes.IndexByte(text, '{')); i < len(text); i++ {
		switch text[i] {
		case '{':
			dst = append(dst, '[')
		case '}':
			dst = append(dst, ']')
		case ',':
			dst = append(dst, ',')
		case '"':
			a.unquoted = a.unquoted[:0]
			for i++; i < len(text)-1 && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
				a.unquoted = append(a.unquoted, text[i])
			}
			dst = a.item(dst, a.unquoted)
		default:
			start := i
			for i+1 < len(text) && text[i+1] != ',' && text[i+1] != '}' {
				i++
			}
			if item := text[start : i+1]; string(item) == "NULL" {
				dst = append(dst, "null"...)
			} else {
				dst = a.item(dst, item)
			}
		}
	}
	return dst
}
