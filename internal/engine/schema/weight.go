package schema

import (
	"errors"
	"math"
	"strings"
)

var errNotWeight = errors.New("not a weight, which is a whole number that is not negative, such as 5")

// ParseWeight reads the weight of an edge, written as for an int column. 0 counts as 1, and
// more than 65,535 as that, however large. commaLikely is as in Notation.
func ParseWeight(text string, commaLikely bool) (uint16, error) {
	notation := Notation{Type: Int, CommaLikely: commaLikely}
	v, err := notation.Parse(text)
	if errors.Is(err, errIntRange) && !strings.HasPrefix(narrow(text), "-") {
		return math.MaxUint16, nil
	}
	if err != nil || v.Int() < 0 {
		return 0, errNotWeight
	}
	return uint16(min(max(v.Int(), 1), math.MaxUint16)), nil
}
