package tsute

// The engine cannot import this package, so it has types of its own for requests and
// results. Go converts between the two where a struct holds no other named type, and
// stops compiling if they differ. The rest are copied here, and a test compares them.

import (
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/api"
)

func (r *Request) internal() *search.Request {
	return &search.Request{
		Query: r.Query, Match: r.Match, SearchIn: r.SearchIn,
		Viewer: r.Viewer, Claims: r.Claims, Filter: r.Filter, Near: r.Near, Sort: r.Sort, Weights: r.Weights,
		Facets: r.Facets, FacetLimit: r.FacetLimit, FacetQuery: r.FacetQuery, Stats: r.Stats,
		Limit: r.Limit, Offset: r.Offset, Cursor: r.Cursor,
		Fields: r.Fields, ViaFields: r.ViaFields, Highlight: r.Highlight, Explain: r.Explain,
		AllowPartial: r.AllowPartial, MinGeneration: r.MinGeneration, Unrestricted: r.Unrestricted,
	}
}

func (r *PathRequest) internal() *search.PathRequest {
	return &search.PathRequest{
		Viewer: r.Viewer, To: r.To, Claims: r.Claims, Fields: r.Fields, MinGeneration: r.MinGeneration, Unrestricted: r.Unrestricted,
	}
}

func newPath(p *search.Path) *Path {
	return &Path{Hops: p.Hops, People: convertList(p.People, newPerson)}
}

func newResult(r *search.Result) *Result {
	return &Result{
		Total: r.Total, Index: r.Index, Generation: r.Generation, TookMS: r.TookMS, Next: r.Next, Missing: r.Missing,
		Hits:    convertList(r.Hits, newHit),
		Facets:  convertLists(r.Facets, func(c search.FacetCount) FacetCount { return FacetCount(c) }),
		Stats:   convertMap(r.Stats, func(s search.Stats) Stats { return Stats(s) }),
		Explain: (*Effort)(r.Explain),
	}
}

func newOutcome(o search.Outcome) Outcome {
	if o.Err != nil {
		return Outcome{Err: o.Err}
	}
	return Outcome{Result: newResult(o.Result)}
}

func newHit(h search.Hit) Hit {
	return Hit{
		ID: h.ID, Score: h.Score, Doc: h.Doc, DistanceM: h.DistanceM,
		Graph: newConnection(h.Graph), Explain: newExplanation(h.Explain),
		Highlights: convertLists(h.Highlights, func(s search.Span) Span { return Span(s) }),
	}
}

func newConnection(c *search.Connection) *Connection {
	if c == nil {
		return nil
	}
	connection := &Connection{Hops: c.Hops, Mutual: c.Mutual, Via: c.Via}
	if c.People != nil {
		connection.People = convertList(c.People, newPerson)
	}
	return connection
}

func newPerson(p search.Person) Person { return Person(p) }

func newExplanation(e *search.Explanation) *Explanation {
	if e == nil {
		return nil
	}
	return &Explanation{
		Static: e.Static, Graph: e.Graph, Text: e.Text, Exact: e.Exact, Boost: e.Boost, Closeness: e.Closeness,
		Names: convertList(e.Names, func(m search.NameMatch) NameMatch { return NameMatch(m) }),
	}
}

func newIndex(x api.Index) Index {
	return Index{
		Name: x.Name, AliasOf: x.AliasOf, Generation: x.Generation, Created: x.Created,
		Documents: x.Documents, Shards: x.Shards, Nodes: x.Nodes, Edges: x.Edges,
		Fields: convertList(x.Fields, func(f api.Field) Field { return Field(f) }),
	}
}

// convertList never returns nil, which JSON would show as null.
func convertList[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func convertLists[From, To any](lists map[string][]From, convert func(From) To) map[string][]To {
	return convertMap(lists, func(list []From) []To { return convertList(list, convert) })
}

// convertMap keeps nil apart from empty, as JSON does.
func convertMap[From, To any](items map[string]From, convert func(From) To) map[string]To {
	if items == nil {
		return nil
	}
	converted := make(map[string]To, len(items))
	for name, item := range items {
		converted[name] = convert(item)
	}
	return converted
}
