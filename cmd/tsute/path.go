package main

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/api"
)

func (a *app) pathCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "path --store STORE --viewer ID --to ID [flags]",
		Short: "Show how two people are connected",
		Long: `Show a shortest chain of friends from the viewer to someone, of at most four hops.
It passes only through people whom the viewer may see, and starts with the closest
friend who can make the introduction.`,
		Example: `  tsute path --store data --viewer 42 --to 7 --fields name`,
		Args:    onlyFlags,
	}
	f := requestFlagsFor(cmd, api.PathParams)
	must(cmd.MarkFlagRequired("viewer"))
	must(cmd.MarkFlagRequired("to"))
	cmd.RunE = action(func(ctx context.Context, _ []string) error { return f.report(a.out, a.path(ctx, f)) })
	return cmd
}

func (a *app) path(ctx context.Context, f *requestFlags) (err error) {
	request, err := api.PathParams.Parse(f.params)
	if err != nil {
		return misuse{err}
	}
	store, err := a.open(ctx, f.store)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	path, err := store.Path(ctx, f.index, publicRequest[tsute.PathRequest](request))
	if err != nil {
		return err
	}
	a.warnIfUnknown(ctx, store, f.index, request.Viewer, "--viewer", request.Viewer)
	a.warnIfUnknown(ctx, store, f.index, request.Viewer, "--to", request.To)
	switch {
	case f.json:
		return api.WriteBody(a.out, path)
	case path.Hops == nil:
		a.out.printf("No path of at most %d hops\n", search.MaxPathHops)
		return nil
	}
	fields, err := shownFields(ctx, store, f.index, request.Fields)
	if err != nil {
		return err
	}
	a.out.printf("%s from %s to %s\n", count(*path.Hops, "hop", "hops"), printable(request.Viewer), printable(request.To))
	printPeople(a.out, fields, path.People)
	return nil
}

// printPeople lists the people on a path. Fields that they have besides those named come last.
func printPeople(s *screen, fields []string, people []tsute.Person) {
	for _, person := range people {
		fields = withFieldsOf(fields, person.Doc)
	}
	columns := []*column{{title: "hop", right: true}, {title: "id"}}
	for _, name := range fields {
		columns = append(columns, &column{title: name, elastic: true})
	}
	for i, person := range people {
		row := []string{strconv.Itoa(i + 1), person.ID}
		for _, name := range fields {
			row = append(row, valueText(person.Doc[name]))
		}
		addRow(columns, row...)
	}
	s.printFields(columns)
}
