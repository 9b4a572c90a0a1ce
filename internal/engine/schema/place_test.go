package schema

import (
	"reflect"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/geo"
)

func TestPlaceValuesKeepEveryDigit(t *testing.T) {
	for _, p := range []geo.Point{{}, {Lat: 90, Lng: 180}, {Lat: -90, Lng: -180}, {Lat: 35.681236789012345, Lng: -1e-300}} {
		v := PlaceValue(p)
		again, err := Place.Parse(Place.Text(v))
		if !Place.Valid(v) || again != v || err != nil || !reflect.DeepEqual(Place.Decode(v), []float64{p.Lat, p.Lng}) {
			t.Errorf("%v is written %s, and read as %q, %v", p, Place.Text(v), again, err)
		}
		for _, damaged := range []Value{"", v[1:], v + "x", v[:longitudeAt] + FloatValue(181)} {
			if Place.Valid(damaged) {
				t.Errorf("%q passes for a place", damaged)
			}
		}
	}
}

func TestNamesOfCoordinates(t *testing.T) {
	for column, want := range map[string]string{
		"lat": "lat", "LATITUDE": "lat", "home_lat": "lat", "home.lat": "lat", "homeLat": "lat", "Home Latitude": "lat", "緯度": "lat",
		"lng": "lng", "Lon": "lng", "geo_long": "lng", "_longitude": "lng", "経度": "lng",
		"": "", "flat": "", "salon": "", "lat_source": "", "long_name": "",
	} {
		if NamesLatitude(column) != (want == "lat") || NamesLongitude(column) != (want == "lng") {
			t.Errorf("%q should name %q", column, want)
		}
	}
}

func TestPlacesInASchema(t *testing.T) {
	load := func(home, more string) (*Schema, error) {
		return Parse("s.yaml", []byte("name: a\nfields:\n  city: {type: keyword}\n  home: {type: place"+home+"}\n"+more))
	}
	s, err := load(", from: [lat, lng], hidden: true", "ranking: {boosts: [{near: home, half: 20km, weight: 0.3}, {near: home, half: 1 mi}]}")
	if err != nil {
		t.Fatal(err)
	}
	want := []Boost{{Near: "home", Half: 20_000, Weight: 0.3}, {Near: "home", Half: 1609.344, Weight: 1}}
	if f := s.Fields[1]; !f.Hidden || !f.IsJoined() || !reflect.DeepEqual(s.Ranking.Boosts, want) || s.CheckReferences() != nil {
		t.Errorf("got %+v", s)
	}
	if s.Fields[1].Type = Keyword; s.CheckReferences() == nil {
		t.Error("a stored boost may be near a keyword")
	}

	for home, want := range map[string]string{
		", from: [lng, lat]":      "the latitude comes first; write [lat, lng]",
		", from: [x, homeLat]":    "write [homeLat, x]",
		", from: [lat, lng, alt]": "one column, or from two",
		", from: [lat, lat]":      "already in the list",
		", many: true":            "only a keyword field",
		", weight: 2":             "has a weight",
		", searchable: true":      "only a keyword field",
		", format: decimal_comma": "only an int, float or time field",
	} {
		if _, err := load(home, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", home, err, want)
		}
	}
	for more, want := range map[string]string{
		"ranking: {boosts: [{near: home}]}":                        "half: is required",
		"ranking: {boosts: [{near: home, half: 20}]}":              `"20" is not a distance`,
		"ranking: {boosts: [{near: home, half: -1km}]}":            "is not a distance",
		"ranking: {boosts: [{near: home, half: 0km}]}":             "must be above 0",
		"ranking: {boosts: [{near: hmoe, half: 1km}]}":             `"home"`,
		"ranking: {boosts: [{near: city, half: 1km}]}":             `needs a place field, but "city" is of type keyword`,
		"ranking: {boosts: [{near: home, same: city, half: 1km}]}": "exactly one of same and near",
		"ranking: {boosts: [{weight: 1}]}":                         "exactly one of same and near",
		"ranking: {boosts: [{same: city, half: 1km}]}":             "only a boost with near",
		"ranking: {boosts: [{same: home}]}":                        "{near: home, half: 20km}",
		"ranking: {signals: [{field: home, half: 5}]}":             "{near: home, half: 20km}",
		"partition: {by: home}":                                    `which "home" is not`,
		"retention: {field: home, keep: 1d}":                       "time",
	} {
		if _, err := load("", more); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", more, err, want)
		}
	}
}
