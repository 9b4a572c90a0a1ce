package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/bench/internal/disk"
	"github.com/tsute-search/tsute/bench/internal/table"
	"github.com/tsute-search/tsute/bench/internal/try"
	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/internal/community"
)

const (
	suggestedTo = 400
	// One friendship in heldOutShare is hidden from whatever makes the suggestions.
	heldOutShare = 10
	pagesSchema  = "name: " + indexName + "\nid: id\nfields:\n  page_name: {type: text}\n"
)

// A network has the friends of each id.
type network map[string][]string

func (n network) link(a, b string) { n[a], n[b] = append(n[a], b), append(n[b], a) }

// A predictor is a classic way to rank friends of friends: each mutual friend adds a worth
// that depends on their number of friends.
type predictor struct {
	title string
	worth func(friends float64) float64
}

var (
	resourceAllocation = predictor{"resource allocation", func(friends float64) float64 { return 1 / friends }}
	predictors         = []predictor{
		resourceAllocation,
		{"Adamic–Adar", func(friends float64) float64 { return 1 / math.Log(friends) }},
		{"mutual friends", func(float64) float64 { return 1 }},
	}
)

// suggest returns the best friends of friends. Ties go to the smaller id, as they do in tsute.
func (p predictor) suggest(n network, viewer string) []string {
	scores := map[string]float64{}
	for _, friend := range n[viewer] {
		for _, id := range n[friend] {
			scores[id] += p.worth(float64(len(n[friend])))
		}
	}
	delete(scores, viewer)
	for _, friend := range n[viewer] {
		delete(scores, friend)
	}
	ids := slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	return ids[:min(topHits, len(ids))]
}

// pagesIn names the files of the Facebook pages in the folder source, and writes their schema in dir.
func pagesIn(source, dir string) community.Files {
	files := community.Files{Schema: filepath.Join(dir, "pages.yaml"), Docs: filepath.Join(source, "pages.csv"), Edges: filepath.Join(source, "edges.csv")}
	try.Check(os.MkdirAll(dir, 0o750))
	try.Check(os.WriteFile(files.Schema, []byte(pagesSchema), 0o600))
	return files
}

// measureSuggestions holds friendships out of an index, and counts how many it then suggests.
func measureSuggestions(ctx context.Context, dir, title string, files community.Files) {
	dir = try.Must(os.MkdirTemp(dir, "suggestions"))
	defer try.Finish(func() error { return os.RemoveAll(dir) })
	random := rand.New(rand.NewPCG(seed, 0))
	log.Print("holding friendships out, and building an index of the rest")
	all := files.Edges
	files.Edges = filepath.Join(dir, "kept.csv")
	kept, heldOut := holdOut(random, all, files.Edges)
	store := filepath.Join(dir, "store")
	try.Must(builder.Build(ctx, buildOptions(store, files, 0)))
	e := &tsuteEngine{}
	e.open(ctx, store)
	defer try.Finish(e.close)

	// A viewer has a friend to find, and one to find them through.
	viewers := slices.DeleteFunc(slices.Sorted(maps.Keys(heldOut)), func(id string) bool { return len(kept[id]) == 0 })
	if len(viewers) == 0 {
		try.Check(errors.New("nobody has both a friendship that is held out and one that is kept"))
	}
	random.Shuffle(len(viewers), func(i, j int) { viewers[i], viewers[j] = viewers[j], viewers[i] })
	viewers = viewers[:min(suggestedTo, len(viewers))]

	t := table.New("order | recall, mean of the viewers | of all their held-out friends")
	measure := func(order string, suggest func(viewer string) []string) float64 {
		mean, overall := recall(heldOut, viewers, suggest)
		t.Row("%s | %.3f | %.3f", order, mean, overall)
		return mean
	}
	ours := measure("tsute: `_closeness`", func(viewer string) []string { return suggestionsOf(ctx, e.store, viewer) })
	recalls := map[string]float64{}
	for _, p := range predictors {
		recalls[p.title] = measure(p.title, func(viewer string) []string { return p.suggest(kept, viewer) })
	}
	fmt.Printf("%s, with one friendship in %d held out. The share of those among %d suggestions, for %d viewers.\n\n%s\n", title, heldOutShare, topHits, len(viewers), t)
	fmt.Printf("The target, a mean of at least that of %s, is %s.\n", resourceAllocation.title, table.Verdict(ours >= recalls[resourceAllocation.title]))
}

// holdOut divides the friendships of one file at random, and writes those that are kept to another.
func holdOut(random *rand.Rand, from, to string) (kept, heldOut network) {
	kept, heldOut = network{}, network{}
	disk.WriteFile(to, func(w io.Writer) {
		try.Must(fmt.Fprintln(w, "from,to"))
		for row := range disk.CSV(from, 2) {
			a, b := row[0], row[1]
			switch {
			case a == b || slices.Contains(kept[a], b) || slices.Contains(heldOut[a], b):
				// A repeat could otherwise be both kept and held out.
			case random.IntN(heldOutShare) == 0:
				heldOut.link(a, b)
			default:
				kept.link(a, b)
				try.Must(fmt.Fprintf(w, "%s,%s\n", a, b))
			}
		}
	})
	return kept, heldOut
}

func suggestionsOf(ctx context.Context, store *tsute.Store, viewer string) (ids []string) {
	q := query{Viewer: viewer}
	suggest(&q)
	for _, hit := range try.Must(store.Search(ctx, indexName, q.request(true))).Hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

// recall returns the share of a viewer's held-out friends who are suggested: its mean over
// the viewers, and the share of all their friends together.
func recall(heldOut network, viewers []string, suggest func(viewer string) []string) (mean, overall float64) {
	var allFound, allHeldOut int
	for _, viewer := range viewers {
		found := 0
		for _, id := range suggest(viewer) {
			if slices.Contains(heldOut[viewer], id) {
				found++
			}
		}
		mean += float64(found) / float64(len(heldOut[viewer])) / float64(len(viewers))
		allFound += found
		allHeldOut += len(heldOut[viewer])
	}
	return mean, float64(allFound) / float64(allHeldOut)
}
