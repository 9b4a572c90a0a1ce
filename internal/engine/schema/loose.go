package schema

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// LooseName is the same for names that differ only in case, in width or in
// what stands between their words. An underscore in front counts, since _id is
// not id.
func LooseName(name string) string {
	name = strings.ToLower(strings.Trim(norm.NFKC.String(name), "#\" \t\ufeff"))
	words := strings.TrimLeft(name, "_")
	return name[:len(name)-len(words)] + strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, words)
}
