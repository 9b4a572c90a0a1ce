// Package search defines what a caller asks and what comes back, for the engine and
// the HTTP API. Package tsute has public copies of Request, Result and their parts,
// so a field that is added here is added there too.
package search

// Request is one search. Its JSON form is the body of a POST.
type Request struct {
	// Query holds the words to find. Empty matches everything.
	Query string `json:"q,omitempty"`
	// Match is "strict" to search name fields as text. The default is "forgiving".
	Match string `json:"match,omitempty"`
	// SearchIn limits the fields that Query looks in. Empty means all that are searched.
	SearchIn []string `json:"search_in,omitempty"`
	// Viewer is the id of whoever is searching. An unknown id is no error.
	Viewer string `json:"viewer,omitempty"`
	// Claims holds facts about the viewer, for the schema's visibility rule.
	Claims map[string]any `json:"claims,omitempty"`
	// Filter narrows the matches, as in `age 18 TO 30 AND region = tokyo`.
	Filter string `json:"filter,omitempty"`
	// Near is a latitude and a longitude, in degrees. A sort on a place goes by the
	// distance from there, and hits have a DistanceM.
	Near []float64 `json:"near,omitempty"`
	// Sort lists keys such as "age:asc". The default is "_score:desc".
	Sort []string `json:"sort,omitempty"`
	// Facets names the fields whose values are counted over all matches.
	Facets []string `json:"facets,omitempty"`
	// FacetLimit is the most values listed per facet. Nil means 20.
	FacetLimit *int `json:"facet_limit,omitempty"`
	// FacetQuery leaves in each facet only the values that contain it, once both are folded
	// as text is. An int or a bool counts as it is written. It applies before FacetLimit.
	FacetQuery string `json:"facet_query,omitempty"`
	// Stats names the int, float or time fields whose least and greatest values are found
	// over all matches.
	Stats []string `json:"stats,omitempty"`
	// Limit is the most hits returned. Nil means 10.
	Limit *int `json:"limit,omitempty"`
	// Offset is the number of hits to skip.
	Offset int `json:"offset,omitempty"`
	// Fields picks what each hit's Doc holds. Nil means every visible field.
	Fields []string `json:"fields,omitzero"`
	// ViaFields picks what is told of the friends in each hit's Via. Empty means only their ids.
	ViaFields []string `json:"via_fields,omitempty"`
	// Cursor is the Next of the page before.
	Cursor string `json:"cursor,omitempty"`
	// Weights overrides the schema's "static", "graph", "text" or "exact".
	Weights map[string]float64 `json:"weights,omitempty"`
	// Highlight and Explain fill in those parts of each hit.
	Highlight bool `json:"highlight,omitempty"`
	Explain   bool `json:"explain,omitempty"`
	// AllowPartial answers from what is reachable instead of failing.
	AllowPartial bool `json:"allow_partial,omitempty"`
	// MinGeneration is the oldest generation that may answer. With that of a
	// batch of changes, the search is sure to see them.
	MinGeneration string `json:"min_generation,omitempty"`
	// Unrestricted searches past the visibility rule and blocks. It is for operators.
	Unrestricted bool `json:"unrestricted,omitempty"`
	// Shallow ends paging after MaxWindow hits, by cursor too. The server sets it
	// for callers who must not copy the whole index.
	Shallow bool `json:"-"`
}

// The values of Request.Match.
const (
	Forgiving = "forgiving"
	Strict    = "strict"
)

// Result is the answer to a Request.
type Result struct {
	// Total is the exact number of matches.
	Total int `json:"total"`
	// Index is the one that answered: if an alias was asked, one of its indexes.
	Index string `json:"index"`
	// Generation names the version of the index that answered. Through an alias
	// it is INDEX:NUMBER.
	Generation string `json:"generation"`
	// TookMS is the time from the request's text to its finished hits.
	TookMS float64 `json:"took_ms"`
	// Next is the cursor of the following page, if there is one.
	Next string `json:"next,omitempty"`
	// Missing lists what a partial answer lacks, such as "shard 2" or "graph".
	Missing []string                `json:"missing"`
	Hits    []Hit                   `json:"hits"`
	Facets  map[string][]FacetCount `json:"facets,omitempty"`
	Stats   map[string]Stats        `json:"stats,omitzero"`
	Explain *Effort                 `json:"explain,omitempty"`
}

// Outcome is what became of one search of a multi-search. It has a Result or an Err.
type Outcome struct {
	Result *Result
	Err    error
}

// Announcement says who is about to search. Its JSON form is the body of a POST.
type Announcement struct {
	// Viewer and Claims are those that the searches will have.
	Viewer string         `json:"viewer,omitempty"`
	Claims map[string]any `json:"claims,omitempty"`
}

// AsSearch returns a search for everyone by the same viewer.
func (a *Announcement) AsSearch() *Request { return &Request{Viewer: a.Viewer, Claims: a.Claims} }

// Effort says how much of an index a search needed.
type Effort struct {
	// ShardsAsked leaves out those of partitions that the filter or the visibility rule cannot match.
	ShardsAsked int `json:"shards_asked"`
	// Shards counts all that have documents.
	Shards int `json:"shards"`
}

// Hit is one matching document.
type Hit struct {
	ID    string  `json:"id"`
	Score float64 `json:"score"`
	// Doc holds a string, []string, int64, float64, bool or time.Time per field that is
	// neither missing nor hidden. A place is a []float64 of its latitude and longitude.
	Doc map[string]any `json:"doc"`
	// DistanceM is the metres from the request's Near to the hit's place, if it has one.
	DistanceM *float64 `json:"distance_m,omitempty"`
	// Graph is set for a hit that is connected to the viewer.
	Graph *Connection `json:"graph,omitempty"`
	// Highlights splits each searched field that holds a match into spans.
	Highlights map[string][]Span `json:"highlights,omitzero"`
	Explain    *Explanation      `json:"explain,omitempty"`
}

// Connection says how a hit is related to the viewer.
type Connection struct {
	// Hops is 1 for a friend, 2 for a friend's friend, and otherwise 3.
	Hops int `json:"hops"`
	// Mutual counts the viewer's friends who have the hit as a friend.
	Mutual int `json:"mutual"`
	// Via names the three of them who are closest to the viewer, among those whose
	// documents the viewer may see. Ties go by id.
	Via []string `json:"via"`
	// People has an entry for each id in Via. It is set if the request has ViaFields.
	People []Person `json:"people,omitzero"`
}

// Person is someone through whom the viewer is connected to another.
type Person struct {
	// ID is the person's id.
	ID string `json:"id"`
	// Doc holds the fields that were asked for, as in a Hit.
	Doc map[string]any `json:"doc"`
}

// Span is a stretch of a field's original text.
type Span struct {
	Text  string `json:"text"`
	Match bool   `json:"match,omitempty"`
}

// Explanation gives the parts of a score, unweighted but for Boost.
type Explanation struct {
	Static    float64 `json:"static"`
	Graph     float64 `json:"graph"`
	Text      float64 `json:"text"`
	Exact     float64 `json:"exact"`
	Boost     float64 `json:"boost"`
	Closeness float64 `json:"closeness"`
	// Names says how the terms matched name fields.
	Names []NameMatch `json:"names,omitempty"`
}

// NameMatch is a term's best match in one name field.
type NameMatch struct {
	Term  string `json:"term"`
	Field string `json:"field"`
	How   string `json:"how"`
	Slips int    `json:"slips"`
	Whole bool   `json:"whole"`
}

// FacetCount is the number of matches that have one value.
type FacetCount struct {
	// Value is a string, int64 or bool.
	Value any `json:"value"`
	Count int `json:"count"`
}

// Stats is the least and the greatest value that the matches have in one field.
type Stats struct {
	// Min and Max are both int64, float64 or time.Time.
	Min any `json:"min"`
	Max any `json:"max"`
}

// Applied is the answer to a batch of changes, once that is durable.
type Applied struct {
	// Index is the index or the alias that the batch was sent to.
	Index string `json:"index"`
	// Generation holds the batch, as do all after it. It suits MinGeneration.
	// For an alias it is INDEX:NUMBER for each index, with commas between.
	Generation string `json:"generation"`
	// Changes counts those of the batch, whether or not they had an effect.
	Changes int `json:"changes"`
	// Unchanged says that the index was already as the batch would leave it.
	Unchanged bool `json:"unchanged"`
}
