package search

// PathRequest asks how the viewer is connected to someone. Its JSON form is the body of a POST.
type PathRequest struct {
	// Viewer and To are the ids at the two ends.
	Viewer string `json:"viewer,omitempty"`
	To     string `json:"to,omitempty"`
	// The rest are as in a Request.
	Claims        map[string]any `json:"claims,omitempty"`
	Fields        []string       `json:"fields,omitzero"`
	MinGeneration string         `json:"min_generation,omitempty"`
	Unrestricted  bool           `json:"unrestricted,omitempty"`
	// FirstOnly leaves out of People all but the viewer's own friend. The server sets it
	// for callers who must not learn whom others know.
	FirstOnly bool `json:"-"`
}

// AsSearch returns a search for everyone, by the same viewer in the same generation.
func (r *PathRequest) AsSearch() *Request {
	return &Request{Viewer: r.Viewer, Claims: r.Claims, Fields: r.Fields, MinGeneration: r.MinGeneration, Unrestricted: r.Unrestricted}
}

// Path is a shortest chain of friends.
type Path struct {
	// Hops counts the friendships in the chain. It is nil if there is no chain of at
	// most MaxPathHops, and if To is unknown or hidden from the viewer.
	Hops *int `json:"hops"`
	// People are those in between, from the viewer's end.
	People []Person `json:"people"`
}
