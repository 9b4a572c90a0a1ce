package main

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"iter"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/tsute-search/tsute/bench/internal/disk"
	"github.com/tsute-search/tsute/bench/internal/try"
)

// At most one person in viewerShare is a viewer, and at most maxPairs are, so that
// holding out a tie of each leaves the graph much as it was.
const (
	viewerShare = 4
	maxPairs    = 30_000
)

// A person is what a friend knows of someone, which may be more than their document says.
type person struct {
	ID, Name string
	// Given and Family are empty unless the name is a personal one.
	Given, Family string
	// GivenKana and FamilyKana are how a Japanese name is read, in katakana.
	GivenKana, FamilyKana string
	// ReadingStored says that the document has them too.
	ReadingStored bool
	Handle        string
}

// A pair is a viewer, and the friend whom they look for.
type pair struct {
	Viewer string
	Meant  person
}

// A dataset is documents and a graph that lacks the ties of its pairs.
type dataset struct {
	// Dir holds the folder "data", and one for each index.
	Dir   string
	Title string
	// Schema has TYPE in place of the type of each of NameFields.
	Schema                 string
	NameFields, TextFields []string
	// Pairs are in random order, and no two have the same viewer.
	Pairs []pair
}

func (d dataset) docs() string  { return filepath.Join(d.Dir, "data", "docs.jsonl") }
func (d dataset) edges() string { return filepath.Join(d.Dir, "data", "edges.csv") }

// A record is a person and their document.
type record struct {
	person
	doc map[string]any
}

// write draws the pairs, and writes the graph without their ties and the documents.
// Each document gets its number of friends, which Meilisearch cannot work out.
func (d *dataset) write(records iter.Seq[record], edgesFile string) {
	ties := readTies(edgesFile)
	friendOf := drawFriends(ties, rand.New(rand.NewPCG(seed, 0)))
	degrees := map[string]int{}
	disk.WriteFile(d.edges(), func(w io.Writer) {
		out := csv.NewWriter(w)
		try.Check(out.Write([]string{"from", "to"}))
		for a, b := range ties {
			if friendOf[a] != b && friendOf[b] != a {
				degrees[a]++
				degrees[b]++
				try.Check(out.Write([]string{a, b}))
			}
		}
		out.Flush()
		try.Check(out.Error())
	})

	viewersOf := map[string][]string{}
	for _, viewer := range sortedKeys(friendOf) {
		friend := friendOf[viewer]
		viewersOf[friend] = append(viewersOf[friend], viewer)
	}
	disk.WriteFile(d.docs(), func(w io.Writer) {
		out := json.NewEncoder(w)
		for r := range records {
			r.doc["degree"] = degrees[r.ID]
			try.Check(out.Encode(r.doc))
			for _, viewer := range viewersOf[r.ID] {
				d.Pairs = append(d.Pairs, pair{viewer, r.person})
			}
		}
	})
	shuffle(rand.New(rand.NewPCG(seed, 1)), d.Pairs)
}

// drawFriends picks viewers at random, and maps each to one of their friends, also at random.
// It passes over a tie without which either of the two would have no friend left.
func drawFriends(ties iter.Seq2[string, string], random *rand.Rand) map[string]string {
	degrees, candidates := map[string]int{}, map[string]string{}
	meet := func(viewer, friend string) {
		degrees[viewer]++
		// The n-th friend replaces the candidate one time in n, so all are equally likely.
		if random.IntN(degrees[viewer]) == 0 {
			candidates[viewer] = friend
		}
	}
	for a, b := range ties {
		meet(a, b)
		meet(b, a)
	}
	viewers := sortedKeys(candidates)
	shuffle(random, viewers)
	friendOf := map[string]string{}
	for _, viewer := range viewers {
		if len(friendOf) == min(len(viewers)/viewerShare, maxPairs) {
			break
		}
		friend := candidates[viewer]
		if degrees[viewer] > 1 && degrees[friend] > 1 && friendOf[friend] != viewer {
			friendOf[viewer] = friend
			degrees[viewer]--
			degrees[friend]--
		}
	}
	return friendOf
}

// readTies reads a CSV file that lists each friendship once. It leaves out loops.
func readTies(path string) iter.Seq2[string, string] {
	return func(yield func(a, b string) bool) {
		for row := range disk.CSV(path, 2) {
			if row[0] != row[1] && !yield(row[0], row[1]) {
				return
			}
		}
	}
}

func sortedKeys(m map[string]string) []string { return slices.Sorted(maps.Keys(m)) }

func shuffle[T any](random *rand.Rand, list []T) {
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

func pick[T any](random *rand.Rand, list []T) T { return list[random.IntN(len(list))] }
