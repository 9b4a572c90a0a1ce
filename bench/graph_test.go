package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/bench/internal/try"
)

func TestPredictorsRankFriendsOfFriends(t *testing.T) {
	// x is known through one quiet friend, and y through two who have five friends each.
	n := network{}
	for _, edge := range strings.Fields("v-a v-b v-c a-x b-y c-y b-c b-p b-q c-r c-s") {
		a, b, _ := strings.Cut(edge, "-")
		n.link(a, b)
	}
	for i, want := range []string{"x y p q r s", "x y p q r s", "y p q r s x"} {
		if got := strings.Join(predictors[i].suggest(n, "v"), " "); got != want {
			t.Errorf("%s suggests %s, want %s", predictors[i].title, got, want)
		}
	}
}

func TestRecall(t *testing.T) {
	heldOut := network{"a": {"x"}, "b": {"x", "y", "z", "w"}}
	mean, overall := recall(heldOut, []string{"a", "b"}, func(string) []string { return []string{"q", "x"} })
	if mean != 0.625 || overall != 0.4 {
		t.Errorf("got a mean of %v and %v overall, want 0.625 and 0.4", mean, overall)
	}
}

func TestNoHeldOutFriendshipIsIndexed(t *testing.T) {
	const friends = 1000
	rows := []string{"a,b", "hub,hub"}
	for i := range friends {
		rows = append(rows, fmt.Sprintf("hub,%d", i), fmt.Sprintf("%d,hub", i))
	}
	from, to := filepath.Join(t.TempDir(), "all.csv"), filepath.Join(t.TempDir(), "kept.csv")
	try.Check(os.WriteFile(from, []byte(strings.Join(rows, "\n")), 0o600))
	kept, heldOut := holdOut(rand.New(rand.NewPCG(seed, 0)), from, to)
	if held := len(heldOut["hub"]); held < 70 || held > 130 || held+len(kept["hub"]) != friends {
		t.Errorf("of %d friendships, %d are held out and %d kept", friends, held, len(kept["hub"]))
	}
	var written []string
	eachFriendship(to, func(p pair) { written = append(written, p[0]) })
	if !slices.Equal(written, kept["hub"]) {
		t.Errorf("the file has %v, want %v", written, kept["hub"])
	}
}

func TestFeatureMissesItsTargetForEitherViewer(t *testing.T) {
	timed := func(with time.Duration) report {
		cells := []cell{{passes: []time.Duration{time.Second}}, {passes: []time.Duration{with * time.Second}}}
		return report{contenders: make([]contender, 2), rows: []row{{cells: cells}}}
	}
	for _, c := range []struct {
		first, returning time.Duration
		want             string
	}{{2, 1, "| met"}, {3, 1, "| **missed**"}, {1, 3, "| **missed**"}} {
		compared := comparison{[]feature{noFeature, radius(1)}, timed(c.first), timed(c.returning), make([]float64, 2)}
		if got := compared.cells(1); !strings.HasSuffix(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
