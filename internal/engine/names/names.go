// Package names holds the rules by which a name field forgives the way a name is typed.
// docs/reference/names.md describes them for users.
//
// A stored name is cut into parts (letters.go), and each part is indexed under a few keys
// (keys.go): as it is written, without accents, in its usual spelling, and by its sound
// (sound.go). A term of a query has one or more spellings (term.go): itself, and perhaps a
// nickname or itself without an honorific. A spelling is cut into pieces in every possible
// way, and each piece probes the keys, exactly or with a slip (slip.go). The term matches
// a document where all the pieces of one cutting find parts that fit together (match.go).
// A document's matches then give its share of the score (score.go).
//
// The package knows no index. Package textindex stores the keys and looks them up. Keys
// are therefore part of the stored format, and a test keeps them from changing.
package names

// Level says how far a key is from the text that it was made of. A match has the higher
// level of the two keys that meet. Indexes store levels, so their numbers are fixed.
type Level uint8

// The levels, from the closest to the furthest.
const (
	AsTyped          Level = iota
	Unaccented             // muller for Müller
	Respelled              // mueller for Müller, obrien for O'Brien
	Romanized              // satou for サトウ, or the reverse
	Synonym                // from the schema
	LooselyRomanized       // sato for サトウ
	Nickname               // bob for Robert
	Guessed                // satou for 佐藤, by the dictionary
	LooselyGuessed         // sato for 佐藤
	Inside                 // 伟 for 張偉
)

var levels = [...]struct {
	name    string
	quality float64
}{
	AsTyped:          {"as typed", 1},
	Unaccented:       {"accents", 1}, // Score takes a little off the whole query instead
	Respelled:        {"respelled", 0.75},
	Romanized:        {"romaji", 0.75},
	Synonym:          {"synonym", 0.72},
	LooselyRomanized: {"romaji", 0.7},
	Nickname:         {"nickname", 0.65},
	Guessed:          {"guessed reading", 0.62},
	LooselyGuessed:   {"guessed reading", 0.58},
	Inside:           {"inside", 0.4},
}

// String returns the level's name in an explanation.
func (l Level) String() string { return levels[l].name }

// Valid reports whether a level that was read from outside is one of those above.
func (l Level) Valid() bool { return int(l) < len(levels) }

// Dictionary knows Japanese names. Only the builder has one, and what it says is kept in the index.
type Dictionary interface {
	// Split returns the lengths, in letters, of the names in a run of kanji and hiragana, such as
	// 2 and 2 for 山田太郎. They add up to the run's.
	Split(run string) []int
	// Readings returns, in hiragana, the ways to read a name that has kanji.
	Readings(name string) []string
}
