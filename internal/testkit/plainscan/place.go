package plainscan

import (
	"math"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

const (
	// earthRadius is in metres.
	earthRadius = 6_371_008.8
	// distanceTolerance is how far, in metres, rounding may take a distance. This formula
	// and the engine's are each good to a few hundredths of that.
	distanceTolerance = 1e-6
)

var metresPer = map[string]float64{"m": 1, "km": 1000, "mi": 1609.344}

// Place is a latitude and a longitude, in degrees.
type Place [2]float64

// vector returns the direction of a place from the earth's centre. A pole, or a point
// of the 180th meridian, has the same one however it is written.
func (p Place) vector() (x, y, z float64) {
	lat, lng := p[0], p[1]
	if math.Abs(lat) == 90 {
		return 0, 0, lat / 90
	}
	if lng == -180 {
		lng = 180
	}
	sinLat, cosLat := math.Sincos(lat * math.Pi / 180)
	sinLng, cosLng := math.Sincos(lng * math.Pi / 180)
	return cosLat * cosLng, cosLat * sinLng, sinLat
}

// distance is in metres. It takes the angle from the cross and dot products of two
// vectors, which loses no digits for neighbours or for antipodes.
func (p Place) distance(q Place) float64 {
	px, py, pz := p.vector()
	qx, qy, qz := q.vector()
	if px == qx && py == qy && pz == qz {
		return 0 // which a fused multiply-add below might miss
	}
	sin := math.Hypot(math.Hypot(py*qz-pz*qy, pz*qx-px*qz), px*qy-py*qx)
	return earthRadius * math.Atan2(sin, px*qx+py*qy+pz*qz)
}

// Circle is what follows WITHIN.
type Circle struct {
	Radius float64
	// Unit is m, km or mi.
	Unit   string
	Centre Place
}

// margin returns how many metres inside the circle a place is.
func (c Circle) margin(p Place) float64 { return c.Radius*metresPer[c.Unit] - c.Centre.distance(p) }

// measured returns the field that a request's distance_m is to, or "" if it has no near.
func (s *Scanner) measured(r Request) string {
	if r.Near == nil {
		return ""
	}
	for _, key := range r.Sort {
		if s.isPlace(key.Field) {
			return key.Field
		}
	}
	first := slices.IndexFunc(s.schema.Fields, func(f schema.Field) bool { return f.Type == schema.Place && !f.Hidden })
	return s.schema.Fields[first].Name
}

func (s *Scanner) isPlace(field string) bool {
	i := s.schema.FieldIndex(field)
	return i >= 0 && s.schema.Fields[i].Type == schema.Place
}

// place returns what a document has in a place field.
func (s *Scanner) place(d *document, field string) (p Place, found bool) {
	if d == nil || !s.isPlace(field) {
		return p, false
	}
	for _, value := range d.Values[s.schema.FieldIndex(field)] {
		return value.(Place), true
	}
	return p, false
}

// distanceM returns a hit's distance_m.
func (s *Scanner) distanceM(r Request, d *document) *float64 {
	if p, found := s.place(d, s.measured(r)); found {
		return new(Place(r.Near).distance(p))
	}
	return nil
}
