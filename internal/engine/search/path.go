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
}

// Path is a shortest chain of friends.
type Path struct {
	// Hops counts the friendships in the chain. It is nil if there is no chain of at
	// most MaxPathHops, and if To is unknown or hidden from the viewer.
	Hops *int `json:"hops"`
	// People are those in between, from the viewer's end.
	People []Person `json:"people"`
}
