package main

import (
	"bytes"
	"compress/bzip2"
	"io"
	"log"
	"maps"
	"slices"
	"strconv"
	"strings"

	_ "github.com/longbridgeapp/opencc" // keeps the module, whose files are read, in go.mod
	"golang.org/x/text/unicode/norm"
)

// variants maps a Han character to the one that stands for its class. Those that stand
// for themselves are left out.
type variants map[rune]rune

func (v variants) usual(r rune) rune {
	if usual, ok := v[r]; ok {
		return usual
	}
	return r
}

// findVariants makes classes of the characters that are forms of one another in China,
// Taiwan, Hong Kong or Japan.
func findVariants() variants {
	u := readUnihan(unihanVariants, unihanMappings)
	c := classes{}

	// A traditional character that is also in use in simplified text stays apart from its
	// simplification. Otherwise 干 would make 乾 a form of 幹.
	// Simplification still merges a few kanji that differ in Japanese, such as 叶 and 葉.
	simplified := opencc("TSCharacters")
	for _, table := range []links{simplified, u.links("kSimplifiedVariant")} {
		for r, others := range table {
			if !slices.Contains(simplified[r], r) {
				c.join(r, others...)
			}
		}
	}
	for _, table := range []links{opencc("JPVariants"), opencc("TWVariants"), opencc("HKVariants"), u.links("kZVariant"), u.links("kJinmeiyoKanji")} {
		for r, others := range table {
			c.join(r, others...)
		}
	}
	for _, row := range addition("han.txt") {
		for _, forms := range row {
			runes := []rune(forms)
			c.join(runes[0], runes[1:]...)
		}
	}

	// Semantic variants chain into classes of unrelated characters, so they only attach
	// a rare character to the one class of the common ones that it is a variant of.
	isCommon := func(r rune) bool {
		return c[r] != nil || u.has(r, "kJoyoKanji", "kJinmeiyoKanji", "kTGH") || u.isFrequentInTaiwan(r)
	}
	rare := map[rune]rune{}
	for r, others := range u.links("kSemanticVariant") {
		others = slices.DeleteFunc(others, func(other rune) bool { return !isCommon(other) })
		if !isCommon(r) && len(others) > 0 && c.areOne(others) {
			rare[r] = others[0]
		}
	}
	for r, common := range rare {
		c.join(r, common)
	}
	return c.variants(func(r rune) bool { return u.has(r, "kJoyoKanji") })
}

// encode writes each variant and then its usual form in three bytes each, big-endian and sorted.
func (v variants) encode() []byte {
	var table []byte
	for _, variant := range slices.Sorted(maps.Keys(v)) {
		for _, r := range []rune{variant, v[variant]} {
			table = append(table, byte(r>>16), byte(r>>8), byte(r))
		}
	}
	return table
}

// classes maps a character to the sorted members of its class.
type classes map[rune][]rune

func (c classes) join(r rune, others ...rune) {
	var members []rune
	for _, member := range append([]rune{r}, others...) {
		member = []rune(norm.NFKC.String(string(member)))[0] // as it is in folded text
		members = append(append(members, member), c[member]...)
	}
	slices.Sort(members)
	members = slices.Compact(members)
	for _, member := range members {
		c[member] = members
	}
}

func (c classes) areOne(runes []rune) bool {
	return !slices.ContainsFunc(runes[1:], func(r rune) bool { return !slices.Contains(c[runes[0]], r) })
}

// variants lets each class's first preferred member stand for it, or else its first.
func (c classes) variants(isPreferred func(rune) bool) variants {
	v := variants{}
	count := 0
	for r, members := range c {
		if usual := members[max(0, slices.IndexFunc(members, isPreferred))]; usual != r {
			v[r] = usual
		} else if len(members) > 1 {
			count++
		}
	}
	log.Printf("%d Han characters are in %d classes", len(v)+count, count)
	return v
}

// links maps a character to others.
type links map[rune][]rune

func opencc(table string) links {
	l := links{}
	for _, row := range rows(moduleFile(openccModule, "dictionary/"+table+".txt")) {
		l[[]rune(row[0])[0]] = []rune(strings.Join(row[1:], ""))
	}
	return l
}

// unihan holds values by property and character.
type unihan map[string]map[rune][]string

func readUnihan(files ...debianFile) unihan {
	u := unihan{}
	for _, file := range files {
		for _, row := range rows(string(must(io.ReadAll(bzip2.NewReader(bytes.NewReader(file.read())))))) {
			property := row[1]
			if u[property] == nil {
				u[property] = map[rune][]string{}
			}
			u[property][codePoint(row[0])] = row[2:]
		}
	}
	return u
}

func (u unihan) has(r rune, properties ...string) bool {
	return slices.ContainsFunc(properties, func(property string) bool { return u[property][r] != nil })
}

// isFrequentInTaiwan reports whether r is in the first level of Big5.
func (u unihan) isFrequentInTaiwan(r rune) bool {
	code := u["kBigFive"][r]
	return code != nil && code[0] <= "C67E"
}

// links returns the characters that a property's values name.
func (u unihan) links(property string) links {
	l := links{}
	for r, values := range u[property] {
		for _, value := range values {
			if strings.Contains(value, "U+") {
				l[r] = append(l[r], codePoint(value))
			}
		}
	}
	return l
}

// codePoint returns the character in a value such as U+5F20, 2010:U+5F20 or U+5F20<kMatthews.
func codePoint(value string) rune {
	_, value, _ = strings.Cut(value, "U+")
	value, _, _ = strings.Cut(value, "<")
	return rune(must(strconv.ParseInt(value, 16, 32)))
}
