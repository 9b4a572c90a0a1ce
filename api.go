package tsute

import (
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// Request is one search. Its fields are the parameters of the HTTP API, and its JSON
// form is the body of a POST. The zero value asks for the ten best of everyone.
type Request struct {
	// Query holds the words to find. Empty matches everything.
	Query string `json:"q,omitempty"`
	// Match is "strict" to search name fields as text. The default is "forgiving".
	Match string `json:"match,omitempty"`
	// SearchIn limits the fields that Query looks in. Empty means all that are searched.
	SearchIn []string `json:"search_in,omitempty"`
	// Viewer is the id of whoever is searching. People close to them rank higher, and
	// the visibility rule and blocks apply to them. An unknown id is no error.
	Viewer string `json:"viewer,omitempty"`
	// Claims holds facts about the viewer, for the schema's visibility rule.
	Claims map[string]any `json:"claims,omitempty"`
	// Filter narrows the matches, as in `age 18 TO 30 AND region = tokyo`.
	Filter string `json:"filter,omitempty"`
	// Near is a latitude and a longitude, in degrees. A sort on a place goes by the
	// distance from there, and hits have a DistanceM.
	Near []float64 `json:"near,omitempty"`
	// Sort lists keys such as "age:asc". The default is "_score:desc". Ties go by id.
	Sort []string `json:"sort,omitempty"`
	// Facets names the fields whose values are counted over all matches.
	Facets []string `json:"facets,omitempty"`
	// FacetLimit is the most values listed per facet, up to 1,000. Nil means 20.
	FacetLimit *int `json:"facet_limit,omitempty"`
	// FacetQuery leaves in each facet only the values that contain it, once both are folded
	// as text is. An int or a bool counts as it is written. It applies before FacetLimit.
	FacetQuery string `json:"facet_query,omitempty"`
	// Stats names the int, float or time fields whose least and greatest values are found
	// over all matches.
	Stats []string `json:"stats,omitempty"`
	// Limit is the most hits returned, up to 1,000. Nil means 10.
	Limit *int `json:"limit,omitempty"`
	// Offset is the number of hits to skip. Offset plus Limit is at most 10,000, and
	// Cursor goes further.
	Offset int `json:"offset,omitempty"`
	// Fields picks what each hit's Doc holds. Nil means every field that is not hidden.
	Fields []string `json:"fields,omitzero"`
	// ViaFields picks what is told of the friends in each hit's Via. Empty means only their ids.
	ViaFields []string `json:"via_fields,omitempty"`
	// Cursor is the Next of the page before. Query, Match, SearchIn, Viewer, Claims,
	// Filter, Near, Sort, Weights and Unrestricted must be as they were for that page.
	Cursor string `json:"cursor,omitempty"`
	// Weights overrides the schema's weights "static", "graph", "text" or "exact".
	Weights map[string]float64 `json:"weights,omitempty"`
	// Highlight fills in the Highlights of each hit.
	Highlight bool `json:"highlight,omitempty"`
	// Explain fills in the Explain of the result and of each hit.
	Explain bool `json:"explain,omitempty"`
	// AllowPartial answers from what is reachable instead of failing. The result's
	// Missing lists the rest.
	AllowPartial bool `json:"allow_partial,omitempty"`
	// MinGeneration is the oldest generation that may answer. With that of a
	// batch of changes, the search is sure to see them.
	MinGeneration string `json:"min_generation,omitempty"`
	// Unrestricted searches past the visibility rule and blocks. It is for operators.
	Unrestricted bool `json:"unrestricted,omitempty"`
}

// Result is the answer to a Request. It is the caller's own, to keep or to change.
type Result struct {
	// Total is the exact number of matches.
	Total int `json:"total"`
	// Index is the one that answered: if an alias was asked, one of its indexes.
	Index string `json:"index"`
	// Generation names the version of the index that answered. Through an alias
	// it is INDEX:NUMBER.
	Generation string `json:"generation"`
	// TookMS is the milliseconds from the request's text to its finished hits.
	TookMS float64 `json:"took_ms"`
	// Next is the Cursor for the following page, and lasts 15 minutes. It is empty
	// on the last page and in a partial answer.
	Next string `json:"next,omitempty"`
	// Missing lists what a partial answer lacks, such as "shard 2" or "graph".
	Missing []string `json:"missing"`
	// Hits is the page, in order. One that would pass 4 MB as JSON is cut short.
	Hits []Hit `json:"hits"`
	// Facets has the values of each field in the request's Facets, commonest first.
	Facets map[string][]FacetCount `json:"facets,omitempty"`
	// Stats has each field in the request's Stats, unless no match has a value in it.
	Stats map[string]Stats `json:"stats,omitzero"`
	// Explain is set if the request's Explain is.
	Explain *Effort `json:"explain,omitempty"`
}

// Outcome is what became of one search of a MultiSearch.
type Outcome struct {
	// Result is nil if the search failed.
	Result *Result
	// Err is an *Error, or nil if there is a Result.
	Err error
}

// Announcement says who is about to search. Its JSON form is the body of a POST.
type Announcement struct {
	// Viewer is the id that the searches will have. An unknown or empty one is no error.
	Viewer string `json:"viewer,omitempty"`
	// Claims are those that the searches will have.
	Claims map[string]any `json:"claims,omitempty"`
}

// Hit is one matching document.
type Hit struct {
	// ID is the document's id.
	ID string `json:"id"`
	// Score is higher for a better hit. docs/reference/ranking.md has the formula.
	Score float64 `json:"score"`
	// Doc holds a string, []string, int64, float64, bool or time.Time per field that is
	// neither missing nor hidden. A place is a []float64 of its latitude and longitude.
	Doc map[string]any `json:"doc"`
	// DistanceM is the metres from the request's Near to the hit's place, if it has one.
	DistanceM *float64 `json:"distance_m,omitempty"`
	// Graph is set for a hit that is connected to the viewer.
	Graph *Connection `json:"graph,omitempty"`
	// Highlights splits each searched field that holds a match into spans. It is set if
	// the request's Highlight is.
	Highlights map[string][]Span `json:"highlights,omitzero"`
	// Explain is set if the request's Explain is.
	Explain *Explanation `json:"explain,omitempty"`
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

// PathRequest asks how the viewer is connected to someone. Its fields are the parameters
// of the HTTP API, and its JSON form is the body of a POST.
type PathRequest struct {
	// Viewer is the id at which the path starts. An unknown id is no error, but an empty one is.
	Viewer string `json:"viewer,omitempty"`
	// To is the id at which it ends, and likewise must not be empty.
	To string `json:"to,omitempty"`
	// Claims holds facts about the viewer, for the schema's visibility rule.
	Claims map[string]any `json:"claims,omitempty"`
	// Fields picks what each person's Doc holds. Nil means every field that is not hidden.
	Fields []string `json:"fields,omitzero"`
	// MinGeneration is the oldest generation that may answer, as in a Request.
	MinGeneration string `json:"min_generation,omitempty"`
	// Unrestricted goes past the visibility rule and blocks. It is for operators.
	Unrestricted bool `json:"unrestricted,omitempty"`
}

// Path is a shortest chain of friends.
type Path struct {
	// Hops is 0 from the viewer to themselves, 1 to a friend, and at most 4. It is nil if
	// there is no such chain, and if To is unknown or hidden from the viewer.
	Hops *int `json:"hops"`
	// People are those in between, from the viewer's end. The first is the closest
	// friend through whom there is so short a chain.
	People []Person `json:"people"`
}

// Span is a stretch of a field's text. A field's spans add up to all of it.
type Span struct {
	// Text is as it is in the document.
	Text string `json:"text"`
	// Match says that the text matches a word of the query.
	Match bool `json:"match,omitempty"`
}

// Explanation gives the parts of a score, unweighted but for Boost.
type Explanation struct {
	// Static comes from the schema's signals, and is the same in every search.
	Static float64 `json:"static"`
	// Graph grows with Closeness.
	Graph float64 `json:"graph"`
	// Text says how well the query's words occur in the document.
	Text float64 `json:"text"`
	// Exact is 1 if the query is the whole of a searched field of the largest weight. It is
	// less for a whole name that was typed in another way, and otherwise 0.
	Exact float64 `json:"exact"`
	// Boost sums the weights of the boosts whose value the hit shares with the viewer.
	Boost float64 `json:"boost"`
	// Closeness is what the graph scorer gave the hit, or 0 outside the viewer's pool.
	Closeness float64 `json:"closeness"`
	// Names says how the terms matched name fields, in the order of the terms and then
	// of the fields. A term that is only a stray substring of a name is not listed.
	Names []NameMatch `json:"names,omitempty"`
}

// NameMatch is a term's best match in one name field.
type NameMatch struct {
	// Term is as it was typed.
	Term string `json:"term"`
	// Field is the name of the field.
	Field string `json:"field"`
	// How is "as typed", "accents", "respelled", "romaji", "synonym", "nickname",
	// "guessed reading" or "inside".
	How string `json:"how"`
	// Slips counts the letters that were mistyped on top of that, up to 2.
	Slips int `json:"slips"`
	// Whole is false if the term is only the beginning of a part of the name.
	Whole bool `json:"whole"`
}

// Effort says how much of an index a search needed.
type Effort struct {
	// ShardsAsked leaves out those of partitions that the filter or the visibility
	// rule cannot match.
	ShardsAsked int `json:"shards_asked"`
	// Shards counts all that have documents.
	Shards int `json:"shards"`
}

// FacetCount is the number of matches that have one value.
type FacetCount struct {
	// Value is a string, int64 or bool.
	Value any `json:"value"`
	// Count is exact, and covers all matches, not only the page.
	Count int `json:"count"`
}

// Stats is the least and the greatest value of one field, over all matches.
type Stats struct {
	// Min is the least: an int64, float64 or time.Time, as in a hit's Doc.
	Min any `json:"min"`
	// Max is the greatest, and of the same type.
	Max any `json:"max"`
}

// Index describes the current generation of an index, without its hidden fields
// or its ranking.
type Index struct {
	// Name is that of the index or the alias.
	Name string `json:"name"`
	// AliasOf is set for an alias. It names the index that serves searches without a
	// viewer, which the other fields then describe.
	AliasOf string `json:"alias_of,omitempty"`
	// Generation is as in a Result.
	Generation string `json:"generation"`
	// Created is when the generation was published.
	Created time.Time `json:"created"`
	// Documents counts those that are not deleted, whoever may see them.
	Documents int `json:"documents"`
	// Shards is the number of parts among which the ids are divided.
	Shards int `json:"shards"`
	// Nodes counts the people in the graph, and is 0 without one.
	Nodes int `json:"nodes"`
	// Edges counts the friendships in the graph.
	Edges int64 `json:"edges"`
	// Fields are in the schema's order.
	Fields []Field `json:"fields"`
}

// Field is a field that a search can return.
type Field struct {
	// Name is the field's key in a hit's Doc.
	Name string `json:"name"`
	// Type is name, text, keyword, int, float, bool, time or place.
	Type string `json:"type"`
	// Many says that the field is a list of keywords.
	Many bool `json:"many,omitempty"`
	// Searchable says that a query looks in this keyword field, as it does in names and texts.
	Searchable bool `json:"searchable,omitempty"`
	// Weight is how much a match counts, in a field that a query looks in. Others have none.
	Weight float64 `json:"weight,omitempty"`
}

// Error is how a search or a batch of changes fails. Package builder returns the
// same type, so errors.As finds a *tsute.Error in the errors of both. Its fields are:
//
//	Code    Code   // the kind of failure, for programs
//	Message string // the cause, for people; the Error method returns it
//
// errors.Is sees through it to the cause, such as context.Canceled.
type Error = search.Error

// Code is a string that classifies an Error. The HTTP API gives the same strings.
type Code = search.Code

// The values of a Code.
const (
	BadRequest    = search.BadRequest    // a parameter is malformed
	BadFilter     = search.BadFilter     // the filter does not parse, or does not fit the schema
	BadCursor     = search.BadCursor     // the cursor is not from this search
	BadChange     = search.BadChange     // a change is malformed, so none of its batch was applied
	LimitExceeded = search.LimitExceeded // the request is past a limit, which the message names
	Unauthorized  = search.Unauthorized  // credentials are missing or invalid
	Forbidden     = search.Forbidden     // the credentials do not allow this
	NotFound      = search.NotFound      // there is no such index or alias
	CursorExpired = search.CursorExpired // start again from the first page
	Overloaded    = search.Overloaded    // too much work is waiting; try again shortly
	Unavailable   = search.Unavailable   // a part of the index could not be read or written
	Internal      = search.Internal      // a fault in tsute
)
