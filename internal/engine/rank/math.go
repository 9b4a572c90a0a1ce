package rank

import "math"

// math.Log and math.Exp2 differ in the last bit between architectures. These
// use only operations that IEEE 754 defines exactly, and are good to 1e-15.

// ln returns the natural logarithm of a positive, finite x.
func ln(x float64) float64 {
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m += m
		exponent--
	}
	// ln m = 2·atanh z = 2·(z + z³/3 + z⁵/5 + …), and |z| < 0.18.
	z := (m - 1) / (m + 1)
	square, sum := float64(z*z), 0.0
	for _, c := range [...]float64{2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11, 2. / 9, 2. / 7, 2. / 5, 2. / 3, 2} {
		sum = float64(sum*square) + c
	}
	return float64(z*sum) + float64(float64(exponent)*math.Ln2)
}

// halvings returns 2 to the power of -x, for x of 0 or more.
func halvings(x float64) float64 {
	const underflow = 1000
	if x > underflow {
		return 0
	}
	whole := math.Round(x)
	// e^y = 1 + y·(1 + y/2·(1 + y/3·…)), and |y| < 0.35.
	y, sum := float64((whole-x)*math.Ln2), 1.0
	for n := 13.0; n > 0; n-- {
		sum = 1 + float64(sum*y)/n
	}
	return math.Ldexp(sum, -int(whole))
}
