package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// The viewer's 400 friends have 120,000 friendships, which is more than the merger counts itself.
func TestTheFunctionsCountASecondDegreeThatIsTooLargeToSend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var docs, edges strings.Builder
		docs.WriteString("id,name\n")
		for person := range 600 {
			fmt.Fprintf(&docs, "%d,ann\n", person)
		}
		edges.WriteString("from,to\n")
		for friend := range 400 {
			fmt.Fprintf(&edges, "me,friend%d\n", friend)
			for person := range friend + 100 {
				fmt.Fprintf(&edges, "friend%d,%d\n", friend, person)
			}
		}
		dir := t.TempDir()
		file := func(name, text string) string {
			path := filepath.Join(dir, name)
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			return path
		}
		d := deploy(t, 1, 1)
		must(builder.Build(t.Context(), builder.Options{
			Store:  d.store,
			Schema: file("schema.yaml", "name: crowd\nfields: {name: {type: text}}\n"),
			Docs:   []string{file("docs.csv", docs.String())},
			Edges:  []string{file("edges.csv", edges.String())},
			Shards: 3,
		}))
		time.Sleep(time.Second)

		got := must(d.remote.Search(t.Context(), "crowd", &search.Request{Viewer: "me", Facets: []string{"_hops", "_mutual"}, FacetLimit: new(2)}))
		hops := []search.FacetCount{{Value: int64(2), Count: 499}}
		mutual := []search.FacetCount{{Value: int64(0), Count: 101}, {Value: int64(400), Count: 100}}
		if !slices.Equal(got.Facets["_hops"], hops) || !slices.Equal(got.Facets["_mutual"], mutual) {
			t.Errorf("got %v", got.Facets)
		}
	})
}
