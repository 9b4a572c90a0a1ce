//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func (c client) change(lines ...string) answer {
	c.t.Helper()
	return c.send(http.MethodPost, "/v1/indexes/people/changes", strings.NewReader(strings.Join(lines, "\n")))
}

// changeAndSearch posts batches to whatever c calls, and looks for each at once.
func changeAndSearch(t *testing.T, c client, s store, textField string) {
	t.Helper()
	const put = `{"op": "put", "doc": {"id": "newcomer"}}`
	patch := fmt.Sprintf(`{"op": "patch", "doc": {"id": "newcomer", %q: "Zyzzyva"}}`, textField)
	writer := c.with(strings.TrimSpace(run(t, s.args("keys", "create", "--scope", "write")...)))
	eventually(t, "the key works", func() bool { return writer.change().status == http.StatusOK })
	if a := writer.change(put, `{"op": "putt"}`); a.status != http.StatusBadRequest || !strings.Contains(a.Error.Message, "changes:2:") {
		t.Errorf("a bad second line gave %+v", a)
	}
	for _, step := range []struct{ line, want string }{
		{`{"op": "link", "from": "host", "to": "newcomer"}`, ""},
		{patch, ""},
		{put, "newcomer is a friend: true"},
		{`{"op": "unlink", "from": "host", "to": "newcomer"}`, "newcomer is a friend: false"},
		{`{"op": "delete", "id": "newcomer"}`, ""},
	} {
		applied, got := writer.change(step.line), ""
		for _, hit := range c.search("filter", "_id = newcomer", "viewer", "host", "min_generation", applied.Generation).Hits {
			got += fmt.Sprint(hit.ID, " is a friend: ", hit.Graph != nil && hit.Graph.Hops == 1)
		}
		if applied.status != http.StatusOK || got != step.want {
			t.Errorf("%s gave %+v, and then %q; want %q", step.line, applied, got, step.want)
		}
	}
	if patched := writer.change(put, patch); len(c.search("q", "zyzzyva", "min_generation", patched.Generation).Hits) != 1 {
		t.Errorf("a patch gave %+v, and is not found", patched)
	}
	writer.change(`{"op": "delete", "id": "newcomer"}`)
	if a := c.try("min_generation", "1000000"); a.status != http.StatusBadRequest {
		t.Errorf("a generation of the future gave %+v", a)
	}
}

func TestTwoServersTakeChanges(t *testing.T) {
	s := store(t.TempDir())
	s.build(t, 200)
	serve := func(flags ...string) client {
		return start(t, s.args("serve", append(flags, "--listen", "127.0.0.1:0", "--trust-loopback")...)...).client()
	}
	servers := []client{serve(), serve()}
	changeAndSearch(t, servers[0], s, "name")

	var racers sync.WaitGroup
	for i := range 20 {
		racers.Go(func() {
			id := fmt.Sprint("racer", i)
			applied := servers[i%2].change(`{"op": "put", "doc": {"id": "` + id + `"}}`)
			own, other := servers[i%2].try("filter", "id = "+id), servers[1-i%2].try("filter", "id = "+id, "min_generation", applied.Generation)
			if own.Total != 1 || other.Total != 1 {
				t.Errorf("%s: %+v, and then %+v and %+v", id, applied, own, other)
			}
		})
	}
	racers.Wait()

	readOnly := serve("--read-only")
	if a, total := readOnly.change(`{"op": "delete", "id": "7"}`), readOnly.search().Total; a.status != http.StatusForbidden || total != 220 {
		t.Errorf("a read-only server gave %+v, and has %d people", a, total)
	}
}

func TestOnlyTheDemosOwnPageMayChangeIt(t *testing.T) {
	inEachBrowser(t, testOnlyTheDemosOwnPageMayChangeIt)
}

func testOnlyTheDemosOwnPageMayChangeIt(t *testing.T, br *browser) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><title>Another site</title>")
	}))
	t.Cleanup(site.Close)
	c := start(t, "demo", "--listen", "127.0.0.1:0", "--people", "300").client()

	other := br.open(t, site.URL)
	other.tolerated = "403"
	evaluate[bool](other, script(`fetch(%s, { method: "POST", mode: "no-cors", body: '{"op": "delete", "id": "8"}' }).then(() => true, () => true)`,
		c.base+"/v1/indexes/people/changes"))

	got := evaluate[[]any](br.open(t, c.base), `(async () => {
		const client = new (await import("/web/client.js")).Client();
		const { generation, changes } = await client.apply("people", [{ op: "delete", id: "7" }, { op: "delete", id: "9" }]);
		const { hits } = await client.search("people", { filter: "id IN [7, 8, 9]", min_generation: generation, unrestricted: true });
		return [changes, ...hits.map((hit) => hit.id)];
	})()`)
	if diff := cmp.Diff([]any{2.0, "8"}, got); diff != "" {
		t.Error(diff)
	}
}
