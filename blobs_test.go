package tsute_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

func blobFolder(store string) string { return filepath.Join(store, "people", "blobs") }

func readBlobs(t *testing.T, store string) map[string][]byte {
	t.Helper()
	entries, err := os.ReadDir(blobFolder(store))
	if err != nil || len(entries) == 0 {
		t.Fatalf("no blobs: %v", err)
	}
	blobs := map[string][]byte{}
	for _, entry := range entries {
		if blobs[entry.Name()], err = os.ReadFile(filepath.Join(blobFolder(store), entry.Name())); err != nil {
			t.Fatal(err)
		}
	}
	return blobs
}

func TestSameInputGivesSameBlobs(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		c := randomCorpus(t, plainscan.NewGenerator(seed), plainscan.Size{Documents: 3000, Words: 5, LongTexts: 1})
		first, second := t.TempDir(), t.TempDir()
		buildCorpus(t, first, c, 1+int(seed), bothParts)
		buildCorpus(t, second, c, 1+int(seed), bothParts)
		if a, b := readBlobs(t, first), readBlobs(t, second); !maps.EqualFunc(a, b, bytes.Equal) {
			t.Errorf("seed %d gave %q, then %q", seed, slices.Sorted(maps.Keys(a)), slices.Sorted(maps.Keys(b)))
		}
	}
}

// damages returns spoilt copies of a blob, by description. The end, where the
// table of contents lies, gets more than its share.
func damages(g plainscan.Generator, blob []byte) map[string][]byte {
	n := len(blob)
	spoilt := map[string][]byte{"zeroed": make([]byte, n), "extended": append(bytes.Clone(blob), 0)}
	for _, size := range []int{0, 1, n / 2, g.IntN(n), n - 8, n - 1} {
		spoilt[fmt.Sprint("cut to ", size)] = blob[:size]
	}
	places := []int{0, n - 1, n - 8, n - 12, n - 20, n - 40}
	for range 10 {
		places = append(places, g.IntN(n))
	}
	for _, at := range places {
		flipped := bytes.Clone(blob)
		flipped[at] ^= 1 << g.IntN(8)
		spoilt[fmt.Sprintf("byte %d flipped", at)] = flipped
	}
	return spoilt
}

func TestDamagedBlobsGiveNoWrongAnswer(t *testing.T) {
	t.Parallel()
	g, folder := plainscan.NewGenerator(1), t.TempDir()
	c := randomCorpus(t, g, plainscan.Size{Documents: 2000, Words: 6})
	buildCorpus(t, folder, c, 2, bothParts)

	requests := []search.Request{{Query: "a", Viewer: c.Edges[0].From, Facets: []string{"tags"}}}
	for range 8 {
		requests = append(requests, g.Request(c).Text())
	}
	var answers []*search.Result
	t.Run("whole", func(t *testing.T) {
		ask := openEngine(t, folder)
		for _, r := range requests {
			answers = append(answers, mustSearch(t, ask, r))
		}
	})

	blobs := readBlobs(t, folder)
	for _, name := range slices.Sorted(maps.Keys(blobs)) {
		write := func(data []byte) {
			if err := os.WriteFile(filepath.Join(blobFolder(folder), name), data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		noticed := false
		for damage, data := range damages(g, blobs[name]) {
			write(data)
			t.Run(name+" "+damage, func(t *testing.T) {
				ask := openEngine(t, folder)
				for i, want := range answers {
					got, err := ask(requests[i])
					if err != nil && strings.Contains(err.Error(), name) {
						noticed = true
						continue
					}
					if err == nil {
						err = plainscan.Same(got, want)
					}
					if err != nil {
						t.Errorf("%s: %v", plainscan.JSON(requests[i]), err)
					}
				}
			})
		}
		if !noticed {
			t.Errorf("no request read %s", name)
		}
		write(blobs[name])
	}
}
