package schema

import (
	"errors"
	"slices"
	"strings"
)

const markAdvice = "give the field format: decimal_point or format: decimal_comma"

var (
	errUnknownMark = errors.New("ambiguous, as its mark may set off decimals or thousands; " + markAdvice)
	errMixedMarks  = errors.New("written with another decimal mark than the values above it; " + markAdvice)
	errOtherMark   = errors.New("written with another decimal mark than the field's format says")
)

// number reads text with a decimal point and with a decimal comma. Where both
// work and differ, the format or the column's earlier values must decide.
func (n *Notation) number(text string) (Value, error) {
	if !hasMarks(text) {
		return n.Type.Parse(text)
	}
	withPoint, pointFits := plainNumber(text, '.')
	withComma, commaFits := plainNumber(text, ',')
	known, conflict := n.mark, errMixedMarks
	switch n.Format {
	case DecimalPoint:
		known, conflict = '.', errOtherMark
	case DecimalComma:
		known, conflict = ',', errOtherMark
	}
	mark, plain := byte('.'), withPoint
	switch {
	case !pointFits && !commaFits:
		return n.Type.Parse(text)
	case withPoint == withComma: // such as 1 234
		return n.Type.Parse(withPoint)
	case !pointFits || commaFits && known == ',':
		mark, plain = ',', withComma
	case commaFits && known == 0 && (n.CommaLikely || n.Type == Float && strings.Contains(text, ",")):
		return "", errUnknownMark
	}
	v, err := n.Type.Parse(plain)
	switch {
	case err != nil && commaFits && pointFits && known == 0: // 1.234 in an int field
		return "", errUnknownMark
	case err != nil:
		return "", err
	case known != 0 && known != mark:
		return "", conflict
	}
	n.mark = mark
	return v, nil
}

// isMark reports whether b may set off decimals or thousands.
func isMark(b byte) bool { return b == '.' || b == ',' || b == ' ' || b == '\'' }

func hasMarks(text string) bool { return slices.ContainsFunc([]byte(text), isMark) }

// plainNumber rewrites text with a decimal point and no thousands separators,
// if its marks are in the right places for the given decimal mark.
func plainNumber(text string, mark byte) (plain string, ok bool) {
	whole, fraction := text, ""
	at := strings.IndexByte(text, mark)
	if at >= 0 {
		whole, fraction = text[:at], text[at+1:]
	}
	switch {
	case hasMarks(fraction):
		return "", false
	case hasMarks(whole):
		if whole, ok = ungroup(whole); !ok {
			return "", false
		}
	case mark == '.':
		return text, true
	}
	if at < 0 {
		return whole, true
	}
	return whole + "." + fraction, true
}

// ungroup drops the separators from digits that are grouped in threes, or as
// in India, 12,34,567.
func ungroup(text string) (string, bool) {
	const digits = "0123456789"
	unsigned := strings.TrimLeft(text, "+-")
	rest := strings.TrimLeft(unsigned, digits)
	first := len(unsigned) - len(rest)
	if first < 1 || first > 3 || unsigned[0] == '0' || len(rest) < len(",000") || !isMark(rest[0]) || rest[len(rest)-4] != rest[0] {
		return "", false
	}
	groups := strings.Split(rest[1:], rest[:1])
	size := 3
	if rest[0] == ',' && len(groups[0]) == 2 && first <= 2 {
		size = 2
	}
	for i, group := range groups {
		if i == len(groups)-1 {
			size = 3
		}
		if len(group) != size || strings.Trim(group, digits) != "" {
			return "", false
		}
	}
	return strings.ReplaceAll(text, rest[:1], ""), true
}
