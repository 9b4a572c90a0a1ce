package requery

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/tsute-search/tsute/internal/base/scratch"
)

// errDrained is not io.EOF, which a broken connection gives too.
var errDrained = errors.New("every item has been taken")

// spool is a queue in a temporary file, so adding never waits for the taker. One goroutine
// may add while another takes.
type spool[T any] struct {
	file *scratch.File
	// taken is the offset of the next item to take.
	taken int64

	mu      sync.Mutex
	changed *sync.Cond
	// sizes are those of the items that wait.
	sizes []int
	// end is what next returns once they have been taken. It is nil while more may come.
	end error
}

func newSpool[T any]() (*spool[T], error) {
	file, err := scratch.New()
	s := &spool[T]{file: file}
	s.changed = sync.NewCond(&s.mu)
	return s, err
}

// add leaves a failure for next to report.
func (s *spool[T]) add(item T) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(item)
	if err == nil {
		_, _ = s.file.Write(encoded.Bytes()) // Flush reports any failure
		err = s.file.Flush()
	}
	if err != nil {
		s.finish(fmt.Errorf("writing a temporary file: %w", err))
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.end == nil {
		s.sizes = append(s.sizes, encoded.Len())
		s.changed.Signal()
	}
}

// finish says that nothing more will be added, and why, unless all went well.
func (s *spool[T]) finish(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end = cmp.Or(s.end, err, errDrained)
	s.changed.Signal()
}

// next waits for an item. After the last it returns the error given to finish, or else errDrained.
func (s *spool[T]) next() (item T, err error) {
	size, err := s.nextSize()
	if err != nil {
		return item, err
	}
	encoded := io.NewSectionReader(s.file, s.taken, size)
	s.taken += size
	if err := gob.NewDecoder(encoded).Decode(&item); err != nil {
		return item, fmt.Errorf("reading a temporary file: %w", err)
	}
	return item, nil
}

func (s *spool[T]) nextSize() (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.sizes) == 0 && s.end == nil {
		s.changed.Wait()
	}
	if len(s.sizes) == 0 {
		return 0, s.end
	}
	size := s.sizes[0]
	s.sizes = s.sizes[1:]
	return int64(size), nil
}

func (s *spool[T]) close() { _ = s.file.Close() } // nothing in it is needed any more
