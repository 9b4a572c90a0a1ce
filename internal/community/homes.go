package community

import "math"

const (
	kmPerDegree = 111.195
	// Half of a city's people live within commuteKm of its centre, and nobody beyond outskirtsKm.
	commuteKm, outskirtsKm = 8, 60
	homeShare              = 0.95
)

// A point is a latitude and a longitude in degrees.
type point struct{ lat, lng float64 }

// cities holds the centre of the city that each region's bios name.
var cities = map[string]point{
	"tokyo": {35.68, 139.77}, "osaka": {34.69, 135.50}, "kanagawa": {35.44, 139.64}, "aichi": {35.18, 136.91},
	"fukuoka": {33.59, 130.40}, "hokkaido": {43.06, 141.35}, "kyoto": {35.01, 135.77}, "hyogo": {34.69, 135.20},
	"saitama": {35.86, 139.65}, "chiba": {35.61, 140.11}, "miyagi": {38.27, 140.87}, "hiroshima": {34.39, 132.46},
	"shizuoka": {34.98, 138.38}, "okinawa": {26.21, 127.68}, "nagano": {36.65, 138.19}, "ishikawa": {36.56, 136.66},
	"niigata": {37.92, 139.04}, "kumamoto": {32.80, 130.71}, "okayama": {34.66, 133.92}, "nara": {34.69, 135.80},

	"london": {51.51, -0.13}, "new york": {40.71, -74.01}, "california": {37.77, -122.42}, "toronto": {43.65, -79.38},
	"sydney": {-33.87, 151.21}, "texas": {30.27, -97.74}, "washington": {47.61, -122.33}, "illinois": {41.88, -87.63},
	"dublin": {53.35, -6.26}, "singapore": {1.35, 103.82}, "melbourne": {-37.81, 144.96}, "scotland": {55.95, -3.19},
	"quebec": {45.50, -73.57}, "auckland": {-36.85, 174.76}, "berlin": {52.52, 13.40},
}

// homeNear draws a point around a city's centre, to about ten metres.
func homeNear(d *dice, centre point) point {
	km := min(commuteKm*math.Exp(0.8*d.NormFloat64()), outskirtsKm*(0.5+0.5*d.Float64()))
	east, north := math.Sincos(2 * math.Pi * d.Float64())
	lat := centre.lat + north*km/kmPerDegree
	lng := centre.lng + east*km/kmPerDegree/math.Cos(centre.lat*math.Pi/180)
	return point{math.Round(lat*1e4) / 1e4, math.Round(lng*1e4) / 1e4}
}
