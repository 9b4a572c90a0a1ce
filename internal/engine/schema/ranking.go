package schema

import (
	"math"
	"slices"

	"github.com/tsute-search/tsute/internal/base/suggest"
)

func (l *loader) ranking(n node, s *Schema) Ranking {
	keys := l.Keys(n, "weights", "signals", "boosts")
	weights := l.Keys(keys["weights"], "static", "graph", "text", "exact")
	r := Ranking{Weights: Weights{
		Static: l.number(weights["static"], 1, maxWeight),
		Graph:  l.number(weights["graph"], 2, maxWeight),
		Text:   l.number(weights["text"], 1, 1),
		Exact:  l.number(weights["exact"], 1, maxWeight),
	}}
	for _, item := range l.List(keys["signals"]) {
		// A signal of weight 0 is left out, so that the weighted mean never divides by zero.
		if signal := l.signal(item, s); signal.Weight > 0 {
			r.Signals = append(r.Signals, signal)
		}
	}
	for _, item := range l.List(keys["boosts"]) {
		r.Boosts = append(r.Boosts, l.boost(item, s))
	}
	return r
}

func (l *loader) boost(n node, s *Schema) Boost {
	keys := l.Keys(n, "same", "near", "half", "weight")
	boost := Boost{Weight: l.number(keys["weight"], 1, maxWeight)}
	switch same, near, half := keys["same"], keys["near"], keys["half"]; {
	case same.Given() == near.Given():
		l.Fail(n, "needs exactly one of same and near")
	case same.Given() && half.Given():
		l.Fail(half, "only a boost with near takes this")
	case same.Given():
		boost.Same = l.rankedField(same, s.Fields).Name
	default:
		f := l.namedField(near, s.Fields)
		if f.Type != Place {
			l.Fail(near, "needs a place field, but %q is of type %s", f.Name, f.Type)
		}
		boost.Near = f.Name
		boost.Half = l.distance(l.Require(half))
	}
	return boost
}

func (l *loader) signal(n node, s *Schema) Signal {
	keys := l.Keys(n, "field", "weight", "half", "half_life", "values")
	f := l.rankedField(keys["field"], append(slices.Clip(s.Fields), Field{Name: DegreeField, Type: Int}))
	signal := Signal{Field: f.Name, Weight: l.number(keys["weight"], 1, maxWeight)}
	half, halfLife, values := keys["half"], keys["half_life"], keys["values"]
	switch {
	case half.Given() && !halfLife.Given() && !values.Given():
		if f.Type != Int && f.Type != Float {
			l.Fail(half, "needs an int or float field, but %q is of type %s", f.Name, f.Type)
		}
		signal.Half = l.number(half, 0, math.MaxFloat64)
		if signal.Half == 0 {
			l.Fail(half, "must be above 0")
		}
	case halfLife.Given() && !half.Given() && !values.Given():
		if f.Type != Time {
			l.Fail(halfLife, "needs a time field, but %q is of type %s", f.Name, f.Type)
		}
		signal.HalfLife = l.duration(halfLife)
	case values.Given() && !half.Given() && !halfLife.Given():
		if f.Name == DegreeField {
			l.Fail(values, "%s takes half, not values", DegreeField)
		}
		signal.Values = l.signalValues(values, f.Type)
	default:
		l.Fail(n, "needs exactly one of half, half_life and values")
	}
	return signal
}

func (l *loader) signalValues(n node, t Type) map[string]float64 {
	numbers := map[string]float64{}
	spellings := map[Value]string{}
	for _, entry := range l.Entries(n) {
		v, err := t.Parse(entry.Key)
		if err != nil {
			l.Fail(entry, "%q is %v", entry.Key, err)
		}
		if earlier, repeated := spellings[v]; repeated {
			l.Fail(entry, "is the same value as %q", earlier)
		}
		spellings[v] = entry.Key
		if !entry.Given() {
			l.Fail(entry, "needs a number from 0 to 1")
		}
		numbers[entry.Key] = l.number(entry, 0, 1)
	}
	if len(numbers) == 0 {
		l.Fail(n, "must list at least one value")
	}
	return numbers
}

// rankedField returns the field that a signal names, or a boost with same.
func (l *loader) rankedField(n node, fields []Field) Field {
	f := l.namedField(n, fields)
	if f.Type.IsText() {
		l.Fail(n, "%q is a %s field, which can only be searched; a keyword can be ranked on", f.Name, f.Type)
	}
	if f.Type == Place {
		l.Fail(n, "%q is a place, which ranks only by a boost such as {near: %s, half: 20km}", f.Name, f.Name)
	}
	return f
}

func (l *loader) namedField(n node, fields []Field) Field {
	name := l.Text(l.Require(n), "")
	var names []string
	for _, f := range fields {
		if f.Name == name {
			return f
		}
		names = append(names, f.Name)
	}
	l.Fail(n, "unknown field %q; did you mean %q?", name, suggest.Nearest(name, names))
	return Field{}
}
