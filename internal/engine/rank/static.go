package rank

import (
	"fmt"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Static computes the part of a score that does not depend on the search.
type Static struct {
	signals []signal
	weight  float64
}

type signal struct {
	field  int // negative for the degree
	weight float64
	value  func(schema.Value) float64
}

// NewStatic prepares a schema's signals, with asOf as the present.
func NewStatic(s *schema.Schema, asOf time.Time) (*Static, error) {
	static := new(Static)
	for _, sig := range s.Ranking.Signals {
		field, fieldType := -1, schema.Int
		if sig.Field != schema.DegreeField {
			field = s.FieldIndex(sig.Field)
			fieldType = s.Fields[field].Type
		}
		value, err := curve(sig, fieldType, asOf)
		if err != nil {
			return nil, fmt.Errorf("signal on %s: %w", sig.Field, err)
		}
		static.signals = append(static.signals, signal{field, sig.Weight, value})
		static.weight += sig.Weight
	}
	return static, nil
}

// Of returns the static score of a document with the given number of friends.
func (s *Static) Of(d *schema.Document, degree int) float64 {
	if s.weight == 0 {
		return 0
	}
	sum := 0.0
	for _, sig := range s.signals {
		best := 0.0
		if sig.field < 0 {
			best = sig.value(schema.IntValue(int64(degree)))
		} else {
			for _, v := range d.Values[sig.field] {
				best = max(best, sig.value(v))
			}
		}
		sum += float64(sig.weight * best)
	}
	return sum / s.weight
}

// curve returns the function that maps a signal's field onto 0 to 1.
func curve(sig schema.Signal, t schema.Type, asOf time.Time) (func(schema.Value) float64, error) {
	switch {
	case sig.HalfLife > 0:
		return func(v schema.Value) float64 {
			// Not Time.Sub, which stops at 292 years.
			then := v.Time()
			age := float64(asOf.Unix()-then.Unix()) + float64(asOf.Nanosecond()-then.Nanosecond())/1e9
			return halvings(max(0, age) / (float64(sig.HalfLife) / 1e9))
		}, nil
	case sig.Half > 0 && t == schema.Float:
		return func(v schema.Value) float64 { return saturate(v.Float(), sig.Half) }, nil
	case sig.Half > 0:
		return func(v schema.Value) float64 { return saturate(float64(v.Int()), sig.Half) }, nil
	}
	listed := make(map[schema.Value]float64, len(sig.Values))
	for text, number := range sig.Values {
		v, err := t.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("value %q: %w", text, err)
		}
		listed[v] = number
	}
	return func(v schema.Value) float64 { return listed[v] }, nil
}

func saturate(x, half float64) float64 {
	x = max(x, 0)
	return x / (x + half)
}
