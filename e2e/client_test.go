//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"testing"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/community"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// client calls the API at a base URL, whatever serves it.
type client struct {
	t    *testing.T
	base string
	// host replaces the host name of base, if it is set.
	host string
	// token is an API key or a JWT, or empty for no credentials.
	token string
}

// answer is a response: a result, a path or an error.
type answer struct {
	search.Result
	search.Path
	Error  tsute.Error
	status int
}

func (a answer) ids() []string {
	var ids []string
	for _, hit := range a.Hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

// client waits until the process listens.
func (p *process) client() client {
	p.t.Helper()
	return client{t: p.t, base: p.await(&p.stdout, `Listening on (\S+) `)}
}

func (c client) with(token string) client {
	c.token = token
	return c
}

func (c client) get(path string) answer {
	c.t.Helper()
	return c.send(http.MethodGet, path, nil)
}

// post sends a search of the index of people that must succeed.
func (c client) post(r search.Request) answer {
	c.t.Helper()
	body, err := json.Marshal(r)
	must(c.t, err)
	a := c.send(http.MethodPost, "/v1/indexes/people/search", bytes.NewReader(body))
	if a.status != http.StatusOK {
		c.t.Fatalf("%s: status %d: %s", body, a.status, a.Error.Message)
	}
	return a
}

func (c client) send(method, path string, body io.Reader) answer {
	c.t.Helper()
	request, err := http.NewRequest(method, c.base+path, body)
	must(c.t, err)
	request.Host = c.host
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	a := answer{status: response.StatusCode}
	if err := json.NewDecoder(response.Body).Decode(&a); err != nil {
		c.t.Fatalf("status %d: %v", a.status, err)
	}
	return a
}

// try searches the index of people, given names and values in turn.
func (c client) try(params ...string) answer {
	c.t.Helper()
	values := url.Values{}
	for i := 0; i < len(params); i += 2 {
		values.Add(params[i], params[i+1])
	}
	return c.get("/v1/indexes/people/search?" + values.Encode())
}

// search is try for a search that must succeed.
func (c client) search(params ...string) answer {
	c.t.Helper()
	a := c.try(params...)
	if a.status != http.StatusOK {
		c.t.Fatalf("status %d: %s", a.status, a.Error.Message)
	}
	return a
}

func (c client) awaitGeneration(n int) {
	c.t.Helper()
	want := strconv.Itoa(n)
	eventually(c.t, "generation "+want+" is served", func() bool { return c.search().Generation == want })
}

// store is the location of a store, as --store takes it.
type store string

// args returns a command line that works on the store.
func (s store) args(command string, more ...string) []string {
	return append([]string{command, "--store", string(s)}, more...)
}

// buildArgs generates a community, and returns the command line that builds it.
func (s store) buildArgs(t *testing.T, people int) []string {
	t.Helper()
	files, err := community.Write(t.Context(), t.TempDir(), community.Options{People: people, Seed: uint64(people)})
	if err != nil {
		t.Fatal(err)
	}
	return s.args("build", "--schema", files.Schema, "--docs", files.Docs, "--edges", files.Edges, "--shards", "2")
}

func (s store) build(t *testing.T, people int) {
	t.Helper()
	run(t, s.buildArgs(t, people)...)
}

func (s store) serve(t *testing.T) client {
	t.Helper()
	return start(t, s.args("serve", "--listen", "127.0.0.1:0")...).client()
}
