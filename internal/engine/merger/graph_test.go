package merger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// friendsByID goes from ids to node numbers, to their lists, and back to ids.
func (f *fixture) friendsByID(generation string, ids []string) map[string][]string {
	var nodes []uint32
	for _, node := range must(f.Nodes(f.t.Context(), "people", &search.NodesRequest{IDs: ids, Generation: generation})).Nodes {
		nodes = append(nodes, *node)
	}
	friends := map[string][]string{}
	for i, list := range must(f.Friends(f.t.Context(), "people", &search.FriendsRequest{Nodes: nodes, Generation: generation})).Lists {
		for _, id := range must(f.Nodes(f.t.Context(), "people", &search.NodesRequest{Nodes: list, Generation: generation})).IDs {
			friends[ids[i]] = append(friends[ids[i]], *id)
		}
	}
	return friends
}

func TestFriendListsAreTheEdgesOfTheirGeneration(t *testing.T) {
	random, want := rand.New(rand.NewPCG(1, 2)), map[string][]string{}
	var edges strings.Builder
	for range 3000 {
		if a, b := fmt.Sprint(random.IntN(700)), fmt.Sprint(random.IntN(700)); a != b {
			fmt.Fprintf(&edges, "%s,%s\n", a, b)
			want[a], want[b] = append(want[a], b), append(want[b], a)
		}
	}
	var ids []string
	for id, friends := range want {
		slices.Sort(friends)
		ids, want[id] = append(ids, id), slices.Compact(friends)
	}
	f := newFixture(t, 1, people(3), edges.String())
	f.publish(1, people(3), "5,9\n")
	if diff := cmp.Diff(want, f.friendsByID("1", ids)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string][]string{"5": {"9"}}, f.friendsByID("", []string{"5"})); diff != "" {
		t.Error(diff)
	}
}

func TestFriendListsStopAtAFullPage(t *testing.T) {
	const friends = 9000
	f := newFixture(t, 1, people(1), repeat(friends, "!hub,%d\n"))
	found := must(f.Friends(t.Context(), "people", &search.FriendsRequest{Nodes: make([]uint32, search.MaxFriendLists)}))
	if size := jsonSize(found); size > search.MaxPageBytes || size < search.MaxPageBytes*9/10 {
		t.Errorf("%d lists take %d bytes", len(found.Lists), size)
	}
	if last := len(found.Lists) - 1; len(found.Counts) != last+1 || len(found.Lists[last]) != friends {
		t.Errorf("%d counts for %d lists, and the last has %d friends", len(found.Counts), last+1, len(found.Lists[last]))
	}
}
