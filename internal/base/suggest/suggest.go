// Package suggest finds the name that a mistyped one was meant to be.
package suggest

import (
	"math"
	"strings"
)

// maxRunes bounds the work that an absurdly long name can cause.
const maxRunes = 64

// Nearest returns the known name that is the fewest typing errors away from
// name, ignoring case. Ties go to the earlier one. It returns "" only when
// known is empty.
func Nearest(name string, known []string) string {
	typed := lowered(name)
	nearest, least := "", math.MaxInt
	for _, candidate := range known {
		if d := distance(typed, lowered(candidate)); d < least {
			nearest, least = candidate, d
		}
	}
	return nearest
}

func lowered(name string) []rune {
	runes := []rune(strings.ToLower(name))
	return runes[:min(len(runes), maxRunes)]
}

// distance is the cost of the edits that turn a into b. A wrong character
// costs more than a missing, extra or swapped one, which keeps a name that was
// cut short or spelled out nearer to its own than to another of its length.
func distance(a, b []rune) int {
	const slip, wrong = 2, 3
	var rows [3][maxRunes + 1]int
	for j := range len(b) + 1 {
		rows[0][j] = j * slip
	}
	for i := 1; i <= len(a); i++ {
		row, above, twoAbove := &rows[i%3], &rows[(i+2)%3], &rows[(i+1)%3]
		row[0] = i * slip
		for j := 1; j <= len(b); j++ {
			replaced := above[j-1]
			if a[i-1] != b[j-1] {
				replaced += wrong
			}
			row[j] = min(replaced, above[j]+slip, row[j-1]+slip)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], twoAbove[j-2]+slip)
			}
		}
	}
	return rows[len(a)%3][len(b)]
}
