package shardfmt

import (
	"strings"
	"testing"
)

// The sums are from the C library of XXH3, which has a path for each range of lengths.
func TestShardOfNeverChanges(t *testing.T) {
	for id, sum := range map[string]uint64{
		"7":                                    0x06eed105b82285fa,
		"山田":                                   0x153e77a49747c68d,
		"user-1234567":                         0xb0423441551222ab,
		"123e4567-e89b-12d3-a456-426614174000": 0x827bd1a3caa9f20c,
		strings.Repeat("ab", 100):              0xc53748e7dd91694d,
		strings.Repeat("ab", 128):              0x1a1c80fd4d4bad96,
	} {
		for _, n := range []int{2, 7, 511, 512} {
			if got, want := ShardOf(id, n), int(sum%uint64(n)); got != want {
				t.Errorf("%q is in shard %d of %d, and stores have it in %d", id, got, n, want)
			}
		}
	}
}
