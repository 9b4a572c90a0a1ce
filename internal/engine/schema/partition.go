package schema

import (
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// Partition keeps documents apart by the value of a field, or by the year or
// month of a time, in UTC.
type Partition struct {
	By    string `json:"by"`
	Every string `json:"every,omitempty"`
}

// MaxPartitions keeps the manifest small, and a search of everything affordable.
const MaxPartitions = 1000

// periodLayouts has the form of a partition's name, for each value of Partition.Every.
var periodLayouts = map[string]string{"year": "2006", "month": "2006-01"}

// PartitionOf names a document's partition, as in "tokyo" or "2026-01". The name
// is empty where the value is missing, or the schema has no partitions.
func (s *Schema) PartitionOf(d *Document) string {
	if s.Partition == nil {
		return ""
	}
	field := s.FieldIndex(s.Partition.By)
	switch values := d.Values[field]; {
	case len(values) == 0:
		return ""
	case s.Partition.Every != "":
		return values[0].Time().Format(periodLayouts[s.Partition.Every])
	default:
		return s.Fields[field].Type.Text(values[0])
	}
}

// PartitionBounds returns the least and the greatest value that a partition can
// hold. Both are empty for the partition of documents that lack the value.
func (s *Schema) PartitionBounds(name string) (least, greatest Value, err error) {
	if name == "" {
		return "", "", nil
	}
	every := s.Partition.Every
	if every == "" {
		least, err = s.Fields[s.FieldIndex(s.Partition.By)].Type.Parse(name)
		return least, least, err
	}
	start, err := time.Parse(periodLayouts[every], name)
	end := start.AddDate(0, 1, 0)
	if every == "year" {
		end = start.AddDate(1, 0, 0)
	}
	return TimeValue(start), TimeValue(end.Add(-time.Nanosecond)), err
}

// CheckPartitions refuses a number of partitions that is over the limit.
func (s *Schema) CheckPartitions(n int) error {
	if n > MaxPartitions {
		return search.Errorf(search.LimitExceeded, "the field %q makes more than the limit of %d partitions; partition by something coarser", s.Partition.By, MaxPartitions)
	}
	return nil
}

func (l *loader) partition(n node, s *Schema) *Partition {
	if !n.Given() {
		return nil
	}
	keys := l.Keys(n, "by", "every")
	f := l.namedField(keys["by"], s.Fields)
	every := l.Text(keys["every"], "")
	switch {
	case f.Type.IsText() || f.Type == Float || f.Type == Place || f.Many:
		l.Fail(keys["by"], "needs a keyword, int, bool or time field of one value, which %q is not", f.Name)
	case f.Type == Time && every == "":
		l.Fail(n, "a time needs every: year or every: month")
	case f.Type == Time && periodLayouts[every] == "":
		l.Fail(keys["every"], "must be year or month, not %q", every)
	case f.Type != Time && every != "":
		l.Fail(keys["every"], "is only for a time field, and %q is of type %s", f.Name, f.Type)
	}
	return &Partition{f.Name, every}
}
