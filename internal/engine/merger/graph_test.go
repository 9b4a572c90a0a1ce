package merger

import (
	"encoding/json"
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

func TestFriendListsHaveWeightsOnlyIfTheGraphHas(t *testing.T) {
	f := newFixture(t, 1, people(1), "a,b\na,c\na,d\nc,d\nd,e\n")
	check := func(r search.FriendsRequest, want string) {
		t.Helper()
		got := string(must(json.Marshal(must(f.Friends(t.Context(), "people", &r)))))
		if !strings.HasSuffix(got, `",`+want+"}") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	const a, b, c, d, e = 0, 1, 2, 3, 4
	check(search.FriendsRequest{Nodes: []uint32{a}}, `"friends":[[1,2,3]],"counts":[3]`)
	f.apply(`{"op":"link","from":"a","to":"b","weight":7}`, `{"op":"link","from":"a","to":"c","weight":9}`, `{"op":"block","from":"b","to":"a"}`)
	check(search.FriendsRequest{Nodes: []uint32{b, c, d, e}, MaxFriends: new(2)},
		`"friends":[[0],[0,3],null,[3]],"weights":[[7],[9,1],null,[1]],"counts":[1,2,3,1]`)
	check(search.FriendsRequest{Nodes: []uint32{a}, Viewer: "a"}, `"friends":[[2,3]],"weights":[[9,1]],"counts":[2]`)
	check(search.FriendsRequest{Nodes: []uint32{b}, Viewer: "b"}, `"friends":[[]],"weights":[[]],"counts":[0]`)
}

func TestWeightedFriendListsStopAtAFullPage(t *testing.T) {
	f := newFixture(t, 1, people(1), "!hub,0\n")
	f.apply(repeat(900, `{"op":"link","from":"!hub","to":"%d","weight":65535}`+"\n"))
	found := must(f.Friends(t.Context(), "people", &search.FriendsRequest{Nodes: make([]uint32, search.MaxFriendLists)}))
	if size := jsonSize(found); size > search.MaxPageBytes || size < search.MaxPageBytes*9/10 || len(found.Weights) != len(found.Lists) {
		t.Errorf("%d lists and %d of weights take %d bytes", len(found.Lists), len(found.Weights), size)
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
