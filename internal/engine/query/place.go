package query

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/geo"
	"github.com/tsute-search/tsute/internal/engine/schema"
)

// within parses what follows the name of a place. WITHIN and OF are operators only here,
// so they stay free as names and values.
func (p *parser) within(f field) (Filter, error) {
	if !p.accept("WITHIN") {
		return nil, p.expected(fmt.Sprintf("WITHIN or EXISTS after the place %q, as in WITHIN 10km OF [35.68, 139.77]", f.Name))
	}
	radius, err := p.distance()
	if err != nil {
		return nil, err
	}
	if !p.accept("OF") {
		return nil, p.expected("OF")
	}
	center, err := p.point()
	return Within{f.position, geo.Circle{Center: center, Radius: radius}}, err
}

// distance returns metres. The unit may stand apart from the number.
func (p *parser) distance() (float64, error) {
	if !p.next.isWord() {
		return 0, p.expected("a distance, such as 10km")
	}
	t := p.take()
	if _, err := schema.Float.Parse(t.text); err == nil && p.next.kind == bareToken && !p.next.is("OF") {
		t.text += " " + p.take().text
	}
	metres, err := geo.ParseDistance(t.text)
	if err != nil {
		return 0, p.errorAt(t, "%v is %v", t, err)
	}
	return metres, nil
}

func (p *parser) point() (point geo.Point, err error) {
	if !p.accept("[") {
		return point, p.expected("a latitude and a longitude in brackets, such as [35.68, 139.77]")
	}
	if point.Lat, err = p.degrees("latitude", geo.CheckLatitude); err != nil {
		return point, err
	}
	if !p.accept(",") {
		return point, p.expected(`"," and a longitude`)
	}
	if point.Lng, err = p.degrees("longitude", geo.CheckLongitude); err != nil {
		return point, err
	}
	if !p.accept("]") {
		return point, p.expected(`"]"`)
	}
	return point, nil
}

func (p *parser) degrees(name string, check func(float64) error) (float64, error) {
	if !p.next.isWord() {
		return 0, p.expected("a " + name)
	}
	t := p.take()
	v, err := schema.Float.Parse(t.text)
	if err == nil {
		err = check(v.Float())
	}
	if err != nil {
		return 0, p.errorAt(t, "the %s %v is %v", name, t, err)
	}
	return v.Float(), nil
}

// Near is the point from which a search measures distances.
type Near struct {
	Point geo.Point
	// Field is the position in the schema of the place to which hits give their distance.
	Field int
}

// parseNear returns nil for a request without near. A hidden place is never measured, and
// no error tells it from an absent one.
func parseNear(s *schema.Schema, degrees []float64, sort []SortKey) (*Near, error) {
	sorted := slices.IndexFunc(sort, func(key SortKey) bool { return key.IsDistance(s) })
	switch {
	case degrees == nil && sorted >= 0:
		return nil, fmt.Errorf("a sort on the place %q goes by distance, and so needs a point, such as near=35.68,139.77", s.Fields[sort[sorted].Field].Name)
	case degrees == nil:
		return nil, nil
	case len(degrees) != 2:
		return nil, errors.New("must be two numbers, a latitude and then a longitude, such as 35.68,139.77")
	}
	near := &Near{Point: geo.Point{Lat: degrees[0], Lng: degrees[1]}}
	if err := near.Point.Check(); err != nil {
		return nil, fmt.Errorf("%v,%v is %w", degrees[0], degrees[1], err)
	}
	if sorted >= 0 {
		near.Field = sort[sorted].Field
		return near, nil
	}
	near.Field = slices.IndexFunc(s.Fields, func(f schema.Field) bool { return f.Type == schema.Place && !f.Hidden })
	if near.Field < 0 {
		return nil, errors.New("this index has no place field to measure a distance to")
	}
	return near, nil
}

// IsDistance reports whether the key is a place, and so orders hits by their distance from Near.
func (k SortKey) IsDistance(s *schema.Schema) bool {
	return k.Field >= 0 && s.Fields[k.Field].Type == schema.Place
}

// DistanceTo returns the metres to a document's place. It returns nil if that is missing, or n is nil.
func (n *Near) DistanceTo(d *schema.Document) *float64 {
	if n == nil || len(d.Values[n.Field]) == 0 {
		return nil
	}
	return new(geo.Distance(n.Point, d.Values[n.Field][0].Point()))
}
