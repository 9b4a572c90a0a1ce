package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/engine/search"
)

func loadOpenAPI(t *testing.T) *openapi3.T {
	doc := must(openapi3.NewLoader().LoadFromData(openAPI))
	if err := doc.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return doc
}

func openAPIPath(pattern string) string { return strings.TrimSuffix(openAPIWildcards(pattern), "{$}") }

func TestOpenAPIHasTheRoutesAndTheirParameters(t *testing.T) {
	const index = " /v1/indexes/{index}"
	forms := map[string]form{
		"GET" + index:                    descriptionForm(new(search.Request)),
		"GET" + index + "/search":        SearchParams.form(new(search.Request)),
		"POST" + index + "/search":       SearchParams.form(new(search.Request)),
		"POST" + index + "/multi-search": multiSearchForm(new([]json.RawMessage)),
		"POST" + index + "/announce":     announcementForm(new(search.Announcement)),
		"GET" + index + "/path":          PathParams.form(new(search.PathRequest)),
		"POST" + index + "/path":         PathParams.form(new(search.PathRequest)),
		"POST" + index + "/nodes":        nodesForm(new(search.NodesRequest)),
		"POST" + index + "/friends":      friendsForm(new(search.FriendsRequest)),
		"GET" + index + "/scorer.wasm":   scorerForm(new(string)),
	}
	served, described := map[string][]string{}, map[string][]string{}
	for _, r := range new(server).routes() {
		for _, method := range r.methods {
			if name := method + " " + openAPIPath(r.pattern); method != http.MethodHead {
				served[name] = slices.Sorted(maps.Keys(forms[name]))
			}
		}
	}
	for path, item := range loadOpenAPI(t).Paths.Map() {
		for method, operation := range item.Operations() {
			var names []string
			if body := operation.RequestBody; body != nil && body.Value.Content["application/json"] != nil {
				names = slices.Collect(maps.Keys(body.Value.Content.Get("application/json").Schema.Value.Properties))
			}
			for _, p := range operation.Parameters {
				names = append(names, p.Value.Name)
			}
			slices.Sort(names)
			described[method+" "+path] = names
		}
	}
	if diff := cmp.Diff(served, described); diff != "" {
		t.Errorf("-served +described:\n%s", diff)
	}
}

// forbidOtherKeys makes a key that the description lacks an error. The
// published one leaves answers room to grow.
func forbidOtherKeys(ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}
	s := ref.Value
	if len(s.Properties) > 0 {
		s.AdditionalProperties.Has = new(false)
	}
	forbidOtherKeys(s.Items)
	forbidOtherKeys(s.AdditionalProperties.Schema)
	for _, property := range s.Properties {
		forbidOtherKeys(property)
	}
}

func TestOpenAPIDescribesRealExchanges(t *testing.T) {
	doc, s, broken := loadOpenAPI(t), newRealSite(t), newSite(t)
	for _, schema := range doc.Components.Schemas {
		forbidOtherKeys(schema)
	}
	unseen := map[string]bool{}
	for _, item := range doc.Paths.Map() {
		for _, operation := range item.Operations() {
			unseen[operation.OperationID+" 200"] = true
			for status := range operation.Responses.Map() {
				unseen[status] = true
			}
		}
	}
	check := func(s *site, kind, line string, headers ...string) *httptest.ResponseRecorder {
		t.Helper()
		w := s.send(kind, line, headers...)
		operation, err := validate(t, doc, s.records[len(s.records)-1].Route, line, w)
		if err != nil {
			t.Errorf("%.200s with %s got %d: %v", line, kind, w.Code, err)
		}
		delete(unseen, fmt.Sprint(w.Code))
		delete(unseen, fmt.Sprint(operation.OperationID, " ", w.Code))
		if open := operation.Security != nil && len(*operation.Security) == 0; open && w.Code == http.StatusUnauthorized {
			t.Errorf("%s is described as open, but asks for credentials", line)
		}
		return w
	}

	const people = " /v1/indexes/people"
	for _, kind := range []string{"all", "jwt", "writer", "none"} {
		for _, line := range []string{
			"GET /", "GET /web/client.js", "GET " + asset("*.css"), "GET " + asset("*.svg"), "GET /web/absent.js",
			"GET /scorer.wasm", "GET /openapi.json", "GET /healthz", "GET /healthz?a", "GET /metrics",
			"GET /v1/indexes", "GET" + people, "GET /v1/indexes/open", "GET /v1/indexes/ghost", "GET" + people + "/scorer.wasm",
			"GET" + people + "/scorer.wasm?generation=1", "GET" + people + "/scorer.wasm?generation=9", "GET" + people + "/scorer.wasm?a=1",
			"GET /v1/indexes/live?viewer=42", "GET /v1/indexes/live/search?limit=1", `POST /v1/indexes/live/nodes {"ids":["1"]}`,
			"GET /v1/indexes/open/search", "GET" + people + "/search?filter=age", "GET" + people + "/search?cursor=a", "GET" + people + "/search?limit=1001",
			"GET" + people + `/search?q=lee&viewer=1&claims={"a":1}&sort=age:asc,_score:desc&fields=name&weights=graph:0&explain=true&allow_partial=true`,
			"POST" + people + `/search {"q":"lee","highlight":true,"facets":["tags","age","admin"],"facet_limit":5,"limit":1}`,
			"GET" + people + "/search?facets=tags,age&facet_query=A&stats=age,_mutual", "POST" + people + `/search {"q":"nobody","stats":["age"]}`,
			"GET" + people + "/search?q=a&match=strict&search_in=name,tags&highlight=true",
			"POST" + people + `/search {"q":"annlee","match":"forgiving","search_in":["name"],"explain":true}`,
			"POST" + people + `/search {"viewer":1,"explain":true,"weights":{"text":0.5},"offset":0,"filter":"NOT age = 1"}`,
			"POST" + people + "/search " + strings.Repeat(" ", search.MaxRequestBytes+1),
			"POST" + people + `/nodes {"ids":["1",9]}`, "POST" + people + `/nodes {"nodes":[0,9],"generation":"1"}`,
			"POST" + people + `/friends {"nodes":[0,1],"max_friends":1}`, "POST" + people + `/friends {"nodes":[0],"generation":"9"}`,
			"GET" + people + "/path?viewer=1&to=2&fields=name", "POST" + people + `/path {"viewer":1,"to":"nobody"}`, "GET" + people + "/path",
			"GET" + people + "/search?viewer=1&via_fields=name",
			"POST" + people + `/multi-search {"searches":[{"q":"lee","facets":["age"]},{"filter":"age"}]}`, "POST" + people + `/multi-search {"searches":[]}`,
			"POST" + people + `/announce {"viewer":1,"claims":{"a":1}}`, "POST" + people + "/announce {}",
			postChange, "POST" + people + "/changes oops", "GET" + people + "/search?min_generation=1",
		} {
			if tag := check(s, kind, line).Header().Get("ETag"); tag != "" {
				check(s, kind, line, "If-None-Match", tag)
			}
		}
	}
	for _, failure := range []error{errors.New("a bug"), search.Errorf(search.Unavailable, "a shard is down"), search.Errorf(search.Overloaded, "busy")} {
		broken.answer = func() (*search.Result, error) { return nil, failure }
		check(broken, "key", "GET"+people+"/search")
	}
	if len(unseen) > 0 {
		t.Errorf("described but never seen: %q", slices.Sorted(maps.Keys(unseen)))
	}
}

// validate holds a response to the description, and a request that succeeded too.
func validate(t *testing.T, doc *openapi3.T, pattern, line string, w *httptest.ResponseRecorder) (*openapi3.Operation, error) {
	r, item := newRequest(t, line, "Content-Type", "application/json"), doc.Paths.Value(openAPIPath(pattern))
	operation := item.GetOperation(r.Method)
	if operation.OperationID == "applyChanges" {
		r.Header.Set("Content-Type", "application/x-ndjson")
		openapi3filter.RegisterBodyDecoder("application/x-ndjson", openapi3filter.PlainBodyDecoder)
	}
	request := &openapi3filter.RequestValidationInput{
		Request: r, PathParams: map[string]string{"index": "people", "file": "client.js"},
		Route:   &routers.Route{Spec: doc, PathItem: item, Method: r.Method, Operation: operation},
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true},
	}
	if operation.Responses.Status(w.Code) == nil { // the validator passes any 304
		return operation, errors.New("the status is not described")
	}
	response := &openapi3filter.ResponseValidationInput{RequestValidationInput: request, Status: w.Code, Header: w.Header(), Options: request.Options}
	err := openapi3filter.ValidateResponse(t.Context(), response.SetBodyBytes(w.Body.Bytes()))
	if w.Code == http.StatusOK {
		err = errors.Join(err, openapi3filter.ValidateRequest(t.Context(), request))
	}
	return operation, err
}
