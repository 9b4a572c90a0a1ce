package fold

import (
	"crypto/sha256"
	"fmt"
	"testing"
	"unicode"
)

// Indexes hold folded text, cut where the classes change. If this fails after an
// upgrade of Go or x/text, make learn answer for the changed characters as before.
func TestFoldingNeverChanges(t *testing.T) {
	const frozen = "141f2fcb49226db16288bd162634f69184c2d4408a5356517572e75b9d392aab"
	var text Text
	var line []byte
	sum := sha256.New()
	for r := range unicode.MaxRune + 1 {
		if plane := r >> 16; plane > 3 && plane != 14 {
			continue // no version of Unicode has put a character there
		}
		for _, s := range []string{string(r), "a" + string(r) + "\u0301"} {
			text.Set(s)
			line = line[:0]
			for i, folded := range text.Runes {
				line = append(append(line, string(folded)...), digit(text.Boundary[i]), digit(IsJapanese(folded)), digit(IsWordRune(folded)))
			}
			sum.Write(append(line, '\n'))
		}
	}
	if got := fmt.Sprintf("%x", sum.Sum(nil)); got != frozen {
		t.Errorf("with Unicode %s, folding has the digest %s; stores were written with %s", unicode.Version, got, frozen)
	}
}

func digit(b bool) byte {
	if b {
		return '1'
	}
	return '0'
}
