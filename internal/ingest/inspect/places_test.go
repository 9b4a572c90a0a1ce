package inspect

import (
	"strings"
	"testing"
)

func TestGuessPlaces(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"a.csv", "id,lng,lat\n1,139.77,35.68\n2,,\n", "place: {type: place, from: [lat, lng]}  # whoever searches sees it"},
		{"a.csv", "id;Latitude;Longitude\n1;35,680;139,770\n", "place: {type: place, from: [Latitude, Longitude]}"},
		{"a.csv", "id,緯度,経度\n1,35,139\n", "place: {type: place, from: [緯度, 経度]}"},
		{"a.csv", "id,home_lat,workLat,workLon,home_lng\n1,1.5,2.5,3.5,4.5\n", "work: {type: place, from: [workLat, workLon]}"},
		{"a.csv", "id,home,home_lat,home_lng\n1,x,1.5,2.5\n", "home_2: {type: place, from: [home_lat, home_lng]}"},
		{"a.jsonl", `{"id":1,"home":{"lat":35.68,"lng":139.77}}`, "home: {type: place, from: [home.lat, home.lng]}"},
		{"a.jsonl", `{"id":1,"geometry":{"type":"Point","coordinates":[139.77,35.68]}}`, "geometry: {type: place, from: [geometry.coordinates]}"},
		{"a.csv", "id,at.type,at.coordinates\n1,Point,\"[139.77, 35.68]\"\n", "at: {type: place, from: [at.coordinates]}"},
		{"a.jsonl", `{"id":1,"home":[35.68,139.77]}`, "home: {type: place}  # read with the latitude first"},
		{"a.csv", "id,location\n1,\"35.68, 139.77\"\n", "location: {type: place}"},
		{"a.csv", "id,geom\n1,POINT(139.77 35.68)\n", "geom: {type: place}  # whoever"},
		{"a.csv", "id,geom\n1,0101000020E6100000000000000000C0BF0000000000C04940\n", "geom: {type: place}"},
	} {
		text, _ := guessed(t, write(t, c.file, c.text))
		wantText(t, text, c.want, "half: 20km")
		if strings.Contains(text, "type: float") {
			t.Errorf("half of a place is left in:\n%s", text)
		}
	}
}

func TestGuessNoPlace(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"a.csv", "id,lat,lng\n1,35.68,139.77\n2,35.5,\n", `lat: {type: float}  # would be a place with "lng" but for 1 of the rows, such as "35.5,"`},
		{"a.csv", "id,lat,lng\n1,139.77,35.68\n", "may be swapped"},
		{"a.csv", "id,home_lat,work_lng\n1,1.5,2.5\n", "work_lng: {type: float}"},
		{"a.csv", "id,lat,lng\n1,,\n", "no value in the sample"},
		{"a.csv", "id;position\n1;1,5\n2;2,25\n", "position: {type: float"},
		{"a.jsonl", `{"id":1,"grades":[3.5,4]}`, "many: true"},
		{"a.jsonl", `{"id":1,"lng_lat":[-0.125,51.5]}`, "many: true"},
		{"a.jsonl", `{"id":1,"lng_lat_point":[-0.125,51.5]}`, "many: true"},
	} {
		text, _ := guessed(t, write(t, c.file, c.text))
		if wantText(t, text, c.want); strings.Contains(text, "type: place") {
			t.Errorf("a place in:\n%s", text)
		}
	}
}
