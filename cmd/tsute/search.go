package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/api"
)

func (a *app) searchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search --store STORE [flags] [--] [WORDS...]",
		Short: "Search an index",
		Long: `Search an index. Every word must match; without words, everyone does.
The query may hold "a phrase", a OR b, and -unwanted (after --).`,
		Example: `  tsute search --store data --viewer 42 山田
  tsute search --store data --filter 'age 18 TO 30' --facets region -- '"new york"' -student`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	f := requestFlagsFor(cmd, api.SearchParams)
	cmd.RunE = action(func(ctx context.Context, words []string) error { return f.report(a.out, a.search(ctx, f, words)) })
	return cmd
}

func (a *app) search(ctx context.Context, f *requestFlags, words []string) (err error) {
	if len(words) > 0 {
		switched := slices.ContainsFunc(api.SearchParams, func(p api.Param[search.Request]) bool { return p.IsSwitch() && f.params.Has(p.Name) })
		if switched && (words[0] == "true" || words[0] == "false") {
			a.status.warn("%s is taken as a word to search for; a switch has its value after =, as in --explain=false", words[0])
		}
		f.params.Add("q", strings.Join(words, " "))
	}
	request, err := api.SearchParams.Parse(f.params)
	if err != nil {
		return misuse{err}
	}
	view := resultView{viaFields: request.ViaFields, viewer: request.Viewer, brackets: request.Highlight && !a.out.colour}
	if !f.json && !f.params.Has("highlight") {
		request.Highlight = true
	}

	store, err := a.open(ctx, f.store)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	result, err := store.Search(ctx, f.index, publicRequest[tsute.Request](request))
	if err != nil {
		return err
	}
	if len(result.Missing) > 0 {
		a.status.warn("this answer is partial; it lacks %s", strings.Join(result.Missing, ", "))
	}
	if request.Viewer != "" {
		a.warnIfUnknown(ctx, store, result.Index, request.Viewer, "--viewer", request.Viewer)
	}
	if f.json {
		return api.WriteBody(a.out, result)
	}

	if view.fields, err = shownFields(ctx, store, result.Index, request.Fields); err != nil {
		return err
	}
	a.out.printf("%s in %.2f ms", count(result.Total, "match", "matches"), result.TookMS)
	if f.index != "" && f.index != result.Index {
		a.out.printf(", from %s", result.Index)
	}
	a.out.printf("\n")
	view.printHits(a.out, result.Hits)
	printNameMatches(a.out, result.Hits)
	printFacets(a.out, request.Facets, result.Facets)
	printStats(a.out, request.Stats, result.Stats)
	switch {
	case result.Next == "":
	case request.Offset > 0:
		a.out.printf("\nFor the next page, replace --offset with --cursor %s\n", result.Next)
	default:
		a.out.printf("\nFor the next page, repeat the search with --cursor %s\n", result.Next)
	}
	return nil
}
