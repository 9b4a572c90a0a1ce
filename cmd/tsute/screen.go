package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// The styles, as SGR parameters.
const (
	bold    = "1"
	matched = "1;33"
)

// screen is an output stream and what it can show. It remembers the first write
// that failed, so that printing need not be checked line by line.
type screen struct {
	w      io.Writer
	err    error
	width  int // 0 unless w is a terminal
	colour bool
	// beforeWrite, if set, erases a progress line that shares the terminal.
	beforeWrite func()
}

// enableEscapes reports whether a terminal obeys escape sequences. Windows replaces it.
var enableEscapes = func(*os.File) bool { return true }

func newScreen(w io.Writer) *screen {
	s := &screen{w: w}
	if f, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && enableEscapes(f) {
			s.width = width
			s.colour = os.Getenv("NO_COLOR") == ""
		}
	}
	return s
}

func (s *screen) Write(p []byte) (n int, err error) {
	if s.beforeWrite != nil {
		s.beforeWrite()
	}
	if s.err == nil {
		n, s.err = s.w.Write(p)
	}
	return n, s.err
}

func (s *screen) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(s, format, args...) // kept in s.err
}

func (s *screen) styled(style, text string) string {
	if !s.colour || style == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// printable returns text as one line that cannot steer a terminal or reorder
// what stands beside it.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Bidi_Control, r):
			return -1
		case r == '\t', r == '\n', r == '\r', unicode.In(r, unicode.Zl, unicode.Zp):
			return ' '
		case unicode.IsControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// textWidth returns the terminal columns that text takes. Half-width dakuten
// join the kana before them, but terminals give them a column of their own.
func textWidth(text string) int {
	return uniseg.StringWidth(text) + strings.Count(text, "ﾞ") + strings.Count(text, "ﾟ")
}

// count writes a number with its noun, as in "1,200 documents".
func count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}

func number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }
