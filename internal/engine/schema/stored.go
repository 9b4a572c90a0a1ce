package schema

import (
	"fmt"
	"slices"
)

// CheckReferences is for a schema that was read from a manifest, and so has not been
// through Parse. It checks that each signal, boost, partition and retention names a field
// that exists and has a fitting type, since the code that uses them would otherwise panic.
func (s *Schema) CheckReferences() (err error) {
	need := func(name string, types ...Type) {
		if i := s.FieldIndex(name); i < 0 || !slices.Contains(types, s.Fields[i].Type) {
			err = fmt.Errorf("its schema has no field %.80q of a type among %v", name, types)
		}
	}
	columns := []Type{Keyword, Int, Float, Bool, Time}
	for _, signal := range s.Ranking.Signals {
		switch {
		case signal.HalfLife > 0:
			need(signal.Field, Time)
		case signal.Field == DegreeField:
		case signal.Half > 0:
			need(signal.Field, Int, Float)
		default:
			need(signal.Field, columns...)
		}
	}
	for _, boost := range s.Ranking.Boosts {
		need(boost.Same, columns...)
	}
	if p := s.Partition; p != nil && p.Every != "" {
		need(p.By, Time)
	} else if p != nil {
		need(p.By, columns...)
	}
	if s.Retention != nil {
		need(s.Retention.Field, Time)
	}
	return err
}
