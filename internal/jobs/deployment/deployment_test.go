package deployment

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/ingest/source"
)

func TestWhatAJobMayUse(t *testing.T) {
	d := Deployment{Store: "s3://store", Inputs: []string{"s3://exports/people/", "s3://open"}, Transforms: []string{"clean"}}
	for location, says := range map[string]string{
		"s3://exports/people":              "<nil>",
		"S3://exports/people/2026/*.csv":   "<nil>",
		"s3://exports/people/at=9:00@a.gz": "<nil>",
		"s3://open/a.csv":                  "<nil>",
		"s3://store/_input/a.csv":          "<nil>",
		"s3://exports/people-2/a.csv":      "job_inputs",
		"s3://ann:hunter2@open/a.csv":      "no credentials",
		"s3://opened/a.csv":                "job_inputs",
		"exports/people/a.csv":             "tsute export",
		"-":                                "tsute export",
		"postgres://ann:hunter2@db/site":   "tsute export",
		"host=db password=hunter2":         "tsute export",
	} {
		if got := fmt.Sprint(d.CheckLocations(location)); !strings.Contains(got, says) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s, want %s", location, got, says)
		}
	}
	for size, says := range map[int64]string{MaxFileBytes: "<nil>", MaxFileBytes + 1: "split it with `tsute export"} {
		if got := fmt.Sprint(d.CheckFiles([]source.File{{Name: "s3://open/a.csv", Size: size}})); !strings.Contains(got, says) {
			t.Errorf("%d bytes: got %s, want %s", size, got, says)
		}
	}
	if d.CheckTransform("clean") != nil || d.CheckTransform("clean:live") == nil {
		t.Error("a transform must be named exactly")
	}
}
