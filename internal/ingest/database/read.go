package database

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/time/rate"
)

// Rows starts to read the rows of a query that lie in r. The context governs
// the whole read.
func (s *Session) Rows(ctx context.Context, query string, r Range) (*Rows, error) {
	c, err := s.server.Rows(ctx, query, r)
	if err != nil {
		return nil, s.failure(ctx, err)
	}
	return &Rows{ctx: ctx, limiter: s.limiter, cursor: c}, nil
}

// Rows is a stream of JSON objects, each on one line.
type Rows struct {
	ctx     context.Context
	limiter *rate.Limiter
	cursor  Cursor
	object  []byte
	read    int64
	// end is why there are no more rows.
	end error
}

// Next returns a row, which lasts until the next call. It returns io.EOF only
// after a complete read. Its other errors leave it to the caller to name the database.
func (r *Rows) Next() ([]byte, error) {
	if r.end != nil {
		return nil, r.end
	}
	var err error
	r.object, err = r.cursor.AppendNext(r.object[:0])
	if err == nil && r.limiter != nil {
		err = r.limiter.Wait(r.ctx)
	}
	if err == nil {
		r.read++
		return r.object, nil
	}
	if err != io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
		err = flatten(r.ctx, "the read failed after "+english.Plural(int(r.read), "row", ""), err)
	}
	r.stop(err)
	return nil, err
}

// Close abandons the rows that are left. In MySQL that ends the snapshot too.
func (r *Rows) Close() error {
	if r.end == nil {
		r.stop(errors.New("the rows are closed"))
	}
	return nil
}

func (r *Rows) stop(why error) {
	r.end = why
	r.cursor.Close()
}

// NewLimiter returns a limiter of rows per second, or nil for a rate of 0.
func NewLimiter(rowsPerSecond float64) *rate.Limiter {
	if rowsPerSecond > 0 {
		// A burst of 20 ms makes up for sleeps that overrun.
		return rate.NewLimiter(rate.Limit(rowsPerSecond), 1+int(min(rowsPerSecond/50, 1e6)))
	}
	return nil
}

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
		last = Range{Key: key, From: bound, Since: since}
	}
	return append(ranges, last), nil
}
