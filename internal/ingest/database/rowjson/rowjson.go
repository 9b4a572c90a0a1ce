// Package rowjson writes the values of a database's rows as JSON.
//
// It judges no value. One that JSON or RFC 3339 has no form for, such as NaN or a zero
// date, is written as a string, for the schema to reject together with its row.
package rowjson

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// Encoder appends as JSON a value that a server has written as text.
type Encoder func(dst, text []byte) []byte

// plainPrefix returns how many bytes come before the first that JSON must escape.
func plainPrefix(text []byte) (n int) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	// Test eight bytes at once. Subtracting k from every byte sets the top bit of the first
	// that is below k, and XOR with a character first turns "equal to it" into "below 1".
	// Bytes whose top bit was already set are masked out.
	for ; n+8 <= len(text); n += 8 {
		w := binary.LittleEndian.Uint64(text[n:])
		control := w - ones*' '
		quote := (w ^ ones*'"') - ones
		backslash := (w ^ ones*'\\') - ones
		if found := (control | quote | backslash) &^ w & tops; found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(text) && text[n] >= ' ' && text[n] != '"' && text[n] != '\\' {
		n++
	}
	return n
}

// AppendString appends text as JSON. It keeps invalid UTF-8, which JSON libraries
// replace, so that the row is rejected instead of altered.
func AppendString(dst, text []byte) []byte {
	const digits = "0123456789abcdef"
	dst = append(dst, '"')
	for {
		n := plainPrefix(text)
		dst = append(dst, text[:n]...)
		if n == len(text) {
			return append(dst, '"')
		}
		switch c := text[n]; c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, `\n`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
		text = text[n+1:]
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// AppendNumber appends a decimal number with every digit but the padding of a ZEROFILL
// column. Anything else, such as NaN, becomes a string.
func AppendNumber(dst, text []byte) []byte {
	if len(text) == 0 || !isDigit(text[len(text)-1]) {
		return AppendString(dst, text)
	}
	for len(text) > 1 && text[0] == '0' && isDigit(text[1]) {
		text = text[1:]
	}
	return append(dst, text...)
}

// AppendFloat appends a number of 32 or 64 bits as JSON. A whole one gets no
// exponent, as it may be an id.
func AppendFloat(dst []byte, f float64, width int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	case size >= 1e21 || size != 0 && size < 1e-6:
		return strconv.AppendFloat(dst, f, 'e', -1, width)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, width)
}

// AppendTimestamp takes SQL's "2026-03-01 09:30:15.25" in UTC, with or without
// "+00". Anything else, such as "infinity" or a time BC, stays as written.
func AppendTimestamp(dst, text []byte) []byte {
	date, clock, _ := bytes.Cut(bytes.TrimSuffix(text, []byte("+00")), []byte(" "))
	if len(clock) == 0 || slices.ContainsFunc(clock, func(c byte) bool { return c == ' ' || c == '+' || c == '-' }) {
		return AppendString(dst, text)
	}
	dst = append(append(dst, '"'), date...)
	dst = append(append(dst, 'T'), clock...)
	return append(dst, 'Z', '"')
}

// AppendHex appends bytes as a string of hexadecimal digits.
func AppendHex(dst, data []byte) []byte {
	return append(hex.AppendEncode(append(dst, '"'), data), '"')
}

// AppendJSON puts valid JSON on one line. Its line breaks can only be white space.
func AppendJSON(dst, text []byte) []byte {
	start := len(dst)
	dst = append(dst, text...)
	for i, c := range text {
		if c == '\n' || c == '\r' {
			dst[start+i] = ' '
		}
	}
	return dst
}

// MemberPrefixes returns the text that precedes each column's value in a row's object:
// {"id": for the first, and ,"name": for the others.
func MemberPrefixes(names []string) ([][]byte, error) {
	if len(names) == 0 {
		return nil, errors.New("the query returns no columns; it should be a SELECT")
	}
	prefixes := make([][]byte, len(names))
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("the query returns two columns named %q; rename one with AS", name)
		}
		prefixes[i] = append(AppendString([]byte{','}, []byte(name)), ':')
	}
	prefixes[0][0] = '{'
	return prefixes, nil
}

// AppendUUID appends 16 bytes as a string in the usual five groups.
func AppendUUID(dst, id []byte) []byte {
	dst = hex.AppendEncode(append(dst, '"'), id[:4])
	for _, group := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), group)
	}
	return append(dst, '"')
}
