package searcher

import (
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// A reply carries its hits' records if the page has up to inlineHits, until they pass
// inlineBytes. The merger fetches the rest once it knows which hits have won.
const (
	inlineHits  = 128
	inlineBytes = 256 << 10
)

// reply copies the scan's findings out of the blobs, which may be unmapped afterwards.
func (s *scan) reply(r *shardfmt.Reader, page Page) *Reply {
	reply := &Reply{Total: s.total, Facets: make([][]Count, len(s.facets)), Friends: s.visibleFriends()}
	for i := range s.facets {
		reply.Facets[i] = s.facets[i].counts(r)
	}
	reply.Stats = make([]Extremes, len(s.stats))
	for i := range s.stats {
		reply.Stats[i] = s.stats[i].extremes(r)
	}
	reply.Hits = s.hits(r, page)
	return reply
}

// hits returns the winners that are on the page.
func (s *scan) hits(r *shardfmt.Reader, page Page) []Hit {
	if s.ranker == nil {
		return nil
	}
	order := s.ranker.top.order
	order.useReader(r)
	winners := s.ranker.top.sorted()
	winners = winners[min(page.Offset, len(winners)):]
	hits := make([]Hit, len(winners))
	if page.Limit <= inlineHits {
		s.preloadRecords(r, winners)
	}
	values := make([]schema.Value, len(winners)*len(s.Sort)) // one allocation for all the keys
	size := 0
	for i, c := range winners {
		own := slices.Clip(values[i*len(s.Sort) : (i+1)*len(s.Sort)])
		order.fillValues(r, &c, own)
		hit := Hit{Key: Key{Values: own}, Score: c.score, Parts: c.parts, PoolScore: c.poolScore}
		if page.Limit > inlineHits || size >= inlineBytes {
			hit.Key.ID = s.idOf(r, c.doc)
		} else if hit.Record = s.segment.Documents.Record(r, nil, c.doc); hit.Record != nil {
			hit.Key.ID = hit.Record.ID()
			size += len(hit.Record)
		}
		hits[i] = hit
	}
	if s.spellings != nil && (s.explain || s.highlight) {
		s.addNameMatches(hits, winners)
	}
	return hits
}

func (s *scan) preloadRecords(r *shardfmt.Reader, winners []candidate) {
	docs := make([]int, 0, 16)
	for i := range winners {
		docs = append(docs, int(winners[i].doc))
	}
	s.segment.Documents.Preload(r, docs)
}

func (s *scan) idOf(r *shardfmt.Reader, doc uint32) string {
	ids := s.segment.Attributes.IDs
	code, _ := ids.Code(r, doc)
	return string(valueOf(r, &ids.Values, code))
}
