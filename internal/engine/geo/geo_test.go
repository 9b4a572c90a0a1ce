package geo

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const metresPerDegree = 6_371_008.8 * math.Pi / 180

// vincenty is Vincenty's formula for a sphere, on the standard library's trigonometry.
func vincenty(a, b Point) float64 {
	sinA, cosA := math.Sincos(a.Lat * math.Pi / 180)
	sinB, cosB := math.Sincos(b.Lat * math.Pi / 180)
	sin, cos := math.Sincos((b.Lng - a.Lng) * math.Pi / 180)
	return 6_371_008.8 * math.Atan2(math.Hypot(cosB*sin, cosA*sinB-sinA*cosB*cos), sinA*sinB+cosA*cosB*cos)
}

// randomPair is often at a pole or on the 180th meridian, and often nearly one point or
// nearly opposite. Its degrees come from whole numbers, to be the same on every architecture.
func randomPair(dice *rand.Rand) (a, b Point) {
	const unit = 1_000_000_000
	within := func(limit int64) int64 { return dice.Int64N(2*limit+1) - limit }
	step := func() int64 { return within(1 << dice.IntN(39)) }
	point := func(lat, lng int64) Point {
		return Point{float64(max(-90*unit, min(lat, 90*unit))) / unit, math.Remainder(float64(lng)/unit, 360)}
	}
	lat, lng := within(90*unit), within(180*unit)
	switch dice.IntN(4) {
	case 0:
		lat = within(1)*90*unit + step()
	case 1:
		lng = 180*unit + step()
	}
	a = point(lat, lng)
	if dice.IntN(3) == 0 {
		lat, lng = -lat, lng+180*unit
	}
	return a, point(lat+step(), lng+step())
}

func TestKnownDistances(t *testing.T) {
	for _, c := range []struct {
		a, b    Point
		degrees float64
	}{
		{Point{35.68, 139.77}, Point{35.68, 139.77}, 0},
		{Point{90, 0}, Point{90, 77}, 0},
		{Point{-90, -180}, Point{-90, 12.5}, 0},
		{Point{-16.8, 180}, Point{-16.8, -180}, 0},
		{Point{0, 179.5}, Point{0, -179.5}, 1},
		{Point{89, 10}, Point{89, -170}, 2},
		{Point{90, 33}, Point{0, -101}, 90},
		{Point{45, 0}, Point{45, 90}, 60},
		{Point{90, 0}, Point{-90, 0}, 180},
		{Point{35.5, 139.75}, Point{-35.5, -40.25}, 180},
	} {
		got, want := Distance(c.a, c.b), c.degrees*metresPerDegree
		if !(math.Abs(got-want) <= want*1e-13) {
			t.Errorf("%v to %v: got %v m, want %v", c.a, c.b, got, want)
		}
	}
}

func TestDistanceAgreesWithAnotherFormula(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	for range 200_000 {
		a, b := randomPair(dice)
		got, want := Distance(a, b), vincenty(a, b)
		if !(math.Abs(got-want) < 1e-7) || got != Distance(b, a) {
			t.Fatalf("%v to %v: got %v m, and %v back; want %v", a, b, got, Distance(b, a), want)
		}
	}
}

// The digest was taken on amd64, and `make test-arm64` runs this on arm64.
func TestDistancesAreTheSameOnEveryArchitecture(t *testing.T) {
	dice, digest := rand.New(rand.NewPCG(2, 2)), sha256.New()
	for range 20_000 {
		fmt.Fprintf(digest, "%x\n", Distance(randomPair(dice)))
	}
	if got, want := fmt.Sprintf("%.12x", digest.Sum(nil)), "0d4c35ef8046868ed11883a3"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestChordsNeverContradictTheDistance(t *testing.T) {
	dice := rand.New(rand.NewPCG(3, 3))
	for range 100_000 {
		a, b := randomPair(dice)
		other, _ := randomPair(dice)
		origin, vector, metres := NewOrigin(a), b.Vector(), Distance(a, b)
		chord := origin.Chord(&vector)
		if lower, upper := ChordsAround(metres); chord < lower || chord > upper {
			t.Fatalf("%v to %v: the chord %v is not from %v to %v", a, b, chord, lower, upper)
		}
		box := BoxOf([]Vector{other.Vector(), vector})
		if shortest, longest := origin.Chords(&box); chord < shortest || chord > longest {
			t.Fatalf("%v to %v: the chord %v is not from %v to %v, as its box says", a, b, chord, shortest, longest)
		}
		// Bounds that settled nothing would pass the checks above.
		if _, upper := ChordsAround(metres - 5); metres > 5 && metres < 15e6 && chord <= upper {
			t.Fatalf("%v to %v: the chord cannot tell %v m from 5 m less", a, b, metres)
		}
		if metres < 15e6 && math.Abs(chord.RoughMetres()-metres) > 5 {
			t.Fatalf("%v to %v: roughly %v m, but exactly %v", a, b, chord.RoughMetres(), metres)
		}
	}
}

func TestCellsFollowAnUnbrokenCurve(t *testing.T) {
	const side = 64
	type square struct{ x, y int }
	cell := func(s square) uint32 {
		return Point{Lat: (float64(s.y)+0.5)/side*180 - 90, Lng: (float64(s.x)+0.5)/side*360 - 180}.Cell()
	}
	var squares []square
	for i := range side * side {
		squares = append(squares, square{i % side, i / side})
	}
	slices.SortFunc(squares, func(a, b square) int { return int(cell(a)) - int(cell(b)) })
	for i, s := range squares[1:] {
		if dx, dy := s.x-squares[i].x, s.y-squares[i].y; dx*dx+dy*dy != 1 {
			t.Fatalf("the curve jumps from %v to %v", squares[i], s)
		}
	}
	if corner, beside := (Point{90, 180}).Cell(), (Point{89.9999, 179.9999}).Cell(); corner != beside {
		t.Errorf("the corner of the map is in cell %d, want %d", corner, beside)
	}
}

func TestCovers(t *testing.T) {
	outer := Circle{Point{0, 179.5}, 3 * metresPerDegree}
	for inner, want := range map[Circle]bool{
		outer:                            true,
		{outer.Center, outer.Radius + 1}: false,
		{Point{0, -179.5}, 1.99 * metresPerDegree}: true,
		{Point{0, -179.5}, 2.01 * metresPerDegree}: false,
		{Point{0, 0}, 0}: false,
	} {
		if got := outer.Covers(inner); got != want {
			t.Errorf("%v: got %t", inner, got)
		}
	}
}

func TestCheck(t *testing.T) {
	for p, want := range map[Point]string{
		{90, 180}: "<nil>", {-90, -180}: "<nil>",
		{139.77, 35.68}: "swapped", {181, 0}: "a latitude is", {math.NaN(), 0}: "a latitude is",
		{0, -180.001}: "a longitude is", {0, math.NaN()}: "a longitude is", {0, math.Inf(1)}: "a longitude is",
	} {
		if got := fmt.Sprint(p.Check()); !strings.Contains(got, want) {
			t.Errorf("%v: got %s, want %s", p, got, want)
		}
	}
}

func TestParseDistance(t *testing.T) {
	for text, want := range map[string]float64{"500m": 500, "1.5km": 1500, "10 MI": 16093.44, "0m": 0, ".5Km": 500, "2e3m": 2000} {
		if got, err := ParseDistance(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "10", "km", "-1km", "10ft", "10mm", "10 miles", "1,5km", "NaNm", "infm", "0x1p4m", "1_0m", "1e308km"} {
		if got, err := ParseDistance(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
