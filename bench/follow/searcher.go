package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/tsute-search/tsute/bench/internal/try"
	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

const (
	pollPause = 5 * time.Millisecond
	// patience only ends a wait for a change that was lost.
	patience = 20 * time.Minute
)

// searcher is a tsute serve with its default settings.
type searcher struct {
	*process
	url   string
	index *catalog.Index
}

func (b *bench) serve(ctx context.Context) *searcher {
	s := &searcher{index: try.Must(catalog.Pick(ctx, try.Must(storage.Open(ctx, b.path("store"))), "people"))}
	s.process = b.start(ctx, "serve", "--store", "store", "--listen", "127.0.0.1:0", "--quiet")
	listening := regexp.MustCompile(`Listening on (\S+) `)
	s.until(ctx, func() bool { return listening.Match(s.printed()) })
	s.url = string(listening.FindSubmatch(s.printed())[1]) + "/v1/indexes/people/search?"
	return s
}

// until waits for something that the process is to bring about.
func (p *process) until(ctx context.Context, holds func() bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !holds() {
		p.checkNotFailed()
		try.Check(pause.For(ctx, pollPause))
	}
}

// findsPlainly returns a test of whether a word has some number of matches. The server
// notices a new generation in its own time.
func (s *searcher) findsPlainly(ctx context.Context, word string, matches int) func() bool {
	return func() bool { return s.total(ctx, url.Values{"q": {word}}) == matches }
}

// findsAtOnce is like findsPlainly, but asks for each generation as soon as the store has it.
func (s *searcher) findsAtOnce(ctx context.Context, word string, matches int) func() bool {
	var asked uint64
	return func() bool {
		newest := try.Must(s.index.Head(ctx)).Generation
		if newest == asked {
			return false
		}
		asked = newest
		return s.total(ctx, url.Values{"q": {word}, "min_generation": {fmt.Sprint(newest)}}) == matches
	}
}

func (s *searcher) total(ctx context.Context, search url.Values) int {
	request := try.Must(http.NewRequestWithContext(ctx, http.MethodGet, s.url+search.Encode(), nil))
	response, err := http.DefaultClient.Do(request)
	try.Check(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		try.Check(fmt.Errorf("%s: %s", request.URL, response.Status))
	}
	var result struct{ Total int }
	try.Check(json.NewDecoder(response.Body).Decode(&result))
	return result.Total
}
