package follow

import (
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

// refuseNewPartitions turns into misfits the puts whose partitions the index has no
// room for, and returns their dead letters.
func refuseNewPartitions(head *shardfmt.Manifest, steps []step) ([]*source.RowError, error) {
	partitions := map[string]bool{}
	for _, shard := range head.Shards {
		for name := range shard.Partitions() {
			partitions[name] = true
		}
	}
	var letters []*source.RowError
	var d schema.Document
	for i, s := range steps {
		if s.line == nil {
			continue
		}
		if err := s.change.Record.Decode(&d, head.Schema.Fields); err != nil {
			return nil, err
		}
		name := head.Schema.PartitionOf(&d)
		if partitions[name] {
			continue
		}
		cause := head.Schema.CheckPartitions(len(partitions) + 1)
		if cause == nil {
			partitions[name] = true
			continue
		}
		steps[i] = refusedPut(*s.line, d.ID, &source.RowError{Cause: cause})
		letters = append(letters, steps[i].misfit.letter)
	}
	return letters, nil
}
