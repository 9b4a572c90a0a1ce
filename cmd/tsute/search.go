package main

import (
	"context"
	"errors"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/api"
)

type searchFlags struct {
	store, index string
	json         bool
	params       url.Values
}

func (a *app) searchCommand() *cobra.Command {
	f := searchFlags{params: url.Values{}}
	cmd := &cobra.Command{
		Use:   "search --store STORE [flags] [--] [WORDS...]",
		Short: "Search an index",
		Long: `Search an index. Every word must match; without words, everyone does.
The query may hold "a phrase", a OR b, and -unwanted (after --).`,
		Example: `  tsute search --store data --viewer 42 山田
  tsute search --store data --filter 'age 18 TO 30' --facets region -- '"new york"' -student`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(ctx context.Context, words []string) error {
			err := a.search(ctx, f, words)
			if err != nil && f.json {
				return errors.Join(err, api.WriteBody(a.out, api.ErrorBody(err)))
			}
			return err
		}),
	}
	targetFlags(cmd, &f.store, &f.index)
	require(cmd, "store")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the HTTP API's answer in place of a table")
	for _, p := range api.Params {
		define := cmd.Flags().Func
		if p.IsSwitch() {
			define = cmd.Flags().BoolFunc
		}
		define(p.Name, p.Help, func(text string) error {
			f.params.Add(p.Name, text)
			return nil
		})
	}
	return cmd
}

func (a *app) search(ctx context.Context, f searchFlags, words []string) (err error) {
	if len(words) > 0 {
		switched := slices.ContainsFunc(api.Params, func(p api.Param) bool { return p.IsSwitch() && f.params.Has(p.Name) })
		if switched && (words[0] == "true" || words[0] == "false") {
			a.status.warn("%s is taken as a word to search for; a switch has its value after =, as in --explain=false", words[0])
		}
		f.params.Add("q", strings.Join(words, " "))
	}
	request, err := api.ParseValues(f.params)
	if err != nil {
		return misuse{err}
	}
	view := resultView{fields: request.Fields, viaFields: request.ViaFields, viewer: request.Viewer, brackets: request.Highlight && !a.out.colour}
	if !f.json && !f.params.Has("highlight") {
		request.Highlight = true
	}

	store, err := a.open(ctx, f.store)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	result, err := store.Search(ctx, f.index, publicRequest(request))
	if err != nil {
		return err
	}
	if len(result.Missing) > 0 {
		a.status.warn("this answer is partial; it lacks %s", strings.Join(result.Missing, ", "))
	}
	if f.json {
		return api.WriteBody(a.out, result)
	}

	if view.fields == nil {
		index, err := store.Index(ctx, result.Index)
		if err != nil {
			return err
		}
		for _, field := range index.Fields {
			view.fields = append(view.fields, field.Name)
		}
	}
	a.out.printf("%s in %.2f ms", count(result.Total, "match", "matches"), result.TookMS)
	if f.index != "" && f.index != result.Index {
		a.out.printf(", from %s", result.Index)
	}
	a.out.printf("\n")
	view.printHits(a.out, result.Hits)
	printNameMatches(a.out, result.Hits)
	printFacets(a.out, request.Facets, result.Facets)
	switch {
	case result.Next == "":
	case request.Offset > 0:
		a.out.printf("\nFor the next page, replace --offset with --cursor %s\n", result.Next)
	default:
		a.out.printf("\nFor the next page, repeat the search with --cursor %s\n", result.Next)
	}
	return nil
}

// publicRequest copies what the HTTP API's parser made into the Go API's type. It goes
// by the fields' names, so that a new parameter needs no line here.
func publicRequest(parsed *search.Request) (r tsute.Request) {
	for field, value := range reflect.ValueOf(&r).Elem().Fields() {
		value.Set(reflect.ValueOf(*parsed).FieldByName(field.Name))
	}
	return r
}
