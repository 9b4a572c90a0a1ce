package segment

import (
	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/shardfmt"
)

// spool keeps the records of a segment in a temporary file, and so out of the heap.
// The zero spool is empty.
type spool struct {
	file *scratch.File
	size int
	// ends has the offset at which each record ends.
	ends []int
}

func (s *spool) add(rec shardfmt.Record) (err error) {
	if s.file == nil {
		if s.file, err = scratch.New(); err != nil {
			return err
		}
	}
	s.size += len(rec)
	s.ends = append(s.ends, s.size)
	_, err = s.file.Write(rec)
	return err
}

// all ends the adding, and returns the records. They last until close.
func (s *spool) all() ([]shardfmt.Record, error) {
	if s.file == nil {
		return nil, nil
	}
	data, err := s.file.Map()
	if err != nil {
		return nil, err
	}
	records := make([]shardfmt.Record, len(s.ends))
	start := 0
	for i, end := range s.ends {
		records[i] = data[start:end:end]
		start = end
	}
	return records, nil
}

// close deletes the file, and leaves the spool empty.
func (s *spool) close() {
	_ = s.file.Close()
	*s = spool{}
}
