package schema

import (
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tsute-search/tsute/internal/engine/geo"
)

// A place is encoded as its cell, then its latitude and its longitude as floats. The cell
// comes first so that neighbours in a column's sorted values are neighbours on the map.
const (
	latitudeAt  = 4
	longitudeAt = latitudeAt + 8
	placeSize   = longitudeAt + 8
)

var errNotPlace = errors.New("not a place, which is a latitude and then a longitude in degrees, such as 35.68,139.77")

// PlaceValue encodes a point that passes its Check.
func PlaceValue(p geo.Point) Value {
	return Value(binary.BigEndian.AppendUint32(nil, p.Cell())) + FloatValue(p.Lat) + FloatValue(p.Lng)
}

// Point decodes a value made by PlaceValue.
func (v Value) Point() geo.Point {
	return geo.Point{Lat: v[latitudeAt:longitudeAt].Float(), Lng: v[longitudeAt:].Float()}
}

// parsePlace reads a latitude and a longitude with a comma between them.
func parsePlace(text string) (Value, error) {
	first, second, _ := strings.Cut(text, ",")
	lat, latErr := parseFloat(strings.TrimSpace(first))
	lng, lngErr := parseFloat(strings.TrimSpace(second))
	if latErr != nil || lngErr != nil {
		return "", errNotPlace
	}
	p := geo.Point{Lat: lat.Float(), Lng: lng.Float()}
	if err := p.Check(); err != nil {
		return "", err
	}
	return PlaceValue(p), nil
}

// placeText is the reverse of parsePlace.
func placeText(v Value) string {
	p := v.Point()
	return strconv.FormatFloat(p.Lat, 'g', -1, 64) + "," + strconv.FormatFloat(p.Lng, 'g', -1, 64)
}

// NamesLatitude reports whether the last word of a column's name says that it is a latitude.
func NamesLatitude(column string) bool {
	return slices.Contains([]string{"lat", "latitude", "緯度"}, lastWord(column))
}

// NamesLongitude is NamesLatitude for a longitude.
func NamesLongitude(column string) bool {
	return slices.Contains([]string{"lng", "lon", "long", "longitude", "経度"}, lastWord(column))
}

// lastWord returns the lat of home_lat, home.lat or homeLat.
func lastWord(name string) string {
	start, previous := 0, ' '
	for i, r := range name {
		if unicode.IsLetter(r) && !unicode.IsLetter(previous) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			start = i
		}
		previous = r
	}
	return strings.ToLower(name[start:])
}

// distance reads a distance above zero, in metres.
func (l *loader) distance(n node) float64 {
	text := l.Text(n, "")
	metres, err := geo.ParseDistance(text)
	if err != nil {
		l.Fail(n, "%q is %v", text, err)
	}
	if metres == 0 {
		l.Fail(n, "must be above 0")
	}
	return metres
}
