package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

var (
	tsuteClient = &http.Client{Timeout: 10 * time.Second}
	errNotFound = errors.New("no such person")
)

// person is a hit of a search.
type person struct {
	ID  string
	Doc struct {
		Name, Company, City string
		Age                 int
		Skills              []string
	}
	// Graph says how the viewer knows them. It is all zero for a stranger.
	Graph struct {
		Hops, Mutual int
		People       []person
	}
}

// showDirectory sends a page without results. The browser does the searching, in static/directory.js.
func (s *site) showDirectory(w http.ResponseWriter, _ *http.Request, viewer *member) {
	render(w, http.StatusOK, "directory.html", viewer, nil)
}

// showPerson gives the same page for someone who is hidden as for someone who does not exist.
func (s *site) showPerson(w http.ResponseWriter, r *http.Request, viewer *member) {
	found, err := s.findPerson(r.Context(), viewer, r.PathValue("id"))
	switch {
	case errors.Is(err, errNotFound):
		render(w, http.StatusNotFound, "not-found.html", viewer, nil)
	case err != nil:
		serverError(w, err)
	default:
		render(w, http.StatusOK, "person.html", viewer, found)
	}
}

// findPerson asks tsute as the viewer, and not PostgreSQL, so that the rule for who may see whom is
// written only once, in schema.yaml.
func (s *site) findPerson(ctx context.Context, viewer *member, id string) (*person, error) {
	// A number is safe to put in a filter. Any other text would need escaping.
	number, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return nil, errNotFound
	}
	hits, err := s.search(ctx, viewer, url.Values{"filter": {fmt.Sprintf(`_id = "%d"`, number)}, "via_fields": {"name"}})
	if err != nil {
		return nil, err
	}
	if len(hits) == 0 {
		return nil, errNotFound
	}
	return &hits[0], nil
}

func (s *site) search(ctx context.Context, viewer *member, params url.Values) ([]person, error) {
	token, err := s.tokens.sign(viewer.ID)
	if err != nil {
		return nil, err
	}
	address := s.tsute.JoinPath("v1/indexes/people/search")
	address.RawQuery = params.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := tsuteClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("tsute answered %s", response.Status)
	}
	var result struct{ Hits []person }
	err = json.NewDecoder(response.Body).Decode(&result)
	return result.Hits, err
}
