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
	// Taking k from each byte sets the top bit of the first that is below k.
	for ; n+8 <= len(text); n += 8 {
		w := binary.LittleEndian.Uint64(text[n:])
		control, quote, backslash := w-ones*' ', (w^ones*'"')-ones, (w^ones*'\\')-ones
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
		if dst = append(dst, text[:n]...); n == len(text) {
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

// appendNumber keeps every digit, but for the padding of a ZEROFILL column.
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

// appendTimestamp takes SQL's "2026-03-01 09:30:15.25" in UTC, with or without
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

func AppendHex(dst, data []byte) []byte {
	return append(hex.AppendEncode(append(dst, '"'), data), '"')
}

// appendJSON puts valid JSON on one line. Its line breaks can only be white space.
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

// memberPrefixes returns what precedes each column's value in an object.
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
