package main

import (
	"strings"
	"testing"

	"github.com/tsute-search/tsute"
)

func TestPath(t *testing.T) {
	store := exampleStore(t)
	for args, want := range map[string]string{
		"--viewer 1 --to 3 --fields age,name":    "2 hops from 1 to 3\nhop  id  age  name\n  1  4   29   佐藤 健\n",
		"--viewer 2 --to 5":                      "2 hops from 2 to 5\nhop  id  name     region  age\n  1  6   鈴木 愛  osaka   38\n",
		"--viewer 1 --to 4":                      "1 hop from 1 to 4\n",
		"--viewer 1 --to 5":                      "No path of at most 4 hops\n",
		"--viewer 1 --to 3 --fields name --json": `{"hops":2,"people":[{"id":"4","doc":{"name":"佐藤 健"}}]}` + "\n",
		"--viewer 1 --to nobody --json":          `{"hops":null,"people":[]}` + "\n",
	} {
		if got, _ := execute(t, 0, append([]string{"path", "--store", store}, strings.Fields(args)...)...); got != want {
			t.Errorf("%s:\n got %swant %s", args, got, want)
		}
	}
	_, stderr := execute(t, exitMisuse, "path", "--store", store, "--viewer", "1")
	wantText(t, stderr, "--to ID is required")
	stdout, _ := execute(t, exitFailure, "path", "--store", store, "--viewer", "1", "--to", "3", "--fields", "nam", "--json")
	wantText(t, stdout, `{"error":{"code":"bad_request"`)
}

func TestSearchNamesMutualFriends(t *testing.T) {
	store := exampleStore(t)
	for fields, want := range map[string]string{"name": "1 mutual friend  鈴木 愛 ", "region,name": "  osaka / 鈴木 愛 ", "bio": "1 mutual friend  6 "} {
		stdout, _ := execute(t, 0, "search", "--store", store, "--viewer", "2", "--via-fields", fields, "bob")
		wantText(t, stdout, want)
	}
}

func TestDistancesAreReadable(t *testing.T) {
	for metres, want := range map[float64]string{0: "0 m", 999.4: "999 m", 999.5: "1.0 km", 12_345: "12.3 km", 9_560_049: "9,560.0 km"} {
		var out strings.Builder
		hit := tsute.Hit{ID: "1", Doc: map[string]any{"home": []float64{35.68, -139.77}}, DistanceM: &metres}
		resultView{}.printHits(newScreen(&out), []tsute.Hit{hit})
		wantText(t, out.String(), "distance", "35.68,-139.77  ", " "+want+"  ")
	}
}
