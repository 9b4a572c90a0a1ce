// Package rank holds the formulas of a score.
//
// A score is the same to the last bit on every architecture. Go may fuse a
// multiplication into an addition, which rounds once instead of twice, unless
// the product is converted explicitly: hence each float64(a*b) here.
package rank

import "github.com/tsute-search/tsute/internal/engine/schema"

// Parts are the ingredients of a score, as docs/ranking.md defines them. Boost already
// includes its weights, and Score applies the others'.
type Parts struct {
	Static, Graph, Text, Exact, Boost float64
}

// Score combines the parts. It never falls when one of them rises, rounding
// included, so the score of upper bounds is an upper bound.
func Score(w *schema.Weights, p Parts) float64 {
	quality := 1 - float64(w.Text*(1-p.Text))
	standing := 1 + float64(w.Static*p.Static) + float64(w.Graph*p.Graph) + p.Boost
	return float64(quality*standing) + float64(w.Exact*p.Exact)
}

// LeastText returns a Text part below which a match that is not exact, and has the other
// parts of p, cannot reach a score. It errs low by far more than rounding could.
func LeastText(w *schema.Weights, p Parts, score float64) float64 {
	const slack = 1e-9
	if w.Text == 0 {
		return 0
	}
	p.Text, p.Exact = 1, 0 // for the best score that such a match can have
	return 1 - (1-score/Score(w, p)+slack)/w.Text
}

// Closeness converts a member's score in the viewer's pool.
func Closeness(poolScore uint32) float64 { return float64(poolScore) / (1 << 22) }

var lnFullCloseness = ln(100001)

// Graph returns the graph's part for a member of the viewer's pool.
func Graph(poolScore uint32) float64 {
	return ln(1+float64(1000*Closeness(poolScore))) / lnFullCloseness
}
