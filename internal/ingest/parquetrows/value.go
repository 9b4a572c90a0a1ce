package parquetrows

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// encoder appends the JSON of a value that is not null.
type encoder func(text []byte, v parquet.Value) []byte

// plain writes a value that has no logical type.
func plain(text []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(text, v.Boolean())
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(text, integer(v), 10)
	case parquet.Int96:
		const julianDayOfEpoch = 2440588
		words := v.Int96()
		days := int64(int32(words[2])) - julianDayOfEpoch
		nanoseconds := int64(words[1])<<32 | int64(words[0])
		return appendTime(text, time.Unix(days*secondsPerDay, nanoseconds), time.RFC3339Nano)
	case parquet.Float:
		return appendFloat(text, float64(v.Float()), 32)
	case parquet.Double:
		return appendFloat(text, v.Double(), 64)
	default:
		// Impala and old versions of Spark do not mark their strings as such.
		if v.Kind() == parquet.ByteArray && utf8.Valid(bytesOf(v)) {
			return str(text, v)
		}
		// Other binary, FLOAT16 included, is written as \x and hexadecimal.
		return append(hex.AppendEncode(append(text, `"\\x`...), bytesOf(v)), '"')
	}
}

// bytesOf returns the bytes of a value. A damaged file can label a number as a string, and
// the library would then take the number for a length. So this panics, for explain to report.
func bytesOf(v parquet.Value) []byte {
	if kind := v.Kind(); kind != parquet.ByteArray && kind != parquet.FixedLenByteArray && !v.IsNull() {
		panic(fmt.Sprintf("a column of %v has a logical type that needs bytes", kind))
	}
	return v.ByteArray()
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func unsigned(text []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(text, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(text, v.Uint64(), 10)
}

// appendFloat writes what JSON has no number for as a string. It avoids
// exponents where it can, since pandas makes floats of ids.
func appendFloat(text []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return fmt.Appendf(text, `"%v"`, f)
	case size >= 1e21 || size < 1e-6:
		return strconv.AppendFloat(text, f, 'g', -1, bits)
	}
	return strconv.AppendFloat(text, f, 'f', -1, bits)
}

func decimal(scale int) encoder {
	var n, modulus big.Int
	return func(text []byte, v parquet.Value) []byte {
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			n.SetInt64(integer(v))
		} else {
			b := bytesOf(v)
			n.SetBytes(b)
			if len(b) > 0 && b[0] >= 0x80 { // negative, in two's complement
				n.Sub(&n, modulus.Lsh(big.NewInt(1), uint(8*len(b))))
			}
		}
		if n.Sign() < 0 {
			text = append(text, '-')
		}
		digits := n.Abs(&n).String()
		const longestFraction = 100
		if scale < 0 || scale > longestFraction {
			return fmt.Appendf(text, "%se%d", digits, -scale)
		}
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		text = append(text, digits[:len(digits)-scale]...)
		if scale > 0 {
			text = append(append(text, '.'), digits[len(digits)-scale:]...)
		}
		return text
	}
}

const (
	secondsPerDay = 24 * 60 * 60
	clockLayout   = "15:04:05.999999999"
)

func date(text []byte, v parquet.Value) []byte {
	return appendTime(text, time.Unix(integer(v)*secondsPerDay, 0), time.DateOnly)
}

// moment writes a count of units since the epoch, or since midnight.
func moment(declared format.TimeUnit, layout string) encoder {
	unit := time.Nanosecond
	if declared.Value != nil {
		unit = declared.Value.Duration()
	}
	perSecond := int64(time.Second / unit)
	return func(text []byte, v parquet.Value) []byte {
		n := integer(v)
		return appendTime(text, time.Unix(n/perSecond, n%perSecond*int64(unit)), layout)
	}
}

func appendTime(text []byte, t time.Time, layout string) []byte {
	return append(t.UTC().AppendFormat(append(text, '"'), layout), '"')
}

func uuid(text []byte, v parquet.Value) []byte {
	b := bytesOf(v)
	return fmt.Appendf(text, `"%x-%x-%x-%x-%x"`, b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func embedded(text []byte, v parquet.Value) []byte {
	if !jsontext.Value(bytesOf(v)).IsValid() {
		return str(text, v)
	}
	return append(text, bytesOf(v)...)
}

func str(text []byte, v parquet.Value) []byte { return appendString(text, bytesOf(v)) }

// appendString keeps bytes that are not UTF-8, where a JSON library would
// replace them, so that the row is refused with the name of its field.
//
// It writes a line feed as \u000a, where rowjson.AppendString writes \n. That must not change,
// because a resumed export compares a checksum of these bytes with the one in its plan.
func appendString(text, s []byte) []byte {
	text = append(text, '"')
	for _, b := range s {
		switch {
		case b == '"' || b == '\\':
			text = append(text, '\\', b)
		case b < ' ':
			text = hex.AppendEncode(append(text, `\u00`...), []byte{b})
		default:
			text = append(text, b)
		}
	}
	return append(text, '"')
}
