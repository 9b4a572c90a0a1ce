package indexer

import (
	"context"
)

// planErasure has an edit rewrite each segment with a deleted or expired document.
// Those that are smaller cost little more to take along.
func (c *compaction) planErasure(ctx context.Context, e *edit) error {
	if partitionExpired(c.schema, e.segments[0].Partition, c.present) {
		for _, segment := range e.segments {
			c.report.Expired += segment.Live()
		}
		e.segments = nil
	}
	largest := 0
	for i, segment := range e.segments {
		expired, err := c.expired(ctx, segment, c.present)
		if err != nil {
			return err
		}
		if segment.Deleted > 0 || len(expired) > 0 || 2*segment.Live() <= largest {
			e.removed[i], e.merged[i], largest = expired, true, max(largest, segment.Live())
			c.report.Expired += len(expired)
		}
	}
	return nil
}
