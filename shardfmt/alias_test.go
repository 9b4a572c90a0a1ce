package shardfmt

import (
	"strconv"
	"testing"
)

func TestRaisingAShareOnlyAddsViewers(t *testing.T) {
	const viewers = 2000
	var moved [viewers]bool
	for percent := 0; percent <= AllViewers; percent += 5 {
		old, next, served := Share{"v1", AllViewers - percent}, Share{"v2", percent}, 0
		for i := range viewers {
			index := Shares{old, next}.Serving(strconv.Itoa(i))
			if swapped := (Shares{next, old}).Serving(strconv.Itoa(i)); swapped != index || moved[i] && index != "v2" {
				t.Fatalf("at %d%%, viewer %d gets %s, or %s in the other order; was on v2: %v", percent, i, index, swapped, moved[i])
			}
			if moved[i] = index == "v2"; moved[i] {
				served++
			}
		}
		slack := viewers / 25
		if percent%AllViewers == 0 {
			slack = 0
		}
		if want := viewers * percent / AllViewers; served < want-slack || served > want+slack {
			t.Errorf("%d%% serves %d of %d", percent, served, viewers)
		}
	}
}

func TestServing(t *testing.T) {
	for _, c := range []struct {
		first        int
		viewer, want string
	}{
		// By sha256sum of "v1/v2/42", that viewer's place is 96.
		{96, "42", "v2"}, {97, "42", "v1"},
		{49, "", "v2"}, {50, "", "v1"}, {100, "", "v1"},
	} {
		if got := (Shares{{"v1", c.first}, {"v2", AllViewers - c.first}}).Serving(c.viewer); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
