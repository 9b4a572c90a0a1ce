package requery

import (
	"encoding/gob"
	"fmt"
	"io"

	"github.com/tsute-search/tsute/internal/base/scratch"
)

// spool is a queue in a temporary file. All is added before any is taken.
type spool[T any] struct {
	file    *scratch.File
	encoder *gob.Encoder
	decoder *gob.Decoder
	// err is the first failure to add, which next reports.
	err error
}

func newSpool[T any]() (*spool[T], error) {
	file, err := scratch.New()
	return &spool[T]{file: file, encoder: gob.NewEncoder(file)}, err
}

func (s *spool[T]) add(item T) {
	if s.err == nil {
		s.err = s.encoder.Encode(item)
	}
}

// next returns io.EOF after the last item.
func (s *spool[T]) next() (item T, err error) {
	if s.err == nil && s.decoder == nil {
		var written io.Reader
		written, s.err = s.file.Reader()
		s.decoder = gob.NewDecoder(written)
	}
	if s.err != nil {
		return item, fmt.Errorf("writing a temporary file: %w", s.err)
	}
	err = s.decoder.Decode(&item)
	return item, err
}

func (s *spool[T]) close() { _ = s.file.Close() } // nothing in it is needed any more
