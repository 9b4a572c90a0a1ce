package api

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/tsute-search/tsute/internal/engine/search"
)

func nodesForm(r *search.NodesRequest) form {
	return form{"ids": (*idList)(&r.IDs), "nodes": (*nodeList)(&r.Nodes), "generation": (*id)(&r.Generation)}
}

func friendsForm(r *search.FriendsRequest) form {
	return form{"nodes": (*nodeList)(&r.Nodes), "generation": (*id)(&r.Generation), "max_friends": &r.MaxFriends, "viewer": (*id)(&r.Viewer)}
}

func (s *server) nodes(r *http.Request, _ *exchange) (any, error) {
	var request search.NodesRequest
	if err := nodesForm(&request).read(r); err != nil {
		return nil, err
	}
	return s.backend.Nodes(r.Context(), r.PathValue("index"), &request)
}

func (s *server) friends(r *http.Request, _ *exchange) (any, error) {
	var request search.FriendsRequest
	if err := friendsForm(&request).read(r); err != nil {
		return nil, err
	}
	return s.backend.Friends(r.Context(), r.PathValue("index"), &request)
}

func scorerForm(generation *string) form {
	return form{"generation": (*id)(generation)}
}

func (s *server) scorer(r *http.Request, x *exchange) (any, error) {
	var generation string
	if err := scorerForm(&generation).read(r); err != nil {
		return nil, err
	}
	module, err := s.backend.Scorer(r.Context(), r.PathValue("index"), generation)
	if err != nil {
		return nil, err
	}
	x.Header().Set("Cache-Control", "private, no-cache")
	return file{"scorer.wasm", module}, nil
}

// idList is a list of ids, each a string or a number.
type idList []string

func (l *idList) UnmarshalJSON(value []byte) error {
	return unmarshalList(value, (*[]string)(l), func(i id) string { return string(i) })
}

// nodeList is a list of node numbers.
type nodeList []uint32

func (l *nodeList) UnmarshalJSON(value []byte) error {
	return unmarshalList(value, (*[]uint32)(l), func(node uint32) uint32 { return node })
}

// unmarshalList refuses a null entry, which encoding/json would take for 0.
func unmarshalList[Entry, T any](value []byte, list *[]T, convert func(Entry) T) error {
	var entries []*Entry
	if err := json.Unmarshal(value, &entries); err != nil || entries == nil {
		return err
	}
	*list = make([]T, len(entries))
	for i, entry := range entries {
		if entry == nil {
			return strconv.ErrSyntax
		}
		(*list)[i] = convert(*entry)
	}
	return nil
}
