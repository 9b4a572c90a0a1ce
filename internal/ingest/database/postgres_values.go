package database

import (
	"bytes"
	"context"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

func isPostgresTime(oid uint32) bool {
	return oid == pgtype.DateOID || oid == pgtype.TimestampOID || oid == pgtype.TimestamptzOID
}

// PostgresTypes are a database's types that are made of another, by OID.
type PostgresTypes map[uint32]derivedType

// derivedType is an array of its base, or else a domain over it.
type derivedType struct {
	base    uint32
	isArray bool
}

// ReadPostgresTypes returns the types that a database has now.
func ReadPostgresTypes(ctx context.Context, conn *pgconn.PgConn) (PostgresTypes, error) {
	const query = `SELECT oid, typelem, true FROM pg_catalog.pg_type WHERE typinput = 'array_in'::regproc AND typdelim = ','
		UNION ALL SELECT oid, typbasetype, false FROM pg_catalog.pg_type WHERE typtype = 'd'`
	result := conn.ExecParams(ctx, query, nil, nil, nil, nil).Read()
	types := PostgresTypes{}
	for _, row := range result.Rows {
		types[ParseOID(string(row[0]))] = derivedType{ParseOID(string(row[1])), string(row[2]) == "t"}
	}
	return types, result.Err
}

// ParseOID reads an OID that the server wrote.
func ParseOID(text string) uint32 {
	oid, _ := strconv.ParseUint(text, 10, 32)
	return uint32(oid)
}

// Encoder returns that of a type, for one goroutine.
func (t PostgresTypes) Encoder(oid uint32) Encoder {
	switch oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		return appendNumber
	case pgtype.BoolOID:
		return appendPostgresBool
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return appendTimestamp
	case pgtype.JSONOID, pgtype.JSONBOID:
		return appendJSON
	case pgtype.ByteaOID:
		return func(dst, text []byte) []byte { return AppendString(dst, bytes.TrimPrefix(text, []byte(`\x`))) }
	}
	derived, ok := t[oid]
	switch {
	case !ok:
		return AppendString
	case derived.isArray:
		return (&arrayEncoder{item: t.Encoder(derived.base)}).append
	}
	return t.Encoder(derived.base)
}

func appendPostgresBool(dst, text []byte) []byte {
	if string(text) == "t" {
		return append(dst, "true"...)
	}
	return append(dst, "false"...)
}

// arrayEncoder translates arrays such as {{a,"b \"c\""},{NULL,d}}.
type arrayEncoder struct {
	item     Encoder
	unquoted []byte
}

func (a *arrayEncoder) append(dst, text []byte) []byte {
	// Subscripts that do not start at 1 come first, as in [0:1]={a,b}.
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
