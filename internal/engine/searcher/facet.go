package searcher

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/docset"
	"github.com/tsute-search/tsute/internal/engine/fold"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/shardfmt"
)

// facet counts the matches by their codes in a column.
type facet struct {
	codedColumn
	byCode []uint32 // the number of matches that have each code
	chosen []uint32 // the codes to report
}

func newFacet(r *shardfmt.Reader, s *scan, field int) facet {
	column := s.codedColumn(r, field)
	return facet{codedColumn: column, byCode: make([]uint32, column.values.Len()+1)}
}

func (f *facet) count(window int, docs []uint16) {
	switch base := window << docset.Shift; {
	case f.values.Len() == 0:
	case f.codes.U8 != nil:
		countCodes(f.byCode, f.codes.U8, f.codes.Starts, base, docs)
	case f.codes.U16 != nil:
		countCodes(f.byCode, f.codes.U16, f.codes.Starts, base, docs)
	default:
		countCodes(f.byCode, f.codes.U32, f.codes.Starts, base, docs)
	}
}

// Codes are collected for a batch of documents, and only then counted. A loop that did both
// would wait for each cache miss in turn, since the miss decides which count is written.
const facetBatch = 256

// countCodes adds the codes of some documents of the window that starts at base. starts
// is nil unless documents have many codes.
func countCodes[T uint8 | uint16 | uint32](byCode []uint32, codes []T, starts []uint32, base int, docs []uint16) {
	if starts != nil {
		countManyCodes(byCode, codes, starts[base:], docs)
		return
	}
	codes = codes[base:]
	var collected [facetBatch]T
	for batch := range slices.Chunk(docs, facetBatch) {
		for i, doc := range batch {
			collected[i] = codes[doc]
		}
		countEach(byCode, collected[:len(batch)])
	}
}

// countManyCodes has no loop over a document's codes, whose end the processor would mispredict.
// It copies a fixed number from each document's first on, and the next copy overwrites the excess.
// A document that has more, or is too near the column's end, is counted by itself.
func countManyCodes[T uint8 | uint16 | uint32](byCode []uint32, codes []T, starts []uint32, docs []uint16) {
	const copied = 8
	var spans [facetBatch]codeSpan
	var copies [facetBatch][copied]T
	var collected [facetBatch * copied]T
	for batch := range slices.Chunk(docs, facetBatch) {
		findSpans(spans[:len(batch)], starts, batch)
		for i := range batch {
			if s := &spans[i]; s.end-s.first <= copied && int(s.first)+copied <= len(codes) {
				copies[i] = [copied]T(codes[s.first : int(s.first)+copied])
			} else {
				countEach(byCode, codes[s.first:s.end])
				s.end = s.first // nothing is left to collect
			}
		}
		n := uint32(0)
		for i := range batch {
			*(*[copied]T)(collected[n : n+copied]) = copies[i]
			n += spans[i].end - spans[i].first
		}
		countEach(byCode, collected[:n])
	}
}

// codeSpan is where a document's codes lie.
type codeSpan struct{ first, end uint32 }

// findSpans is not inlined, so that its loop has registers enough.
//
//go:noinline
func findSpans(spans []codeSpan, starts []uint32, docs []uint16) {
	spans = spans[:len(docs)]
	for i, doc := range docs {
		pair := starts[doc : int(doc)+2]
		spans[i] = codeSpan{pair[0], pair[1]}
	}
}

// countEach reads eight codes before it writes any count, since the processor may hold a read
// back until the address of every earlier write is known.
func countEach[T uint8 | uint16 | uint32](byCode []uint32, codes []T) {
	for ; len(codes) >= 8; codes = codes[8:] {
		a, b, c, d, e, f, g, h := codes[0], codes[1], codes[2], codes[3], codes[4], codes[5], codes[6], codes[7]
		byCode[a]++
		byCode[b]++
		byCode[c]++
		byCode[d]++
		byCode[e]++
		byCode[f]++
		byCode[g]++
		byCode[h]++
	}
	for _, code := range codes {
		byCode[code]++
	}
}

// chooseFacetValues picks the codes that each facet reports. Only a facet query makes it read any value.
func (s *scan) chooseFacetValues(ctx context.Context, limit int) error {
	for i := range s.facets {
		s.facets[i].chooseCounted()
	}
	if s.FacetQuery != "" {
		if err := s.applyFacetQuery(ctx); err != nil {
			return err
		}
	}
	for i := range s.facets {
		if err := s.facets[i].keepCommonest(limit); err != nil {
			return err
		}
	}
	return nil
}

// chooseCounted chooses every code that some match has.
func (f *facet) chooseCounted() {
	for code, n := range f.byCode {
		if n > 0 && code > 0 {
			f.chosen = append(f.chosen, uint32(code))
		}
	}
}

// applyFacetQuery keeps the chosen codes whose values contain the facet query.
func (s *scan) applyFacetQuery(ctx context.Context) error {
	kept := make([][]uint32, len(s.facets))
	err := shardfmt.Read(ctx, func(r *shardfmt.Reader) {
		for i, field := range s.Facets {
			kept[i] = s.facets[i].containing(ctx, r, query.FieldAt(s.schema, field).Type, s.FacetQuery)
		}
	})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	for i := range s.facets {
		s.facets[i].chosen = kept[i]
	}
	return nil
}

// containing returns the chosen codes whose values, written out and folded, contain a folded
// text. A column may have millions, so it stops once there are too many or ctx has ended.
func (f *facet) containing(ctx context.Context, r *shardfmt.Reader, t schema.Type, folded string) (codes []uint32) {
	for _, code := range f.chosen {
		if len(codes) > search.MaxFacetValues || ctx.Err() != nil {
			break
		}
		value := schema.Value(f.values.At(r, int(code-1)))
		if r.Incomplete() {
			continue // this pass only finds out what to fetch
		}
		// A damaged value is kept, for the merger to report as it does without a facet query.
		if !t.Valid(value) || strings.Contains(fold.String(t.Text(value)), folded) {
			codes = append(codes, code)
		}
	}
	return codes
}

// keepCommonest cuts the chosen codes down to a limit, which may be AllValues.
func (f *facet) keepCommonest(limit int) error {
	if len(f.chosen) > search.MaxFacetValues {
		return errTooManyValues
	}
	if limit != AllValues {
		slices.SortFunc(f.chosen, func(a, b uint32) int { return cmp.Or(cmp.Compare(f.byCode[b], f.byCode[a]), cmp.Compare(a, b)) })
		f.chosen = f.chosen[:min(limit, len(f.chosen))]
	}
	return nil
}

func (f *facet) counts(r *shardfmt.Reader) []Count {
	counts := make([]Count, len(f.chosen))
	for i, code := range f.chosen {
		counts[i] = Count{valueOf(r, f.values, code), int(f.byCode[code])}
	}
	return counts
}

// valueOf copies a code's value out of its blob.
func valueOf(r *shardfmt.Reader, values dictionary, code uint32) schema.Value {
	if code == 0 {
		return ""
	}
	return schema.Value(strings.Clone(values.At(r, int(code-1))))
}
