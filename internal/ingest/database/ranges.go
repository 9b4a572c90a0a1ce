package database

import (
	"context"
	"time"
)

// Since selects the rows whose Field is at or after Time. The zero value
// selects every row.
type Since struct {
	Field string    `json:"field"`
	Time  time.Time `json:"time"`
}

// Range selects the rows whose Key is at least From and below To. An empty
// bound is open, and rows without a key lie below every bound. The zero value
// selects every row.
type Range struct {
	Key string `json:"key,omitzero"`
	// From and To come from Split, in a form that depends on the database.
	From  string `json:"from,omitzero"`
	To    string `json:"to,omitzero"`
	Since Since  `json:"since,omitzero"`
}

// DefaultKey returns a key that every row has, or "" if the database has none.
func (s *Session) DefaultKey() string {
	if s.protocol == MongoDB {
		return "_id"
	}
	return ""
}

// Split returns up to n ranges of about equal size. Every row that since
// selects lies in exactly one of them, in this snapshot or any other.
//
// It steps through the keys in order instead of dividing their span, which
// costs a pass over their index but suits keys of any type and any skew.
func (s *Session) Split(ctx context.Context, query, key string, n int, since Since) ([]Range, error) {
	last := Range{Since: since}
	if n <= 1 {
		return []Range{last}, nil
	}
	known, _ := s.counts.Load(selection{query, last})
	total, ok := known.(int64)
	if !ok {
		var err error
		if total, err = s.Count(ctx, query, last); err != nil {
			return nil, err
		}
	}
	if total == 0 {
		return []Range{last}, nil
	}
	size := (total + int64(n) - 1) / int64(n)
	last.Key = key
	var ranges []Range
	for skip := size; len(ranges) < n-1; skip = size - 1 {
		bound, err := s.server.KeyAfter(ctx, query, last, skip)
		if err != nil {
			return nil, s.failure(ctx, err)
		}
		if bound == "" {
			break
		}
		last.To = bound
		ranges = append(ranges, last)
		last.From, last.To = bound, ""
	}
	return append(ranges, last), nil
}
