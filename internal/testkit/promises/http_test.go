package promises

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/tsute-search/tsute"
)

// The tests of package api hold the description to the handlers.
func TestSurfaceOfHTTP(t *testing.T) {
	engine := sure(tsute.Open(t.Context(), t.TempDir()))
	defer engine.Close()
	description := httptest.NewRecorder()
	engine.Handler().ServeHTTP(description, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))

	var api httpAPI
	for path, item := range sure(openapi3.NewLoader().LoadFromData(description.Body.Bytes())).Paths.Map() {
		for method, operation := range item.Operations() {
			api.route(method+" "+path, slices.Concat(item.Parameters, operation.Parameters), operation)
		}
	}
	Keep(t, "http", api.lines)
}

type httpAPI struct{ lines []string }

func (a *httpAPI) add(format string, args ...any) {
	a.lines = append(a.lines, fmt.Sprintf(format, args...))
}

func (a *httpAPI) route(route string, parameters openapi3.Parameters, operation *openapi3.Operation) {
	var required []string
	for _, ref := range parameters {
		p := ref.Value
		name := fmt.Sprintf("%s %s %s", route, p.In, p.Name)
		if p.Required {
			required = append(required, p.Name)
		}
		a.value(name, p.Schema, true)
		a.content(name, p.Content, true)
	}
	a.add("%s: requires %s", route, Closed(required))
	if body := operation.RequestBody; body != nil {
		a.content(route+" body", body.Value.Content, true)
	}
	for status, response := range operation.Responses.Map() {
		if status < "400" {
			a.add("%s %s", route, status)
			a.content(route+" "+status, response.Value.Content, false)
		} else {
			// No program depends on a route failing, only on what a failure looks like.
			a.content("failure", response.Value.Content, false)
		}
	}
}

func (a *httpAPI) content(name string, content openapi3.Content, sent bool) {
	for kind, media := range content {
		if kind == "application/json" {
			a.value(name, media.Schema, sent)
		} else {
			a.add("%s: %s", name, kind)
		}
	}
}

// value lists what callers rely on: that no more keys are needed of what is sent,
// and that no fewer are sure to be in what comes back.
func (a *httpAPI) value(name string, ref *openapi3.SchemaRef, sent bool) {
	if ref == nil {
		return
	}
	s := ref.Value
	kinds := slices.Sorted(slices.Values(s.Type.Slice()))
	if !sent || len(kinds) == 0 {
		kinds = []string{strings.Join(kinds, " or ")}
	}
	for _, kind := range kinds {
		a.add("%s: %s", name, cmp.Or(kind, "any"))
	}
	for _, choice := range s.Enum {
		a.add("%s: can be %v", name, choice)
	}
	if s.Default != nil {
		a.add("%s: defaults to %v", name, s.Default)
	}
	if sent && len(s.Properties) > 0 {
		a.add("%s: requires %s", name, Closed(s.Required))
	}
	for key, property := range s.Properties {
		a.value(name+"."+key, property, sent)
		if !sent && slices.Contains(s.Required, key) {
			a.add("%s.%s: is always there", name, key)
		}
	}
	a.value(name+"[]", s.Items, sent)
	a.value(name+".*", s.AdditionalProperties.Schema, sent)
	for _, part := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf) {
		a.value(name, part, sent)
	}
}
