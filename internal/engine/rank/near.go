package rank

import "github.com/tsute-search/tsute/internal/engine/schema"

// NearBoost returns what a boost with near adds for a hit so many metres from the viewer.
// It never rises with the distance, rounding included.
func NearBoost(b *schema.Boost, metres float64) float64 {
	return float64(b.Weight * (b.Half / (b.Half + metres)))
}
