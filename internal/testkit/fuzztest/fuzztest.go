// Package fuzztest runs the fuzz targets, and corrupts blobs for them in ways that checksums do not catch.
package fuzztest

import (
	"flag"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"testing"
)

// No input is large, so to allocate more than this is to have trusted a length in it.
const maxAllocation = 128 << 20

// Run fuzzes check, starting from some samples. Without -fuzz it tries them, the
// inputs in testdata/fuzz, and a number of mutants that are the same every time.
func Run[S string | []byte](f *testing.F, samples []S, mutants int, check func(*testing.T, S)) {
	for _, sample := range samples {
		f.Add(sample)
	}
	if flag.Lookup("test.fuzz").Value.String() == "" {
		rng := rand.New(rand.NewPCG(1, 2))
		for i := range mutants {
			mutant := []byte(samples[i%len(samples)])
			for range 1 + rng.IntN(3) {
				mutant = mutate(rng, mutant, []byte(samples[rng.IntN(len(samples))]))
			}
			f.Add(S(mutant))
		}
	}
	f.Fuzz(func(t *testing.T, input S) {
		before := allocated()
		check(t, input)
		if n := allocated() - before; n > maxAllocation {
			t.Errorf("it allocated %d MB", n>>20)
		}
		if t.Failed() {
			t.Logf("the input was %q", input)
		}
	})
}

// mutate returns a copy of data with one change, which may borrow from other.
func mutate(rng *rand.Rand, data, other []byte) []byte {
	cut := func(b []byte) (before, some, after []byte) {
		start := rng.IntN(len(b) + 1)
		end := min(len(b), start+1+rng.IntN(1<<rng.IntN(5)))
		return b[:start], b[start:end], b[end:]
	}
	before, some, after := cut(data)
	_, borrowed, _ := cut(other)
	switch rng.IntN(6) {
	case 0:
		return slices.Concat(before, after)
	case 1:
		return slices.Concat(before, borrowed, some, after)
	case 2:
		return slices.Concat(before, borrowed, after)
	}
	some = slices.Clone(some)
	for i := range some[:rng.IntN(len(some)+1)] {
		some[i] = []byte{0, 0xff, some[i] + 1, byte(rng.Uint32()), byte(rng.Uint32())}[rng.IntN(5)]
	}
	return slices.Concat(before, some, after)
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
