package query

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	endToken      tokenKind = iota
	symbolToken             // a bracket, a comma or a comparison
	bareToken               // a name, a literal or an operator such as AND, by its place
	quotedToken             // a name or a literal
	unclosedToken           // a quote with no partner
)

// token is a piece of a filter.
type token struct {
	kind tokenKind
	// text is free of quotes and escapes.
	text string
	// start and end are byte offsets in the filter.
	start, end int
}

// is reports whether t is the given symbol or operator.
func (t token) is(text string) bool { return t.kind != quotedToken && t.text == text }

// isWord reports whether t can be a name or a literal.
func (t token) isWord() bool { return t.kind == bareToken || t.kind == quotedToken }

// String describes t for a message.
func (t token) String() string {
	switch t.kind {
	case endToken:
		return "the end of the filter"
	case unclosedToken:
		return "a quote that is never closed"
	default:
		return strconv.Quote(clip(t.text))
	}
}

// scan returns the first token at or after an offset.
func scan(filter string, from int) token {
	rest := strings.TrimLeftFunc(filter[from:], unicode.IsSpace)
	start := len(filter) - len(rest)
	if rest == "" {
		return token{kind: endToken, start: start, end: start}
	}
	if rest[0] == '"' {
		return scanQuoted(filter, start)
	}
	if n := symbolLength(rest); n > 0 {
		return token{symbolToken, rest[:n], start, start + n}
	}
	for i, r := range rest {
		if r == '"' || unicode.IsSpace(r) || symbolLength(rest[i:]) > 0 {
			rest = rest[:i]
			break
		}
	}
	return token{bareToken, rest, start, start + len(rest)}
}

// symbolLength returns the length of the symbol that s starts with, or 0.
func symbolLength(s string) int {
	switch s[0] {
	case '(', ')', '[', ']', ',', '=':
		return 1
	case '<', '>', '!':
		if strings.HasPrefix(s[1:], "=") {
			return 2
		}
		if s[0] != '!' {
			return 1
		}
	}
	return 0
}

func scanQuoted(filter string, start int) token {
	var text strings.Builder
	for i := start + 1; i < len(filter); i++ {
		if filter[i] == '"' {
			return token{quotedToken, text.String(), start, i + 1}
		}
		if filter[i] == '\\' && i+1 < len(filter) {
			i++
		}
		text.WriteByte(filter[i])
	}
	return token{kind: unclosedToken, start: start, end: len(filter)}
}

// clip shortens a caller's text to a length that suits a message.
func clip(s string) string {
	const most = 64
	if utf8.RuneCountInString(s) <= most {
		return s
	}
	return string([]rune(s)[:most]) + "…"
}
