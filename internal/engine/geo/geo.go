// Package geo measures distances on the Earth, which it takes for a sphere.
//
// Distance is the one measure that answers rest on. It is part of scores, so like them
// it is the same to the last bit on every architecture: see package rank for why each
// product is converted. The estimates of bounds.go need no trigonometry, and only spare
// a search from measuring most points.
package geo

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// earthRadius is the mean radius, in metres.
const earthRadius = 6_371_008.8

// Point is a position in degrees, north and east being positive.
type Point struct{ Lat, Lng float64 }

// These complete the sentence "the value is …".
var (
	errLatitude    = errors.New("out of range, as a latitude is from -90 to 90")
	errSwapped     = errors.New("out of range, as a latitude is from -90 to 90; latitude and longitude may be swapped")
	errLongitude   = errors.New("out of range, as a longitude is from -180 to 180")
	errNotDistance = errors.New("not a distance, which is a number from 0 up and then m, km or mi, such as 10km")
)

// CheckLatitude refuses a number that is no latitude.
func CheckLatitude(degrees float64) error {
	switch size := math.Abs(degrees); {
	case size <= 90:
		return nil
	case size <= 180:
		return errSwapped
	}
	return errLatitude
}

// CheckLongitude refuses a number that is no longitude.
func CheckLongitude(degrees float64) error {
	if math.Abs(degrees) <= 180 {
		return nil
	}
	return errLongitude
}

// Check refuses a point that is not on the map.
func (p Point) Check() error {
	if err := CheckLatitude(p.Lat); err != nil {
		return err
	}
	return CheckLongitude(p.Lng)
}

// Distance returns the metres between two points along a great circle.
func Distance(a, b Point) float64 {
	// The haversine formula loses half of its digits between opposite points. So it is
	// applied twice, to b and to b's antipode, and each result is accurate where it is small.
	_, cosA := sinCos(a.Lat)
	_, cosB := sinCos(b.Lat)
	sinApart, _ := sinCos((a.Lat - b.Lat) / 2)
	sinMean, _ := sinCos((a.Lat + b.Lat) / 2)
	sinAcross, cosAcross := sinCos((a.Lng - b.Lng) / 2)
	narrowing := float64(cosA * cosB)
	toB := square(sinApart) + float64(narrowing*square(sinAcross))
	toAntipode := square(sinMean) + float64(narrowing*square(cosAcross))
	return float64(2 * earthRadius * angle(math.Sqrt(toB), math.Sqrt(toAntipode)))
}

// Circle is the points that are at most Radius metres from Center.
type Circle struct {
	Center Point
	Radius float64
}

// Contains reports whether p is in the circle or on its edge.
func (c Circle) Contains(p Point) bool { return Distance(c.Center, p) <= c.Radius }

// Covers reports whether every point of another circle is sure to be in this one.
func (c Circle) Covers(inner Circle) bool {
	if c.Center == inner.Center {
		return inner.Radius <= c.Radius
	}
	const rounding = 0.001 // far more than three distances can be off by
	return Distance(c.Center, inner.Center)+inner.Radius+rounding <= c.Radius
}

var metresPer = map[string]float64{"m": 1, "km": 1000, "mi": 1609.344}

// ParseDistance returns the metres in a text such as 500m, 1.5km or 10 mi.
func ParseDistance(text string) (float64, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	number := strings.TrimRight(text, "kmi")
	unit := metresPer[text[len(number):]]
	number = strings.TrimSpace(number)
	count, err := strconv.ParseFloat(number, 64)
	metres := float64(count * unit)
	// ParseFloat alone would take NaN, Inf, hexadecimal and underscores.
	if err != nil || unit == 0 || strings.Trim(number, "0123456789+-.e") != "" || metres < 0 || math.IsInf(metres, 0) {
		return 0, errNotDistance
	}
	return metres, nil
}
