package indexer

import (
	"encoding/binary"
	"iter"

	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/shardfmt"
)

// spool is a temporary file whose items are records.
type spool struct {
	file  *scratch.File
	count int
	bytes int64
}

func newSpool() (*spool, error) {
	file, err := scratch.New()
	return &spool{file: file}, err
}

func (s *spool) add(rec shardfmt.Record) error {
	s.count++
	s.bytes += int64(len(rec))
	_, _ = s.file.Write(binary.AppendUvarint(s.file.AvailableBuffer(), uint64(len(rec))))
	_, err := s.file.Write(rec)
	return err
}

// records ends the writing. The records last until the file is closed.
func (s *spool) records() (iter.Seq[shardfmt.Record], error) {
	data, err := s.file.Map()
	return eachItem[shardfmt.Record](data), err
}

// close deletes the file. It does nothing to a nil spool.
func (s *spool) close() {
	if s != nil {
		_ = s.file.Close()
	}
}
