package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/access"
)

// People live on the equator, where a degree is 111,195 m, and around the north pole.
const homes = `id,name,lat,lng
a,Ann,0,179.5
b,Bo,0,-179.75
c,Cy,0,178
d,Di,89.5,10
e,Ed,89.5,-170
f,Flo,,
`

const (
	shownHome  = "name: people\nfields:\n  name: {type: name}\n  home: {type: place, from: [lat, lng]}\n"
	hiddenHome = "name: people\nfields:\n  name: {type: name}\n  home: {type: place, from: [lat, lng], hidden: true}\n"
	nearBoost  = "ranking: {boosts: [{near: home, half: 100km}]}\n"
)

// buildHomes builds the store data, in a new working folder.
func buildHomes(t *testing.T, schema string) {
	t.Helper()
	t.Chdir(t.TempDir())
	putFile(t, "schema.yaml", schema)
	putFile(t, "homes.csv", homes)
	execute(t, 0, strings.Fields("build --store data --schema schema.yaml --docs homes.csv --shards 2")...)
}

func searchHomes(t *testing.T, flags ...string) (result search.Result) {
	t.Helper()
	stdout, _ := execute(t, 0, append([]string{"search", "--store", "data", "--json"}, flags...)...)
	must(json.Unmarshal([]byte(stdout), &result))
	return result
}

// listed writes each hit's id, and its distance in whole metres if it has one.
func listed(hits []search.Hit) string {
	var texts []string
	for _, hit := range hits {
		text := hit.ID
		if hit.DistanceM != nil {
			text += fmt.Sprintf("=%.0f", *hit.DistanceM)
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " ")
}

func wantHomes(t *testing.T, want string, flags ...string) {
	t.Helper()
	if got := listed(searchHomes(t, flags...).Hits); got != want {
		t.Errorf("%q finds %s, want %s", flags, got, want)
	}
}

func TestPlacesAtTheEdgesOfTheMap(t *testing.T) {
	buildHomes(t, shownHome)
	wantHomes(t, "a b", "--filter", "home WITHIN 56km OF [0, 180]")
	wantHomes(t, "b", "--filter", "home WITHIN 55km OF [0, -180]")
	wantHomes(t, "d e", "--filter", "home WITHIN 56km OF [90, 0]")
	wantHomes(t, "a b c f", "--filter", "NOT home WITHIN 112km OF [89.5, 10]")
	wantHomes(t, "a", "--filter", "home WITHIN 0m OF [0, 179.5]")
	wantHomes(t, "a b c d e", "--filter", "home WITHIN 30000km OF [0, 0]")
	wantHomes(t, "b=27799 a=55598 c=222390", "--near", "0,180", "--sort", "home", "--limit", "3", "--fields", "name")
	wantHomes(t, "d=55598 e=55598 f", "--near", "90,0", "--filter", "id > c")
}

func TestPagesByDistance(t *testing.T) {
	buildHomes(t, shownHome)
	for sort, want := range map[string]string{
		"home:asc":          "d=55598 e=55598 a=10007557 b=10007557 c=10007557 f",
		"home:desc":         "a=10007557 b=10007557 c=10007557 d=55598 e=55598 f",
		"home:asc,_id:desc": "e=55598 d=55598 c=10007557 b=10007557 a=10007557 f",
	} {
		flags := []string{"--near", "90,0", "--sort", sort, "--limit", "1"}
		page := searchHomes(t, flags...)
		execute(t, exitFailure, "search", "--store", "data", "--near", "-90,0", "--sort", sort, "--cursor", page.Next)
		hits := page.Hits
		for page.Next != "" && len(hits) < 10 {
			page = searchHomes(t, append(flags, "--cursor", page.Next)...)
			hits = append(hits, page.Hits...)
		}
		if got := listed(hits); got != want {
			t.Errorf("%s: got %s, want %s", sort, got, want)
		}
	}
}

func TestPlacesSurviveChangesJobsAndExports(t *testing.T) {
	buildHomes(t, shownHome+nearBoost)
	putFile(t, "changes.jsonl", `{"op":"put","doc":{"id":"f","lat":0.123456789012345,"lng":180}}
{"op":"put","doc":{"id":"c","home":[0,-180]}}
{"op":"put","doc":{"id":"b"}}
{"op":"delete","id":"d"}
`)
	for _, line := range []string{
		"apply --store data --changes changes.jsonl",
		"compact --store data",
		"rebuild --store data --shards 3",
		"rebuild --store data --transform cat",
		"export --store data --to copy",
		"build --store data --schema schema.yaml --docs copy",
	} {
		execute(t, 0, strings.Fields(line)...)
		wantHomes(t, "c=0 f=13728 a=55598", "--near", "0,180", "--sort", "home", "--filter", "home WITHIN 300km OF [0, 180]")
		wantHomes(t, "f a e b c", "--viewer", "c")
		if got := fmt.Sprint(searchHomes(t, "--filter", "id = f").Hits[0].Doc); got != "map[home:[0.123456789012345 180]]" {
			t.Errorf("after %s, the document is %s", line, got)
		}
	}
	stdout, _ := execute(t, 0, "rebuild", "--store", "data", "--transform", "cat", "--where", "home WITHIN 20km OF [0, 180]")
	wantText(t, stdout, "2 documents")
	_, stderr := execute(t, exitFailure, strings.Fields("rebuild --store data --transform cat --order-by home:desc")...)
	wantText(t, stderr, "places have no order")
}

func TestARuleKeepsToACircle(t *testing.T) {
	const rule = "visibility: home WITHIN %dkm OF [0, 180]\n"
	buildHomes(t, hiddenHome+fmt.Sprintf(rule, 100))
	wantHomes(t, "a b")
	putFile(t, "changes.jsonl", `{"op":"put","doc":{"id":"a","home":[0,0]}}`+"\n"+`{"op":"put","doc":{"id":"f","home":[0.5,180]}}`)
	execute(t, 0, strings.Fields("apply --store data --changes changes.jsonl")...)
	wantHomes(t, "b f")

	rebuild := strings.Fields("rebuild --store data --schema schema.yaml")
	putFile(t, "schema.yaml", hiddenHome+fmt.Sprintf(rule, 30))
	execute(t, 0, rebuild...)
	wantHomes(t, "b")
	putFile(t, "schema.yaml", hiddenHome+fmt.Sprintf(rule, 31))
	_, stderr := execute(t, exitFailure, rebuild...)
	wantText(t, stderr, "--allow-exposure")
}

func TestAHiddenPlaceOnlyBoosts(t *testing.T) {
	buildHomes(t, hiddenHome+nearBoost)
	// Bo is three quarters of a degree from Ann, and so earns 100 / (100 + 83.396).
	hits := searchHomes(t, "--viewer", "a", "--explain").Hits
	if got := fmt.Sprintf("%s: %.5f", listed(hits), hits[0].Score); got != "b c d e a f: 1.54527" && got != "b c e d a f: 1.54527" {
		t.Errorf("got %s", got)
	}
	wantHomes(t, "a b c d e f", "--viewer", "f")

	acceptJWTs(t)
	t.Setenv(access.EnvJWTIndexes, "people")
	token, _ := execute(t, 0, "token", "--viewer", "a")
	merger, _ := lambdaFronts(t, "data")
	for name, send := range map[string]front{"serve": serveFront(t, "data"), "merger": merger} {
		ask := func(query string) reply {
			return send("Bearer "+strings.TrimSpace(token), "GET /v1/indexes/people/search?"+query)
		}
		r := ask("limit=2")
		if got := listed(resultOf(t, r).Hits); got != "b c" {
			t.Errorf("%s: a token finds %s", name, got)
		}
		for _, key := range []string{"home", "score", "explain", "distance_m"} {
			if strings.Contains(string(r.body), `"`+key+`"`) {
				t.Errorf("%s: a token gets %s", name, r.body)
			}
		}
		for _, query := range []string{
			"filter=home+WITHIN+1km+OF+[0,0]", "filter=home+EXISTS", "near=0,0", "near=0,0&sort=home", "fields=home", "via_fields=home",
			"facets=home", "explain=true", "weights=graph:0", "viewer=b",
		} {
			if r := ask(query); r.status != http.StatusBadRequest && r.status != http.StatusForbidden {
				t.Errorf("%s: %s gets %d %s", name, query, r.status, r.body)
			}
		}
	}
}

func TestNoBuildShowsAHiddenPlaceInPassing(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "a.jsonl", `{"id":1,"name":"Ann","at":{"lat":1,"lng":2}}`)
	build := func(code int, store, field string) (stderr string) {
		putFile(t, "schema.yaml", "name: people\nfields: {name: {type: name}, "+field+"}")
		_, stderr = execute(t, code, "build", "--store", store, "--schema", "schema.yaml", "--docs", "a.jsonl")
		return stderr
	}
	for _, from := range []string{"at", "[at.lat, at.lng]"} {
		store := t.TempDir()
		build(0, store, "home: {type: place, hidden: true, from: "+from+"}")
		for _, field := range []string{"x: {type: place, from: at}", "x: {type: place, from: [at.lat, at.lng]}", "x: {type: float, from: at.lat}"} {
			wantText(t, build(exitFailure, store, field), `"x" is hidden`)
		}
		build(0, store, "x: {type: place, from: attic}")
	}
}

func TestCheckBoundsPlaces(t *testing.T) {
	buildHomes(t, shownHome)
	stdout, _ := execute(t, 0, strings.Fields("build --check --schema schema.yaml --docs homes.csv")...)
	wantText(t, stdout, "latitude 0 to 89.5, longitude -179.75 to 179.5")
}
