package schema

import (
	"cmp"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// checkEncoding compares every pair of values, encoded and not.
func checkEncoding[T any](t *testing.T, values []T, encode func(T) Value, decode func(Value) T, compare func(a, b T) int) {
	t.Helper()
	for _, a := range values {
		v := encode(a)
		if v == "" || compare(decode(v), a) != 0 {
			t.Fatalf("%v is encoded as %q", a, v)
		}
		for _, b := range values {
			if cmp.Compare(v, encode(b)) != compare(a, b) {
				t.Fatalf("%v and %v change order as %q and %q", a, b, v, encode(b))
			}
		}
	}
}

func TestValuesKeepTheirOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ints := []int64{math.MinInt64, math.MaxInt64}
	for shift := range 63 {
		n := int64(1) << shift
		ints = append(ints, n-1, n, -n, -n-1, int64(random.Uint64())>>shift)
	}
	checkEncoding(t, ints, IntValue, Value.Int, cmp.Compare)

	floats := []float64{0, math.MaxFloat64, math.SmallestNonzeroFloat64, 1, math.Nextafter(1, 2)}
	for range 150 {
		floats = append(floats, math.Ldexp(random.Float64(), random.IntN(2000)-1000))
	}
	for _, f := range floats {
		floats = append(floats, -f)
	}
	checkEncoding(t, floats, FloatValue, Value.Float, cmp.Compare)

	times := []time.Time{{}, time.Date(9999, 12, 31, 23, 59, 59, 999999999, time.UTC)}
	for shift := 27; shift < 64; shift++ {
		seconds := int64(random.Uint64()) >> shift
		times = append(times, time.Unix(seconds, 0), time.Unix(seconds, 1), time.Unix(seconds, random.Int64N(1e9)), time.Unix(seconds+1, 0))
	}
	checkEncoding(t, times, TimeValue, Value.Time, time.Time.Compare)

	if no, yes := BoolValue(false), BoolValue(true); no == "" || no >= yes || no.Bool() || !yes.Bool() {
		t.Errorf("false is %q and true is %q", no, yes)
	}
}
