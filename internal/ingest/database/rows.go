package database

import (
	"context"
	"errors"
	"io"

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

// NewLimiter returns what spaces rows out to a rate, or nil for a rate of 0.
func NewLimiter(rowsPerSecond float64) *rate.Limiter {
	if rowsPerSecond > 0 {
		// A burst of 20 ms makes up for sleeps that overrun.
		return rate.NewLimiter(rate.Limit(rowsPerSecond), 1+int(min(rowsPerSecond/50, 1e6)))
	}
	return nil
}
