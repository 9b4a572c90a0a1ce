package geo

import "math"

// The straight line through the Earth between two points, their chord, grows with the
// distance between them. Given their vectors it takes a few multiplications. All that is
// concluded from a chord allows for its rounding, and so never disagrees with Distance.

// chordError is twice what rounding a Vector can add to a chord or take from it. It is
// about 60 cm.
const chordError = 1e-7

// Vector is where a point lies on a sphere of radius 1. It is part of the stored format.
type Vector [3]float32

// Vector returns the point's vector.
func (p Point) Vector() Vector {
	o := NewOrigin(p)
	return Vector{float32(o.x), float32(o.y), float32(o.z)}
}

// Box bounds some vectors. It is part of the stored format.
type Box struct{ Min, Max Vector }

// BoxOf returns the smallest box around some vectors, or the zero Box for none.
func BoxOf(vectors []Vector) (b Box) {
	if len(vectors) > 0 {
		b = Box{vectors[0], vectors[0]}
	}
	for _, v := range vectors {
		for axis := range v {
			b.Min[axis] = min(b.Min[axis], v[axis])
			b.Max[axis] = max(b.Max[axis], v[axis])
		}
	}
	return b
}

// Origin is a point from which many chords are taken.
type Origin struct{ x, y, z float64 }

// NewOrigin returns the origin at a point.
func NewOrigin(p Point) Origin {
	sinLat, cosLat := sinCos(p.Lat)
	sinLng, cosLng := sinCos(p.Lng)
	return Origin{cosLat * cosLng, cosLat * sinLng, sinLat}
}

// Chord is the square of a chord's length, which saves taking roots.
type Chord float64

// Chord returns the chord to a vector.
func (o *Origin) Chord(v *Vector) Chord {
	x, y, z := float64(v[0])-o.x, float64(v[1])-o.y, float64(v[2])-o.z
	return Chord(square(x) + square(y) + square(z))
}

// Chords returns the shortest and the longest chord to anything in a box.
func (o *Origin) Chords(b *Box) (shortest, longest Chord) {
	for axis, at := range [...]float64{o.x, o.y, o.z} {
		// Of these two, at most one is positive: the gap between the origin and the box.
		below, above := float64(b.Min[axis])-at, at-float64(b.Max[axis])
		gap, span := max(below, above, 0), min(below, above)
		shortest += Chord(square(gap))
		longest += Chord(square(span))
	}
	return shortest, longest
}

// ChordsAround returns the bounds on the chord of a point that is so many metres away. A
// point whose chord is under the lower is nearer, and one whose chord is over the upper is farther.
func ChordsAround(metres float64) (lower, upper Chord) {
	const degreesPerMetre = 180 / (math.Pi * earthRadius)
	sin, _ := sinCos(min(metres*degreesPerMetre, 180) / 2)
	return Chord(square(max(2*sin-chordError, 0))), Chord(square(2*sin + chordError))
}

// RoughMetres returns about the distance of a point with this chord.
func (c Chord) RoughMetres() float64 {
	return 2 * earthRadius * math.Asin(min(math.Sqrt(float64(c))/2, 1))
}
