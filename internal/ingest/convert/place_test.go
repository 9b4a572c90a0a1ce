package convert_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/geo"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changefmt"
	"github.com/tsute-search/tsute/internal/ingest/convert"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

// london is a place that would still be on the map if its two numbers were swapped.
const (
	london  = "51.5,-0.125"
	missing = "missing"
)

func withFields(t *testing.T, fields string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse("schema.yaml", []byte("name: x\nfields: {"+fields+"}"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// firstPlace writes the value of a document's first field.
func firstPlace(d *schema.Document) string {
	if len(d.Values[0]) == 0 {
		return missing
	}
	return schema.Place.Text(d.Values[0][0])
}

// readHome returns the home in a file's last row, or else the error.
func readHome(t *testing.T, from, name, text string) (got string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	err := source.ReadDocuments(t.Context(), []string{path}, withFields(t, "home: {type: place, from: "+from+"}"), source.Options{}, func(d *schema.Document) error {
		got = firstPlace(d)
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return got
}

// wantPlace takes a want that begins with … for the part of an error.
func wantPlace(t *testing.T, input, got, want string) {
	t.Helper()
	if part, isError := strings.CutPrefix(want, "…"); got != want && (!isError || !strings.Contains(got, part)) {
		t.Errorf("%q: got %s, want %s", input, got, want)
	}
}

func TestPlaceInOneCell(t *testing.T) {
	const lngLat = "000000000000C0BF" + "0000000000C04940"
	for want, cells := range map[string][]string{
		london: {
			"51.5,-0.125", " +51.50 , -.125 ", "51.5, −0.125", "[51.5, -0.125]", `["51.5","-0.125"]`, "{51.5,-0.125}",
			`{"lat":51.5,"lng":-0.125}`, `{"lon":"-0.125","lat":"51.5"}`, `{"Latitude":51.5,"Longitude":-0.125,"accuracy":9}`,
			`{"_latitude":51.5,"_longitude":-0.125}`,
			`{"type":"Point","coordinates":[-0.125,51.5]}`, `{"coordinates":[-0.125,51.5,11],"type":"Point"}`,
			"POINT(-0.125 51.5)", "point (-0.125  51.5)", "SRID=4326;POINT(-0.125 51.5)", "POINT Z (-0.125 51.5 11)",
			"0101000000" + lngLat, "0101000020E6100000" + lngLat, "E61000000101000000" + lngLat,
		},
		"0,0":      {"0,0", "[-0.0, 0]"},
		"-90,180":  {"-90,180"},
		missing:    {"", " ", "NULL", `\N`, "[]", "{}", ",", "[null,null]", `{"lat":null,"lng":null}`, "POINT EMPTY", "0101000000000000000000F87F000000000000F87F"},
		"…swapped": {"139.77,35.68", "POINT(35.68 139.77)"},

		"…a longitude is from":      {"0,180.5", `{"lat":0,"lng":-360}`},
		"…the longitude is missing": {"51.5,", "[51.5,null]", `{"lat":51.5}`},
		"…the latitude is missing":  {",-0.125", `{"lat":"","lng":1}`},
		"…two latitudes":            {`{"lat":1,"latitude":2,"lng":3}`},
		"…its longitude first":      {"(-0.125,51.5)"},
		"…not a single point":       {"LINESTRING(0 0,1 1)", `{"type":"Polygon","coordinates":[[[0,0]]]}`},
		"…WGS 84":                   {"SRID=3857;POINT(1 2)", "0101000020110F0000" + lngLat},
		"…not a place": {
			"London", "51.5", "51", "51.5 -0.125", "51,5,-0,125", "[51.5]", "[1,2,3]", "[[1,2],[3,4]]", "[true,false]", "NaN,NaN", "51.5N,0.125W",
			`{"x":1,"y":2}`, `{"lat":1,`, `{"coordinates":[1,2]}`, "POINT(1)", "POINT(1,2)",
		},
	} {
		for _, cell := range cells {
			var table strings.Builder
			if err := csv.NewWriter(&table).WriteAll([][]string{{"id", "home"}, {"1", cell}}); err != nil {
				t.Fatal(err)
			}
			wantPlace(t, table.String(), readHome(t, "home", "a.csv", table.String()), want)
			values := []string{fmt.Sprintf("%q", cell)}
			if json.Valid([]byte(cell)) {
				values = append(values, cell)
			}
			for _, value := range values {
				wantPlace(t, value, readHome(t, "home", "a.jsonl", `{"id":1,"home":`+value+"}"), want)
			}
		}
	}
}

func TestPlaceInSeveralColumns(t *testing.T) {
	for _, c := range []struct{ from, name, text, want string }{
		{"[lat, lng]", "a.csv", "id,lat,lng\n1,51.5,-0.125\n", london},
		{"[lat, lng]", "a.csv", "\ufeffLNG,ID,Lat\r\n -0.125 ,1,51.500\r\n", london},
		{"[lat, lng]", "a.csv", "id;lat;lng\n1;51,500;-0,125\n", london},
		{"[lat, lng]", "a.csv", "id;lat;lng\n1;51.500;-0.125\n", london},
		{"[lat, lng]", "a.tsv", "id\tlat\tlng\n1\t5.15E+01\t-1.25e-1\n", london},
		{"[lat, lng]", "a.csv", "id,lat,lng\n1,0,0\n", "0,0"},
		{"[lat, lng]", "a.csv", "id,lat,lng\n1,1,2\n2,,\n", missing},
		{"[lat, lng]", "a.csv", "id,lat,lng\n1,NULL,\\N\n", missing},
		{"[lat, lng]", "a.csv", "id,lat,lng\n1,1,2\n2,51.5,\n", `…a.csv:3: field "home": "51.5," is half of a place`},
		{"[lat, lng]", "a.csv", "id,lng\n1,2\n", "…the latitude is missing"},
		{"[lat, lng]", "a.csv", "id,lat,lng\n1,139.77,35.68\n", "…swapped"},
		{"[lat, lng]", "a.csv", "id,lat,lng\n1,515000000,-1250000\n", "…out of range"},
		{"[lat, lng]", "a.csv", "id,lat,lng\n1,51°30′N,0\n", `…field "home": "51°30′N"`},
		{"[lat, lng]", "a.csv", "id,lat,lng\n1,NaN,NaN\n", `…"NaN"`},
		{"[lat, lng]", "a.jsonl", `{"id":1,"lng":"-0.125","lat":51.5}`, london},
		{"[lat, lng]", "a.jsonl", `{"id":1,"lat":1,"lng":2}` + "\n" + `{"id":2}`, missing},
		{"[lat, lng]", "a.jsonl", `{"id":1,"lat":1,"lng":2}` + "\n" + `{"id":2,"lat":3}`, "…the longitude is missing"},
		{"[lat, lng]", "a.jsonl", `{"id":1,"lat":[1],"lng":2}`, "…not a number of degrees"},
		{"[at.lat, at.lng]", "a.jsonl", `{"id":1,"at":{"lat":51.5,"lng":-0.125}}`, london},
		{"[at.lat, at.lng]", "a.jsonl", `{"id":1,"at":null}`, missing},
		{"user.at", "a.jsonl", `{"id":1,"user":{"at":[51.5,-0.125]}}`, london},
		{"at.coordinates", "a.jsonl", `{"id":1,"at":{"coordinates":[51.5,-0.125]}}`, london},
		{"at.coordinates", "a.jsonl", `{"id":1,"at":{"type":"Point","coordinates":[-0.125,51.5]}}`, london},
		{"at.coordinates", "a.csv", "id,at.type,at.coordinates\n1,Point,\"[-0.125, 51.5]\"\n", london},
	} {
		wantPlace(t, c.text, readHome(t, c.from, c.name, c.text), c.want)
	}
}

// put returns the document of a change.
func put(s *schema.Schema, doc string) (*schema.Document, error) {
	change, fault := changefmt.NewParser(s).Parse([]byte(`{"op":"put","doc":` + doc + "}"))
	if fault != nil {
		return nil, fault
	}
	d := new(schema.Document)
	return d, change.Record.Decode(d, s.Fields)
}

func TestPlaceInAChange(t *testing.T) {
	for _, c := range []struct{ from, members, want string }{
		{"[lat, lng]", `"lat":51.5,"lng":-0.125`, london},
		{"[lat, lng]", `"home":[51.5,-0.125]`, london},
		{"[lat, lng]", `"home":[1,2],"lat":51.5,"lng":-0.125`, london},
		{"[lat, lng]", `"home":null`, missing},
		{"[lat, lng]", `"lat":51.5`, "…the longitude is missing"},
		{"[lat, lng]", `"home":[91,0]`, "…out of range"},
		{"[home.lat, home.lng]", `"home":[51.5,-0.125]`, london},
		{"[home.lat, home.lng]", `"home":{"lat":51.5,"lng":-0.125}`, london},
		{"home.coordinates", `"home":[51.5,-0.125]`, london},
		{"home.coordinates", `"home":{"type":"Point","coordinates":[-0.125,51.5]}`, london},
	} {
		d, err := put(withFields(t, "home: {type: place, from: "+c.from+"}"), `{"id":"1",`+c.members+"}")
		got := fmt.Sprint(err)
		if err == nil {
			got = firstPlace(d)
		}
		wantPlace(t, c.members, got, c.want)
	}
}

func TestAWrittenPlaceIsReadBack(t *testing.T) {
	for _, name := range []string{"home", "coordinates", "at_coordinates"} {
		shape := strings.TrimSuffix(name, "coordinates") + "type"
		s := withFields(t, name+": {type: place}, "+shape+": {type: keyword}")
		row, err := convert.AppendDocument(nil, s, &schema.Document{ID: "1", Values: [][]schema.Value{{schema.PlaceValue(geo.Point{Lat: 51.5, Lng: -0.125})}, {"Point"}}})
		if err != nil {
			t.Fatal(err)
		}
		d, err := put(s, string(row))
		if err != nil {
			t.Fatal(err)
		}
		wantPlace(t, string(row), firstPlace(d), london)
	}
}

func TestStoredFieldsBecomeAPlace(t *testing.T) {
	const floats, pair = "lat: {type: float}, lng: {type: float}", "home: {type: place, from: [lat, lng]}"
	for _, c := range []struct{ old, next, members, want string }{
		{floats, pair, `"lat":51.5,"lng":-0.125`, london},
		{floats, pair, `"lat":1e-7,"lng":0`, "1e-07,0"},
		{floats, pair, `"lat":null`, missing},
		{floats, pair, `"lat":51.5`, `…document "1": field "home": "51.5," is half of a place`},
		{floats, pair, `"lat":100,"lng":0`, "…swapped"},
		{"lat: {type: keyword}, lng: {type: int}", pair, `"lat":"51,5","lng":2`, "51.5,2"},
		{"lat: {type: keyword}, lng: {type: int}", pair, `"lat":"north","lng":2`, `…"north"`},
		{"home: {type: keyword}", "home: {type: place}", `"home":"POINT(-0.125 51.5)"`, london},
		{pair, pair, `"lat":51.5,"lng":-0.125`, london},
		{pair, "spot: {type: place, from: [lat, lng]}", `"lat":51.5,"lng":-0.125`, london},
	} {
		old := withFields(t, c.old)
		d, err := put(old, `{"id":"1",`+c.members+"}")
		if err != nil {
			t.Fatal(err)
		}
		d, err = convert.NewConversion(old, withFields(t, c.next)).Convert(d)
		got := fmt.Sprint(err)
		if err == nil {
			got = firstPlace(d)
		}
		wantPlace(t, c.members, got, c.want)
	}
}
