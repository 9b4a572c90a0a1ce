package plainscan

import (
	"math"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// landmarks are where a formula or a bounding box is likely to go wrong. Some are one
// point written in two ways, and some are each other's antipodes.
var landmarks = []Place{
	{35.68, 139.77}, {35.68, 139.77}, {-35.68, -40.23}, {0, 0}, {0, 180}, {0, -180},
	{-16.8, 179.999}, {-16.8, -179.999}, {90, 0}, {90, 77}, {-90, -180}, {89.999, 10}, {89.999, -170},
}

// addPlaces adds two place fields to a schema, either of which may be hidden or boost.
func (g Generator) addPlaces(s object) {
	fields, ranking := s["fields"].(object), s["ranking"].(object)
	fields["home"] = object{"type": "place", "from": []string{"lat", "lng"}, "hidden": g.oneIn(3)}
	fields["work"] = object{"type": "place", "hidden": g.oneIn(5)}
	for _, name := range []string{"home", "work"} {
		if g.oneIn(2) {
			boost := object{"near": name, "half": pick(g, "20km", "20km", "150m", "3000mi"), "weight": pick(g, 0.3, 1, 5)}
			ranking["boosts"] = append(ranking["boosts"].([]object), boost)
		}
	}
}

// place is at a landmark, a few steps from one, or anywhere.
func (g Generator) place() Place {
	p := pick(g, landmarks...)
	switch step := pick(g, 1e-7, 1e-4, 0.01, 2); g.IntN(5) {
	case 0:
		p = Place{180*g.Float64() - 90, 360*g.Float64() - 180}
	case 1, 2:
		p = Place{p[0] + step*float64(g.IntN(5)-2), p[1] + step*float64(g.IntN(5)-2)}
	}
	return Place{inSevenDigits(max(-90, min(90, p[0]))), inSevenDigits(math.Remainder(p[1], 360))}
}

func inSevenDigits(degrees float64) float64 { return float64(int64(math.Round(degrees*1e7))) / 1e7 }

// circle often has its edge a millimetre from someone. That is a thousand times what
// rounding can do, so the formula alone decides which side they are on.
func (g Generator) circle(c *Corpus, name string) *Circle {
	circle := &Circle{Radius: pick(g, 0, 0.5, 10, 300, 5000, 12_500, 25_000), Unit: pick(g, "m", "km", "km", "mi"), Centre: g.literal(c, name).(Place)}
	if g.oneIn(2) {
		metres := circle.Centre.distance(g.literal(c, name).(Place)) + pick(g, -0.001, 0.001)
		// Architectures may differ in the last bits of a distance, and must not in a request.
		circle.Radius = math.Round(max(0, metres)/metresPer[circle.Unit]*1e8) / 1e8
	}
	return circle
}

// askTheMap has some requests filter or sort by distance.
func (g Generator) askTheMap(c *Corpus, r *Request) {
	names := fieldNames(c, func(f schema.Field) bool { return f.Type == schema.Place })
	if len(names) == 0 || !g.oneIn(4) {
		return
	}
	if g.oneIn(2) {
		r.Query = nil
	}
	if name := pick(g, names...); g.oneIn(2) {
		within := Within(name, g.circle(c, name))
		r.Filter = pick(g, within, within, Not(within), And(g.comparison(c), within))
	}
	if !g.oneIn(4) {
		near := g.literal(c, pick(g, names...)).(Place)
		r.Near = near[:]
		if !g.oneIn(3) {
			g.addSortKeys(r, names...)
		}
	}
}
