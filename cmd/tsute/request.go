package main

import (
	"context"
	"errors"
	"net/url"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/server/api"
)

// requestFlags are those of a command that makes one of the HTTP API's requests.
type requestFlags struct {
	store, index string
	json         bool
	params       url.Values
}

// requestFlagsFor gives a command a flag for each of a request's parameters.
func requestFlagsFor[R any](cmd *cobra.Command, params api.Params[R]) *requestFlags {
	f := &requestFlags{params: url.Values{}}
	targetFlags(cmd, &f.store, &f.index)
	require(cmd, "store")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the HTTP API's answer in place of a table")
	for _, p := range params {
		define := cmd.Flags().Func
		if p.IsSwitch() {
			define = cmd.Flags().BoolFunc
		}
		define(p.Name, p.Help, func(text string) error {
			f.params.Add(p.Name, text)
			return nil
		})
	}
	return f
}

// report returns a request's failure. With --json it also prints it as the HTTP API would.
func (f *requestFlags) report(out *screen, err error) error {
	if err != nil && f.json {
		return errors.Join(err, api.WriteBody(out, api.ErrorBody(err)))
	}
	return err
}

// filterEscapes makes any text safe between a filter's quotes.
var filterEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// warnIfUnknown warns of an id in a flag that no document has. The engine answers such a
// request as usual, so that a caller over HTTP cannot learn who exists. Whoever runs a
// command can read the whole store, and would take the answer for that person's.
//
// The viewer decides which index of an alias is asked. A failure to find out is not
// reported, since the request itself has been answered.
func (a *app) warnIfUnknown(ctx context.Context, store *tsute.Store, index, viewer, flag, id string) {
	lookup := tsute.Request{Viewer: viewer, Filter: `_id = "` + filterEscapes.Replace(id) + `"`, Unrestricted: true, Limit: new(0)}
	if found, err := store.Search(ctx, index, lookup); err == nil && found.Total == 0 {
		a.status.warn("%s: %s has no document with the id %q; it may be mistyped or deleted", flag, found.Index, id)
	}
}

// publicRequest copies what the HTTP API's parser made into the Go API's type. It goes
// by the fields' names, so that a new parameter needs no line here.
func publicRequest[Public, Parsed any](parsed *Parsed) (r Public) {
	for field, value := range reflect.ValueOf(&r).Elem().Fields() {
		value.Set(reflect.ValueOf(*parsed).FieldByName(field.Name))
	}
	return r
}

// shownFields returns the fields that were asked for, or else all that an index shows, in order.
func shownFields(ctx context.Context, store *tsute.Store, name string, asked []string) (fields []string, err error) {
	if asked != nil {
		return asked, nil
	}
	index, err := store.Index(ctx, name)
	for _, field := range index.Fields {
		fields = append(fields, field.Name)
	}
	return fields, err
}
