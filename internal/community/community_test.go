package community

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
)

type generated struct {
	people  []Profile
	friends [][]int // by position in people
	weights []int
	text    string
}

// generate also checks what holds of every community: ids in order, and
// friendships that join two different members once.
func generate(t *testing.T, o Options) generated {
	t.Helper()
	files, err := Write(t.Context(), t.TempDir(), o)
	if err != nil {
		t.Fatal(err)
	}
	docs, docsErr := os.ReadFile(files.Docs)
	edges, edgesErr := os.ReadFile(files.Edges)
	if err := errors.Join(docsErr, edgesErr); err != nil {
		t.Fatal(err)
	}
	g := generated{friends: make([][]int, o.People), text: string(docs) + string(edges)}
	for line := range strings.Lines(string(docs)) {
		var p Profile
		if err := json.Unmarshal([]byte(line), &p); err != nil || p.ID != strconv.Itoa(len(g.people)+1) {
			t.Fatalf("row %d is %s (%v)", len(g.people)+1, line, err)
		}
		g.people = append(g.people, p)
	}
	if len(g.people) != o.People {
		t.Fatalf("%d people, want %d", len(g.people), o.People)
	}
	var a, b, weight int
	header, format, cells := "from,to\n", "%d,%d\n", []any{&a, &b}
	if o.Weights {
		header, format, cells = "from,to,weight\n", "%d,%d,%d\n", append(cells, &weight)
	}
	for line := range strings.Lines(strings.TrimPrefix(string(edges), header)) {
		if _, err := fmt.Sscanf(line, format, cells...); err != nil || a == b || slices.Contains(g.friends[a-1], b-1) {
			t.Fatalf("malformed, looping or repeated edge %q (%v)", line, err)
		}
		g.friends[a-1] = append(g.friends[a-1], b-1)
		g.friends[b-1] = append(g.friends[b-1], a-1)
		g.weights = append(g.weights, weight)
	}
	return g
}

func within(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if !(low <= got && got <= high) {
		t.Errorf("%s is %.3f, want %v to %v", what, got, low, high)
	}
}

func TestSeedDecidesEverything(t *testing.T) {
	first := generate(t, Options{People: 500, Seed: 1}).text
	if generate(t, Options{People: 500, Seed: 1}).text != first {
		t.Error("one seed gave two communities")
	}
	if generate(t, Options{People: 500, Seed: 2}).text == first {
		t.Error("two seeds gave one community")
	}
}

func TestTinyCommunities(t *testing.T) {
	for people := 1; people <= 12; people++ {
		generate(t, Options{People: people})
	}
}

func TestProfiles(t *testing.T) {
	const people = 5000
	var inJapanese, ageless float64
	for _, p := range generate(t, Options{People: people}).people {
		given, family, _ := strings.Cut(p.Name, " ")
		words := english.Words
		if unicode.Is(unicode.Han, []rune(p.Name)[0]) {
			given, family, words = family, given, japanese.Words
			inJapanese++
		}
		if p.Age == 0 {
			ageless++
		}
		if !slices.Contains(words.Family, family) || strings.Contains(p.Bio, "$") || p.LastLogin.After(AsOf) ||
			p.Gender == "f" && !slices.Contains(words.Female, given) ||
			p.Gender == "m" && !slices.Contains(words.Male, given) {
			t.Fatalf("implausible profile %+v", p)
		}
	}
	within(t, "the Japanese share", inJapanese/people, 0.59, 0.61)
	within(t, "the share without an age", ageless/people, 0.03, 0.1)
	if !strings.Contains(schemaYAML, "as_of: "+AsOf.Format(time.RFC3339)) {
		t.Error("the schema's as_of is not the generator's")
	}
}

func TestFriendshipsAreClusteredAndHeavyTailed(t *testing.T) {
	const people = 20000
	g := generate(t, Options{People: people, Seed: 3})
	var ends, sameRegion, pairs, triangles float64
	var degrees []int
	for person, friends := range g.friends {
		degrees = append(degrees, len(friends))
		for _, friend := range friends {
			ends++
			if g.people[person].Region == g.people[friend].Region {
				sameRegion++
			}
		}
		if len(friends) >= 2 {
			pairs++
			if slices.Contains(g.friends[friends[0]], friends[1]) {
				triangles++
			}
		}
	}
	slices.Sort(degrees)
	within(t, "the mean number of friends", ends/people, 25, 27)
	within(t, "the median", float64(degrees[people/2]), 11, 16)
	within(t, "the maximum", float64(degrees[people-1]), 500, people)
	within(t, "the share of friends in one region", sameRegion/ends, 0.25, 0.7)
	within(t, "the share of two friends who know each other", triangles/pairs, 0.1, 0.6)
}

func TestSuppliedVocabulary(t *testing.T) {
	words := Words{Family: []string{`Q"`}, Female: []string{`Q"`}, Male: []string{`Q"`}, Bio: []string{"zz"}}
	var count float64
	for _, p := range generate(t, Options{People: 500, Vocabulary: &Vocabulary{words, words}}).people {
		if p.Name != `Q" Q"` {
			t.Fatalf("name %q is not from the vocabulary", p.Name)
		}
		count += float64(strings.Count(p.Bio, "zz"))
	}
	within(t, "words per bio", count/500, 9, 11)
}

func TestRefusals(t *testing.T) {
	for want, o := range map[string]Options{
		"people, not 0": {},
		"empty list":    {People: 1, Vocabulary: &Vocabulary{}},
	} {
		if _, err := Write(t.Context(), t.TempDir(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error with %q", o, err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Write(ctx, t.TempDir(), Options{People: maxPeople}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

func TestPrivacyChangesNothingElse(t *testing.T) {
	plain, guarded := generate(t, Options{People: 1000}), generate(t, Options{People: 1000, Privacy: true})
	if strings.NewReplacer(`,"private":true`, "", `,"private":false`, "").Replace(guarded.text) != plain.text {
		t.Error("privacy changed more than the field private")
	}
	within(t, "private profiles", float64(strings.Count(guarded.text, `"private":true`)), 100, 200)
}

func TestWeightsAreMostlyWeakAndChangeNothingElse(t *testing.T) {
	plain, weighted := generate(t, Options{People: 2000}), generate(t, Options{People: 2000, Weights: true})
	if !reflect.DeepEqual(plain.people, weighted.people) || !reflect.DeepEqual(plain.friends, weighted.friends) {
		t.Error("weights changed the people or their friendships")
	}
	weights := slices.Sorted(slices.Values(weighted.weights))
	within(t, "the least weight", float64(weights[0]), 1, 1)
	within(t, "the median", float64(weights[len(weights)/2]), 1, 3)
	within(t, "the 99th percentile", float64(weights[len(weights)*99/100]), 20, 100)
	within(t, "the greatest", float64(weights[len(weights)-1]), 100, heaviestWeight)
}

func TestHomesAreNearTheirCitiesAndChangeNothingElse(t *testing.T) {
	const people = 3000
	plain, housed := generate(t, Options{People: people}), generate(t, Options{People: people, Places: true})
	var distances []float64
	for i, p := range housed.people {
		if p.Lat != nil && p.Region != "" {
			city, known := cities[p.Region]
			if !known {
				t.Fatalf("the region %s has no city", p.Region)
			}
			distances = append(distances, 111*math.Hypot(*p.Lat-city.lat, (*p.Lng-city.lng)*math.Cos(*p.Lat*math.Pi/180)))
		}
		housed.people[i].Lat, housed.people[i].Lng = nil, nil
	}
	if !reflect.DeepEqual(plain.people, housed.people) || !reflect.DeepEqual(plain.friends, housed.friends) {
		t.Error("places changed more than the homes")
	}
	slices.Sort(distances)
	within(t, "the share with a home and a region", float64(len(distances))/people, 0.88, 0.94)
	within(t, "the median distance from the centre", distances[len(distances)/2], 7, 9)
	within(t, "the greatest", distances[len(distances)-1], 30, 61)
}
