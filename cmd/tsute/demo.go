package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/community"
	"github.com/tsute-search/tsute/internal/server/access"
)

func (a *app) demoCommand() *cobra.Command {
	o := community.Options{People: 20_000, Seed: 1, Privacy: true, Weights: true, Places: true}
	var dir, address string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Generate a community, search it as two people, and serve it",
		Args:  onlyFlags,
		RunE: action(func(ctx context.Context, _ []string) error {
			listener, _, err := listen(ctx, address, checkDemoHost)
			if err != nil {
				return err
			}
			defer func() { _ = listener.Close() }() // serving closes it too
			if dir == "" {
				var remove func()
				dir, remove = scratch.Dir()
				defer remove()
			} else if entries, _ := os.ReadDir(dir); len(entries) > 0 {
				return fmt.Errorf("%s is not empty: give --out a new folder, so that nothing is overwritten", dir)
			}
			return a.demo(ctx, dir, o, listener)
		}),
	}
	cmd.Flags().Var(atLeast(&o.People, 2), "people", "generate `N` people")
	cmd.Flags().Var(atLeast(&o.Seed, 0), "seed", "the same `N` gives the same community")
	cmd.Flags().StringVar(&dir, "out", "", "keep the schema, the input files and the store in this new `FOLDER` (default: a temporary one)")
	must(cmd.MarkFlagDirname("out"))
	listenFlag(cmd.Flags(), &address)
	return cmd
}

func checkDemoHost(host string) error {
	if !access.IsLoopback(host) {
		return misusef("the demo asks for no credentials, so --listen must be a loopback address such as 127.0.0.1:8210; " +
			"to go further, keep its store with --out and use `tsute serve`")
	}
	return nil
}

func (a *app) demo(ctx context.Context, dir string, o community.Options, listener net.Listener) (err error) {
	a.status.say(fmt.Sprintf("generating %s in %s", count(o.People, "person", "people"), dir))
	files, err := community.Write(ctx, dir, o)
	if err != nil {
		return err
	}
	location := filepath.Join(dir, "store")
	err = a.build(ctx, pipeline.Options{
		Store: location, Schema: files.Schema, Docs: []string{files.Docs}, Edges: []string{files.Edges}, EdgeWeight: community.WeightColumn,
	})
	if err != nil {
		return err
	}
	store, err := tsute.Open(ctx, location)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	shown, err := a.showTwoViewers(ctx, store, o.People)
	if err != nil {
		return err
	}
	if err := a.showBlock(ctx, store, location, shown); err != nil {
		return err
	}
	if err := a.showSuggestions(ctx, store, shown.viewer); err != nil {
		return err
	}
	if err := a.showIntroduction(ctx, store, shown); err != nil {
		return err
	}
	if err := a.showNeighbours(ctx, store, shown.viewer); err != nil {
		return err
	}
	if err := a.showForgivenNames(ctx, store, o.People); err != nil {
		return err
	}
	a.out.printf("\nTry it in a browser or a shell:\n\n")
	example := url.Values{"q": {demoQuery}, "viewer": {shown.viewer}, "compare": {"1"}}
	a.out.printf("  http://%s/?%s\n\n", listener.Addr(), example.Encode())
	a.out.printf("  curl 'http://%s/v1/indexes/people/search?q=smith&viewer=%s&limit=3'\n\n", listener.Addr(), shown.viewer)
	writers, err := a.openWriters(ctx, location, a.status.say)
	if err != nil {
		return err
	}
	stop := maintainInBackground(ctx, writers, a.status.say)
	err = a.serve(ctx, store.Handler(tsute.WithChanges(writers), tsute.WithLoopbackTrust()), listener, nil)
	stop()
	return errors.Join(err, writers.Close())
}

const (
	demoQuery = "smith OR 佐藤"
	demoHits  = 5
	// demoCandidates is how many people are tried as viewers.
	demoCandidates = 100
)

var demoFields = []string{"name", "private", "region", "bio"}

// demoSearch is a search as one viewer sees it.
type demoSearch struct {
	query, viewer string
	tsute.Result
}

func demoRequest(query, viewer string) tsute.Request {
	return tsute.Request{Query: query, Viewer: viewer, Limit: new(demoHits), Fields: demoFields, Highlight: true}
}

// showTwoViewers prints the search as two people see it, and returns the second.
func (a *app) showTwoViewers(ctx context.Context, store *tsute.Store, people int) (shown demoSearch, err error) {
	for range 2 {
		if shown, err = bestExample(ctx, store, demoQuery, people, shown); err != nil {
			return shown, err
		}
		if err := a.printDemoSearch(ctx, store, shown); err != nil {
			return shown, err
		}
	}
	a.out.printf("\nThe same words, and each finds the people nearest to them first. Only friends see a private profile:\n\n")
	a.out.printf("  visibility: %s\n", community.Rule)
	return shown, nil
}

// showForgivenNames prints searches for names that no profile spells that way.
func (a *app) showForgivenNames(ctx context.Context, store *tsute.Store, people int) error {
	for _, example := range []struct{ query, lesson string }{
		{"micheal", "A name is found in spite of a typo."},
		{"yamada", "Romaji finds a name in kanji, though no profile stores its reading."},
	} {
		shown, err := bestExample(ctx, store, example.query, people, demoSearch{})
		if err != nil {
			return err
		}
		if len(shown.Hits) == 0 {
			continue // a small community may have nobody of that name
		}
		a.out.printf("\n%s\n", example.lesson)
		if err := a.printDemoSearch(ctx, store, shown); err != nil {
			return err
		}
	}
	return nil
}

// bestExample picks the viewer whose hits are the best connected to them. Preferably the viewer has
// a home, and the hits include a private profile and none of the family that the search before found.
func bestExample(ctx context.Context, store *tsute.Store, query string, people int, before demoSearch) (demoSearch, error) {
	var best demoSearch
	most := math.MinInt
	for id := 1; id <= min(people, demoCandidates); id++ {
		viewer := strconv.Itoa(id)
		if viewer == before.viewer {
			continue
		}
		result, err := store.Search(ctx, "", demoRequest(query, viewer))
		if err != nil {
			return demoSearch{}, err
		}
		own, err := ownProfile(ctx, store, viewer)
		if err != nil {
			return demoSearch{}, err
		}
		merit := 0
		if own["home"] != nil {
			merit += demoHits
		}
		if slices.ContainsFunc(result.Hits, func(h tsute.Hit) bool { return h.Doc["private"] == true }) {
			merit += demoHits
		}
		for _, hit := range result.Hits {
			if slices.ContainsFunc(before.Hits, func(h tsute.Hit) bool { return isSmith(h) == isSmith(hit) }) {
				merit -= 2
			}
			if hit.Graph != nil {
				merit += 3 - hit.Graph.Hops
			}
		}
		if merit > most {
			best = demoSearch{query, viewer, *result}
			most = merit
		}
	}
	return best, nil
}

func isSmith(hit tsute.Hit) bool {
	name, _ := hit.Doc["name"].(string)
	return strings.Contains(strings.ToLower(name), "smith")
}

// ownProfile returns a viewer's document, which the rule always lets them see.
func ownProfile(ctx context.Context, store *tsute.Store, viewer string) (map[string]any, error) {
	own, err := store.Search(ctx, "", tsute.Request{Viewer: viewer, Filter: "id = " + viewer})
	if err != nil || len(own.Hits) == 0 {
		return nil, err
	}
	return own.Hits[0].Doc, nil
}

func (a *app) printDemoSearch(ctx context.Context, store *tsute.Store, s demoSearch) error {
	own, err := ownProfile(ctx, store, s.viewer)
	if err != nil {
		return err
	}
	everyone, err := store.Search(ctx, "", tsute.Request{Query: s.query, Limit: new(0), Unrestricted: true})
	if err != nil {
		return err
	}
	heading := fmt.Sprintf("%s (viewer %s) searches for %q", own["name"], s.viewer, s.query)
	a.out.printf("\n%s: %s, and %s hidden\n", a.out.styled(bold, heading), count(s.Total, "match", "matches"), number(everyone.Total-s.Total))
	resultView{fields: demoFields, viewer: s.viewer}.printHits(a.out, s.Hits)
	return nil
}

// showBlock lets the viewer block their best hit that is not private, and searches again.
func (a *app) showBlock(ctx context.Context, store *tsute.Store, location string, s demoSearch) error {
	first := slices.IndexFunc(s.Hits, func(h tsute.Hit) bool { return h.ID != s.viewer && h.Doc["private"] != true })
	if first < 0 {
		return nil
	}
	blocked := s.Hits[first]
	writers, err := a.openWriters(ctx, location, a.status.say)
	if err != nil {
		return err
	}
	defer writers.Close()
	change := fmt.Sprintf(`{"op":"block","from":%q,"to":%q}`, s.viewer, blocked.ID)
	applied, err := writers.Apply(ctx, s.Index, strings.NewReader(change))
	if err != nil {
		return err
	}
	request := demoRequest(s.query, s.viewer)
	request.MinGeneration = applied.Generation
	result, err := store.Search(ctx, "", request)
	if err != nil {
		return err
	}
	a.out.printf("\nNow viewer %s blocks %s (id %s), and neither finds the other: %s\n", s.viewer, blocked.Doc["name"], blocked.ID, change)
	return a.printDemoSearch(ctx, store, demoSearch{s.query, s.viewer, *result})
}
