package follow

import (
	"errors"
	"slices"

	"github.com/tsute-search/tsute/builder/journal"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/shardfmt"
)

// refusePastLimit turns into misfits the steps for which the index has refused a batch,
// and returns their dead letters.
func refusePastLimit(head *shardfmt.Manifest, steps []step, refusal error) ([]*rowfmt.Error, error) {
	if oversize, ok := errors.AsType[*journal.OversizeError](refusal); ok {
		return refusePatches(steps, oversize.IDs), nil
	}
	return refuseNewPartitions(head, steps)
}

// refusePatches refuses all the patches of some documents, since it is together that they are too large.
func refusePatches(steps []step, ids []string) (letters []*rowfmt.Error) {
	for i, s := range steps {
		if id := s.change.ID; s.change.Op == shardfmt.Patch && slices.Contains(ids, id) {
			steps[i] = refused(*s.line, id, &rowfmt.Error{Cause: &journal.OversizeError{IDs: []string{id}}})
			letters = append(letters, steps[i].misfit.letter)
		}
	}
	return letters
}

// refuseNewPartitions refuses the puts and patches whose partitions the index has no room for.
func refuseNewPartitions(head *shardfmt.Manifest, steps []step) ([]*rowfmt.Error, error) {
	if head.Schema.Partition == nil {
		return nil, nil
	}
	partitions := map[string]bool{}
	for _, shard := range head.Shards {
		for name := range shard.Partitions() {
			partitions[name] = true
		}
	}
	var letters []*rowfmt.Error
	for i, s := range steps {
		if s.line == nil {
			continue
		}
		name, isSet, err := partitionOf(head.Schema, s.change)
		if err != nil {
			return nil, err
		}
		if !isSet || partitions[name] {
			continue
		}
		cause := head.Schema.CheckPartitions(len(partitions) + 1)
		if cause == nil {
			partitions[name] = true
			continue
		}
		steps[i] = refused(*s.line, s.change.ID, &rowfmt.Error{Cause: cause})
		letters = append(letters, steps[i].misfit.letter)
	}
	return letters, nil
}

// partitionOf returns where a put or a patch takes its document. A patch may leave it where it is.
func partitionOf(s *schema.Schema, c shardfmt.Change) (name string, isSet bool, err error) {
	if c.Op == shardfmt.Patch {
		p, err := shardfmt.DecodePartial(s.Fields, c.Record)
		if err != nil {
			return "", false, err
		}
		return s.PartitionOf(&p.Document), p.Sets[s.FieldIndex(s.Partition.By)], nil
	}
	var d schema.Document
	if err := c.Record.Decode(&d, s.Fields); err != nil {
		return "", false, err
	}
	return s.PartitionOf(&d), true, nil
}
