package rowfmt

import (
	"bytes"
	"math"
	"strconv"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Weight reads the cell as the weight of an edge. A missing one counts as 1.
// The layout is that of the cell's row, and may be nil.
func (c *Cell) Weight(l *Layout) (uint16, error) {
	// Nearly every weight is a few digits, which need none of the work below.
	if n, err := strconv.ParseUint(string(c.Text), 10, 32); err == nil {
		return uint16(min(max(n, 1), math.MaxUint16)), nil
	}
	text := bytes.TrimSpace(c.Text)
	if c.Missing() || SpellsNull(text) {
		return 1, nil
	}
	// A JSON number never has a decimal comma.
	return schema.ParseWeight(string(text), c.Kind != Number && l.SuggestsDecimalComma())
}
