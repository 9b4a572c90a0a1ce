package geo

import "math"

// math.Sin and math.Atan2 differ in the last bit between architectures. These use only
// operations that IEEE 754 defines exactly, and are good to 1e-15.

// square rounds its product. Otherwise arm64 would fuse that with a following sum, and round once.
func square(x float64) float64 { return float64(x * x) }

// sinCos returns the sine and cosine of an angle in degrees. They are exact at every
// right angle, so all longitudes meet at a pole, and 180 is the same as -180.
func sinCos(degrees float64) (sin, cos float64) {
	quarters := math.Round(degrees / 90)
	x := float64((float64(degrees) - float64(90*quarters)) * (math.Pi / 180))
	// sin x = x·(1 − x²/(2·3)·(1 − x²/(4·5)·…)), the cosine is alike, and |x| < 0.79.
	xx := square(x)
	sin, cos = 1, 1
	for _, c := range &taylor {
		sin = 1 - float64(float64(xx*c.sin)*sin)
		cos = 1 - float64(float64(xx*c.cos)*cos)
	}
	sin = float64(sin * x)
	switch int(quarters) & 3 {
	case 1:
		return cos, -sin
	case 2:
		return -sin, -cos
	case 3:
		return -cos, sin
	}
	return sin, cos
}

// taylor has the factors of sinCos's two series, from the innermost out.
var taylor = [...]struct{ sin, cos float64 }{
	{1. / (16 * 17), 1. / (15 * 16)},
	{1. / (14 * 15), 1. / (13 * 14)},
	{1. / (12 * 13), 1. / (11 * 12)},
	{1. / (10 * 11), 1. / (9 * 10)},
	{1. / (8 * 9), 1. / (7 * 8)},
	{1. / (6 * 7), 1. / (5 * 6)},
	{1. / (4 * 5), 1. / (3 * 4)},
	{1. / (2 * 3), 1. / (1 * 2)},
}

// angle returns the angle in radians, from 0 to a right angle, that has this sine and cosine.
func angle(sin, cos float64) float64 {
	// t is the tangent of a half of the angle, then of a quarter, then of an eighth.
	t := sin / (1 + cos)
	t /= 1 + math.Sqrt(1+square(t))
	t /= 1 + math.Sqrt(1+square(t))
	// atan t = t − t³/3 + t⁵/5 − …, and t < 0.2.
	tt, sum := square(t), 0.0
	for _, c := range [...]float64{1. / 21, 1. / 19, 1. / 17, 1. / 15, 1. / 13, 1. / 11, 1. / 9, 1. / 7, 1. / 5, 1. / 3, 1} {
		sum = c - float64(sum*tt)
	}
	return float64(8 * t * sum)
}
