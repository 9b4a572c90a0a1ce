package merger

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/shardfmt"
)

// fillPage turns the searchers' hits into the result's, until its JSON would pass
// MaxPageBytes. It returns how many it got through. A page always has room for one,
// unless earlier results of a multi-search have taken some of it.
func (c *call) fillPage(ctx context.Context, result *search.Result, hits []searcher.Hit, connections []*search.Connection) (int, error) {
	result.Hits = make([]search.Hit, 0, len(hits))
	measure := c.mayOverflow(hits)
	room := search.MaxPageBytes - envelopeBytes - c.spentBytes
	if measure {
		room -= jsonSize(result.Facets) + jsonSize(result.Stats)
		if room < 0 && c.spentBytes > 0 {
			return 0, errPageSpent
		}
		if room < 0 {
			return 0, search.Errorf(search.LimitExceeded, "the facets alone pass a page's limit of %d MB; ask for fewer or lower facet_limit", search.MaxPageBytes>>20)
		}
	}
	lost := map[int]bool{} // shards that failed to hand over documents
	p := &presenter{call: c}
	if c.request.Highlight || c.request.Explain {
		p.searched = c.Schema.SearchedFields()
	}
	if c.request.Highlight {
		p.terms = c.query.Text.PositiveTerms()
	}
	var friends *directory
	if c.viaFields != nil {
		friends = c.newDirectory(c.viaFields, namedInVia(connections))
	}
	for i := range hits {
		if c.lacksRecord(&hits[i]) && !lost[hits[i].Shard] {
			if err := c.fetchRecords(ctx, hits[i:], lost); err != nil {
				return 0, err
			}
		}
		if c.lacksRecord(&hits[i]) {
			continue // its shard is lost, and this is a partial answer
		}
		hit, err := p.present(&hits[i])
		if err != nil {
			return 0, err
		}
		hit.Graph = connections[i]
		if friends != nil && hit.Graph != nil {
			if hit.Graph.People, err = friends.people(ctx, hit.Graph.Via); err != nil {
				return 0, err
			}
		}
		if measure {
			room -= jsonSize(hit) + len(",")
			if room < 0 && len(result.Hits) > 0 {
				return i, nil
			}
			if room < 0 && c.spentBytes > 0 {
				return 0, errPageSpent
			}
		}
		result.Hits = append(result.Hits, hit)
	}
	return len(hits), nil
}

// lacksRecord reports whether a hit's stored document has yet to be fetched. A page of ids
// and scores alone does without, which spares it a second call to the searchers.
func (c *call) lacksRecord(hit *searcher.Hit) bool {
	return hit.Record == nil && (len(c.fields) > 0 || c.request.Highlight || c.query.Near != nil)
}

// namedInVia lists the mutual friends that some hits name, in order.
func namedInVia(connections []*search.Connection) (ids []string) {
	for _, c := range connections {
		if c != nil {
			ids = append(ids, c.Via...)
		}
	}
	return ids
}

// envelopeBytes is ample for all of a result but its hits, facets and stats.
const envelopeBytes = 64 << 10

// mayOverflow reports whether the most that a page could take is over the limit. For an
// ordinary page it is not, which saves encoding it only to measure it.
func (c *call) mayOverflow(hits []searcher.Hit) bool {
	if c.viaFields != nil {
		return true // the friends' documents are yet to be read
	}
	// At worst a byte is a six-byte escape in the document, and again in a highlight's
	// span of its own.
	const perByte, perHit, perField, perFacetValue = 48, 8 << 10, 1 << 10, 7 << 10
	size := envelopeBytes + c.spentBytes + len(c.query.Facets)*c.page.FacetLimit*perFacetValue + len(c.query.Stats)*perField
	for i := range hits {
		if hits[i].Record == nil {
			return true
		}
		size += perByte*len(hits[i].Record) + perHit + perField*len(c.fields)
		for _, m := range hits[i].Names {
			size += perByte*len(m.Term) + perField
		}
	}
	return size > search.MaxPageBytes
}

func jsonSize(v any) int {
	b, _ := json.Marshal(v) // results hold nothing that can fail
	return len(b)
}

// fetchRecords asks each shard for the stored documents that its hits lack, since a long
// page comes without them. A shard may send only the first of them. One that fails is lost.
func (c *call) fetchRecords(ctx context.Context, hits []searcher.Hit, lost map[int]bool) error {
	wanting := map[int][]*searcher.Hit{}
	for i := range hits {
		if shard := hits[i].Shard; hits[i].Record == nil && !lost[shard] {
			wanting[shard] = append(wanting[shard], &hits[i])
		}
	}
	var shards []int
	var questions []searcher.Question
	for shard, hits := range wanting {
		q := searcher.Question{Shard: &c.shards[shard].Shard}
		for _, hit := range hits {
			q.IDs = append(q.IDs, hit.Key.ID)
		}
		shards = append(shards, shard)
		questions = append(questions, q)
	}
	err := c.ask(ctx, searcher.OpFetch, questions, func(i int, a searcher.Answer, err error) error {
		if err == nil {
			err = attachRecords(wanting[shards[i]], a.Records)
		}
		return c.tolerateShard(ctx, *questions[i].Shard, err)
	})
	for shard, hits := range wanting {
		lost[shard] = hits[0].Record == nil
	}
	return err
}

// attachRecords gives the first of some hits their records.
func attachRecords(hits []*searcher.Hit, records []shardfmt.Record) error {
	for i, rec := range records {
		if len(rec) == 0 {
			return fmt.Errorf("the index is %w: the hit %q has no stored document", shardfmt.ErrCorrupt, hits[i].Key.ID)
		}
		hits[i].Record = rec
	}
	return nil
}
