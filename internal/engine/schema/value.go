package schema

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"time"
)

// Value is one value of any type, encoded so that two values of a type compare
// bytewise as they do naturally. Columns, filters, sorts, facets and cursors
// therefore need no case per type. Text and keywords are their own bytes, and
// the empty Value stands for a missing one. The encoding is part of the stored
// format.
type Value string

// IntValue encodes an integer as a byte that gives its sign and length, then
// its significant bytes, most significant first.
func IntValue(n int64) Value {
	return Value(appendInt(make([]byte, 0, 9), n))
}

// FloatValue encodes a finite number. Negative zero becomes zero.
func FloatValue(f float64) Value {
	b := math.Float64bits(f) | 1<<63
	if f < 0 {
		b = ^b
	}
	return Value(binary.BigEndian.AppendUint64(make([]byte, 0, 8), b))
}

// BoolValue encodes false before true.
func BoolValue(b bool) Value {
	if b {
		return "\x01"
	}
	return "\x00"
}

// TimeValue encodes Unix seconds as an integer, then any nanoseconds.
func TimeValue(t time.Time) Value {
	b := appendInt(make([]byte, 0, 13), t.Unix())
	if ns := t.Nanosecond(); ns != 0 {
		b = binary.BigEndian.AppendUint32(b, uint32(ns))
	}
	return Value(b)
}

// Int decodes a value made by IntValue.
func (v Value) Int() int64 {
	n, _ := v.cutInt()
	return n
}

// Float decodes a value made by FloatValue.
func (v Value) Float() float64 {
	b := binary.BigEndian.Uint64([]byte(v))
	if b>>63 == 0 {
		return -math.Float64frombits(^b &^ (1 << 63))
	}
	return math.Float64frombits(b &^ (1 << 63))
}

// Bool decodes a value made by BoolValue.
func (v Value) Bool() bool { return v == BoolValue(true) }

// Time decodes a value made by TimeValue, in UTC.
func (v Value) Time() time.Time {
	seconds, rest := v.cutInt()
	var ns uint32
	if rest != "" {
		ns = binary.BigEndian.Uint32([]byte(rest))
	}
	return time.Unix(seconds, int64(ns)).UTC()
}

var earliestTime, latestTime = TimeValue(time.Time{}), TimeValue(time.Date(10000, 1, 1, 0, 0, 0, -1, time.UTC))

// Valid reports whether v is the encoding of a value of the type, and so safe to decode.
func (t Type) Valid(v Value) bool {
	switch t {
	case Int:
		return v != "" && len(v) == 1+v.intSize()
	case Float:
		return len(v) == 8 && math.Abs(v.Float()) <= math.MaxFloat64
	case Bool:
		return v == BoolValue(false) || v == BoolValue(true)
	case Time:
		return v >= earliestTime && v <= latestTime && (len(v) == 1+v.intSize() || len(v) == 1+v.intSize()+4)
	case Place:
		return len(v) == placeSize && v.Point().Check() == nil
	default:
		return v != ""
	}
}

// Decode returns v as a string, int64, float64, bool or time.Time, and a place as a
// []float64 of its latitude and longitude.
func (t Type) Decode(v Value) any {
	switch t {
	case Int:
		return v.Int()
	case Float:
		return v.Float()
	case Bool:
		return v.Bool()
	case Time:
		return v.Time()
	case Place:
		p := v.Point()
		return []float64{p.Lat, p.Lng}
	default:
		return string(v)
	}
}

// Longer positive integers count up from this tag, and longer negative ones
// count down from just below it.
const zeroTag = 0x80

func appendInt(b []byte, n int64) []byte {
	size := (bits.Len64(uint64(n^n>>63)) + 7) / 8
	tag := zeroTag + size
	if n < 0 {
		tag = zeroTag - 1 - size
	}
	b = append(b, byte(tag))
	for i := size - 1; i >= 0; i-- {
		b = append(b, byte(n>>(8*i)))
	}
	return b
}

func (v Value) intSize() int { return max(int(v[0])-zeroTag, zeroTag-1-int(v[0])) }

func (v Value) cutInt() (n int64, rest Value) {
	size := v.intSize()
	if v[0] < zeroTag {
		n = -1
	}
	for i := 1; i <= size; i++ {
		n = n<<8 | int64(v[i])
	}
	return n, v[1+size:]
}

// Text writes a value so that Parse reads it back.
func (t Type) Text(v Value) string {
	switch t {
	case Keyword:
		return string(v)
	case Time:
		return v.Time().Format(time.RFC3339Nano)
	case Place:
		return placeText(v)
	default:
		return fmt.Sprint(t.Decode(v))
	}
}
