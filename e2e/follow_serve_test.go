//go:build e2e

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// followMetric returns one of the metrics of the follower of people.
func (c client) followMetric(name string) float64 {
	c.t.Helper()
	response, err := http.Get(c.base + "/metrics")
	must(c.t, err)
	defer response.Body.Close()
	scrape, err := io.ReadAll(response.Body)
	must(c.t, err)
	_, rest, _ := strings.Cut(string(scrape), "\ntsute_follow_"+name+`{index="people"} `)
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	must(c.t, err)
	return value
}

func (c client) awaitFollowMetric(name string, want float64) {
	c.t.Helper()
	eventually(c.t, name+" is as wanted", func() bool { return c.followMetric(name) == want })
}

func TestServeFollowsADatabase(t *testing.T) {
	s := newExampleSite(t)
	serve := func() *process {
		return s.launch("serve", "--listen", "127.0.0.1:0", "--snapshot", "--source", s.source)
	}
	s.holdSnapshots()
	p := serve()
	c := p.client()
	c.awaitFollowMetric("snapshot_running", 1)
	if search, health := c.try().status, c.get("/healthz").status; search != http.StatusNotFound || health != http.StatusOK {
		t.Errorf("during the first snapshot a search gets %d, and /healthz %d", search, health)
	}
	s.releaseSnapshots()
	c.awaitHits("acme", "1", "3", "42")
	s.write("UPDATE companies SET name = 'Apex' WHERE id = 1")
	c.awaitHits("apex", "1", "3", "42")
	for line := range strings.Lines(p.signal(syscall.SIGINT).wantExit(0).stderr.String()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("the log has %q", line)
		}
	}

	s.addTownToSchema(s.schema)
	s.addTownToSource()
	s.holdSnapshots()
	p = serve()
	c = p.client()
	s.awaitHeldSnapshot(p)
	if !c.finds("apex", "1", "3", "42") {
		t.Error("the index does not answer during a snapshot")
	}
	s.releaseSnapshots()
	c.awaitHits("kyoto", "1", "3")

	s.write("ALTER TABLE users DROP town", "UPDATE users SET private = true")
	wantText(t, p.wantExit(1).stderr.String(), "town")
}

func TestAFollowersLagShowsThatItIsStuck(t *testing.T) {
	s := newExampleSite(t)
	s.holdSnapshots()
	p := s.launch("follow", "--listen", "127.0.0.1:0", "--snapshot", "--source", s.source)
	c := p.client()
	c.awaitFollowMetric("snapshot_running", 1)
	if status := c.get("/healthz").status; status != http.StatusOK {
		t.Errorf("during the first snapshot /healthz gets %d", status)
	}
	s.releaseSnapshots()
	c.awaitFollowMetric("caught_up", 1)
	c.awaitFollowMetric("lag_seconds", 0)

	s.write("BEGIN", "LOCK TABLE companies")
	must(t, s.Run(t.Context(), "UPDATE users SET private = true WHERE id = 3"))
	eventually(t, "the lag grows", func() bool { return c.followMetric("lag_seconds") > 3 && c.followMetric("caught_up") == 0 })
	s.write("ROLLBACK")
	eventually(t, "the change is applied", func() bool { return c.followMetric("changes_total") > 0 })
	c.awaitFollowMetric("lag_seconds", 0)

	failures := c.followMetric("failures_total")
	s.Stop()
	eventually(t, "the failures are counted", func() bool { return c.followMetric("failures_total") > failures && c.followMetric("lag_seconds") > 0 })
	must(t, s.Restart(t.Context()))
	c.awaitFollowMetric("lag_seconds", 0)
	p.signal(syscall.SIGTERM).wantExit(0)
}
