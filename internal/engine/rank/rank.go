// Package rank holds the formulas of a score.
//
// A score is the same to the last bit on every architecture. Go may fuse a
// multiplication into an addition, which rounds once instead of twice, unless
// the product is converted explicitly: hence each float64(a*b) here.
package rank

import (
	"math"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Parts are the ingredients of a score, as docs/reference/ranking.md defines them. Boost already
// includes its weights, and Score applies the others'.
type Parts struct {
	Static, Graph, Text, Exact, Boost float64
}

// Score combines the parts. It never falls when one of them rises, rounding
// included, so the score of upper bounds is an upper bound.
func Score(w *schema.Weights, p Parts) float64 {
	return Combine(w, p.Static, p.Graph, p.Text, p.Exact, p.Boost)
}

// Combine is Score for hot loops. Go passes these arguments in registers, but copies Parts
// through memory, which takes several times as long as the arithmetic.
func Combine(w *schema.Weights, static, graph, text, exact, boost float64) float64 {
	quality := 1 - float64(w.Text*(1-text))
	standing := 1 + float64(w.Static*static) + float64(w.Graph*graph) + boost
	return float64(quality*standing) + float64(w.Exact*exact)
}

// slack makes the bounds below err low, by far more than rounding could.
const slack = 1e-9

// LeastText returns a Text part below which a match cannot reach a score, if it is not exact and
// its other parts are no higher than those given.
func LeastText(w *schema.Weights, static, graph, boost, score float64) float64 {
	if w.Text == 0 {
		return 0
	}
	best := Combine(w, static, graph, 1, 0, boost)
	return 1 - (1-score/best+slack)/w.Text
}

// LeastPoolScore is LeastText for a member's score in the pool. It inverts Graph.
func LeastPoolScore(w *schema.Weights, static, text, boost, score float64) uint32 {
	lacking := score*(1-slack) - Combine(w, static, 0, text, 0, boost)
	if lacking <= 0 {
		return 0
	}
	quality := 1 - float64(w.Text*(1-text))
	graph := lacking / (quality * w.Graph) // infinite if closeness is no help
	closeness := (math.Exp(graph*lnFullCloseness) - 1) / 1000
	return uint32(min(closeness*(1<<22), math.MaxUint32))
}

// Closeness converts a member's score in the viewer's pool.
func Closeness(poolScore uint32) float64 { return float64(poolScore) / (1 << 22) }

var lnFullCloseness = ln(100001)

// Graph returns the graph's part for a member of the viewer's pool.
func Graph(poolScore uint32) float64 {
	return ln(1+float64(1000*Closeness(poolScore))) / lnFullCloseness
}
