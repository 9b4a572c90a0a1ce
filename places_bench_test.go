package tsute_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/internal/community"
)

var placesFolder = flag.String("places", "", "keep the index of BenchmarkPlaces in this folder, for later runs")

// openMillion opens an index of a million people, who crowd in 35 cities.
func openMillion(b *testing.B) *tsute.Store {
	folder := cmp.Or(*placesFolder, b.TempDir())
	location := filepath.Join(folder, "store")
	if _, err := os.Stat(location); err != nil {
		files, err := community.Write(b.Context(), folder, community.Options{People: 1_000_000, Seed: 1, StrictNames: true, Places: true})
		if err != nil {
			b.Fatal(err)
		}
		o := builder.Options{Store: location, Schema: files.Schema, Docs: []string{files.Docs}, Edges: []string{files.Edges}, Shards: 1}
		if _, err := builder.Build(b.Context(), o); err != nil {
			b.Fatal(err)
		}
	}
	s, err := tsute.Open(b.Context(), location)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { s.Close() })
	return s
}

// BenchmarkPlaces reports how many times longer a search takes for its use of a place. The
// plain search has a viewer who has no home, and so no boost for living near. Each
// search has its own centre, at someone's home.
func BenchmarkPlaces(b *testing.B) {
	const searches = 40
	s := openMillion(b)
	ask := func(b *testing.B, r tsute.Request) *tsute.Result {
		result, err := s.Search(b.Context(), "", r)
		if err != nil {
			b.Fatal(err)
		}
		return result
	}
	sample := func(filter string) []tsute.Hit {
		return ask(b, tsute.Request{Filter: filter, Sort: []string{"last_login"}, Limit: new(searches)}).Hits
	}
	residents, unplaced := sample("home EXISTS"), sample("NOT home EXISTS")

	type use struct {
		name string
		add  func(r *tsute.Request, resident string, home []float64)
	}
	uses := []use{
		{"sort", func(r *tsute.Request, _ string, home []float64) { r.Near, r.Sort = home, []string{"home"} }},
		{"boost", func(r *tsute.Request, resident string, _ []float64) { r.Viewer = resident }},
	}
	for _, radius := range []string{"1km", "10km", "50km", "500km", "9000km"} {
		uses = append(uses, use{radius, func(r *tsute.Request, _ string, home []float64) {
			r.Filter = fmt.Sprintf("home WITHIN %s OF [%v, %v]", radius, home[0], home[1])
		}})
	}
	for _, kind := range []struct {
		name  string
		words func(name string) string
	}{
		{"full name", func(name string) string { return name }},
		{"one part", func(name string) string { return strings.Fields(name)[0] }},
		{"two letters", func(name string) string { return fmt.Sprintf("%.2s", name) }},
		{"no words", func(string) string { return "" }},
	} {
		for _, use := range uses {
			b.Run(kind.name+"/"+use.name, func(b *testing.B) {
				// The two take turns and the best time of each counts, which cancels most noise.
				var best [searches][2]time.Duration
				matches := 0
				for b.Loop() {
					matches = 0
					for i, resident := range residents {
						plain := tsute.Request{Query: kind.words(residents[(i+1)%searches].Doc["name"].(string)), Viewer: unplaced[i].ID}
						placed := plain
						use.add(&placed, resident.ID, resident.Doc["home"].([]float64))
						matches += ask(b, plain).Total
						for j, r := range []tsute.Request{plain, placed} {
							ask(b, tsute.Request{Viewer: r.Viewer, Query: "e", Sort: []string{"karma"}}) // as other searches would, this cools the processor's caches
							start := time.Now()
							ask(b, r)
							took := time.Since(start)
							best[i][j] = min(took, cmp.Or(best[i][j], took))
						}
					}
				}
				var plain, placed time.Duration
				for _, pair := range best {
					plain += pair[0]
					placed += pair[1]
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(matches/searches), "matches")
				b.ReportMetric(float64(plain.Microseconds()/searches), "plain-µs")
				b.ReportMetric(float64(placed.Microseconds()/searches), "placed-µs")
				b.ReportMetric(float64(placed)/float64(plain), "times")
			})
		}
	}
}
