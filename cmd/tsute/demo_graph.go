package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/tsute-search/tsute"
)

const demoRadius = "25km"

// showSuggestions prints the people whom a viewer may know.
func (a *app) showSuggestions(ctx context.Context, store *tsute.Store, viewer string) error {
	return a.showQuestion(ctx, store, "People you may know", tsute.Request{
		Viewer: viewer, Filter: "_hops = 2", Sort: []string{"_closeness:desc"}, ViaFields: []string{"name"},
	})
}

// showNeighbours prints the people who live nearest to a viewer, if the viewer has a home.
func (a *app) showNeighbours(ctx context.Context, store *tsute.Store, viewer string) error {
	own, err := ownProfile(ctx, store, viewer)
	if err != nil {
		return err
	}
	home, ok := own["home"].([]float64)
	if !ok {
		return nil
	}
	filter := fmt.Sprintf("home WITHIN %s OF [%v, %v] AND id != %s", demoRadius, home[0], home[1], viewer)
	return a.showQuestion(ctx, store, "Near me", tsute.Request{Viewer: viewer, Filter: filter, Sort: []string{"home:asc"}, Near: home})
}

// showQuestion prints the best hits of a search without words, under its filter and its order.
func (a *app) showQuestion(ctx context.Context, store *tsute.Store, title string, request tsute.Request) error {
	request.Limit = new(demoHits)
	request.Fields = []string{"name", "region"}
	result, err := store.Search(ctx, "", request)
	if err != nil || result.Total == 0 {
		return err
	}
	heading := a.out.styled(bold, fmt.Sprintf("%s, for viewer %s", title, request.Viewer))
	a.out.printf("\n%s: %s\n", heading, count(result.Total, "match", "matches"))
	a.out.printf("filter: %s   sort: %s\n", request.Filter, request.Sort[0])
	resultView{fields: request.Fields, viaFields: request.ViaFields, viewer: request.Viewer}.printHits(a.out, result.Hits)
	return nil
}

// showIntroduction prints the chain to the first hit of a search who shares no friend with the viewer.
func (a *app) showIntroduction(ctx context.Context, store *tsute.Store, s demoSearch) error {
	name := []string{"name"}
	strangers, err := store.Search(ctx, "", tsute.Request{
		Query: s.query, Viewer: s.viewer, Filter: "NOT _hops EXISTS AND id != " + s.viewer, Fields: name, Limit: new(1),
	})
	if err != nil || len(strangers.Hits) == 0 {
		return err
	}
	stranger := strangers.Hits[0]
	path, err := store.Path(ctx, "", tsute.PathRequest{Viewer: s.viewer, To: stranger.ID, Fields: name})
	if err != nil || path.Hops == nil {
		return err
	}
	chain := []string{"you"}
	for _, person := range append(path.People, tsute.Person{ID: stranger.ID, Doc: stranger.Doc}) {
		chain = append(chain, fmt.Sprintf("%s (id %s)", person.Doc["name"], person.ID))
	}
	heading := a.out.styled(bold, fmt.Sprintf("An introduction to a stranger, for viewer %s", s.viewer))
	a.out.printf("\n%s: %d hops\n%s\n", heading, *path.Hops, strings.Join(chain, " → "))
	return nil
}
