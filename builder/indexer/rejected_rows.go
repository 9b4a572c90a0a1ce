package indexer

import (
	"context"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

// spoolDocuments reads the rows that fit. It leaves out everyone whose last row was
// rejected, since that row may have been meant to hide them.
func spoolDocuments(ctx context.Context, locations []string, s *schema.Schema, o source.Options) (*spool, error) {
	all, err := newSpool()
	if err != nil {
		return nil, err
	}
	rejected := map[string]bool{}
	reject := o.Reject
	o.Reject = func(fault *rowfmt.Error) error {
		for _, id := range fault.IDs {
			rejected[id] = true
		}
		return reject(fault)
	}
	err = readRecords(ctx, locations, s, o, func(rec shardfmt.Record) error {
		delete(rejected, rec.ID())
		return all.add(rec)
	})
	if err == nil && len(rejected) == 0 {
		return all, nil
	}
	defer all.close()
	if err != nil {
		return nil, err
	}
	return all.without(rejected)
}

// without returns a copy of a spool that lacks the records of some ids.
func (s *spool) without(ids map[string]bool) (*spool, error) {
	records, err := s.records()
	if err != nil {
		return nil, err
	}
	kept, err := newSpool()
	if err != nil {
		return nil, err
	}
	for rec := range records {
		if ids[rec.ID()] {
			continue
		}
		if err := kept.add(rec); err != nil {
			kept.close()
			return nil, err
		}
	}
	return kept, nil
}
