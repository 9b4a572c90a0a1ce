package promises

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/functions/lambdatest"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/jobs/deployment"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/server/api"
	"github.com/tsute-search/tsute/internal/server/metrics"
	"github.com/tsute-search/tsute/shardfmt"
)

func TestSurfaceOfJavaScript(t *testing.T) {
	var lines []string
	for _, file := range matches("(?m)^\\| `([\\w/-]+\\.js)` \\|", readFile(t, root+"docs/reference/javascript.md")) {
		source := readFile(t, root+"web/"+file)
		for _, name := range matches(`(?m)^export (?:async )?(?:function\*?|class|const) (\w+)`, source) {
			lines = append(lines, file+" "+name)
			for _, body := range matches(`(?ms)^export class `+name+`\b(.*?)^}`, source) {
				methods := matches(`(?m)^  (?:static |async |get )*(\w+)\(`, body)
				fields := matches(`\bthis\.(\w+) = `, body)
				for _, member := range slices.Concat(methods, fields) {
					lines = append(lines, file+" "+name+"."+member)
				}
			}
		}
	}
	Keep(t, "javascript", documented(lines))
}

// The element's attributes, events, parts and CSS properties are strings in its code, and not exports.
func TestSurfaceOfSearchBox(t *testing.T) {
	code := readFile(t, root+"web/bundles/search-box.js")
	inCode := matches(`(--tsute-[a-z-]+)`, code)
	for _, quoted := range matches(`"([a-z][a-z -]*)"`, code) {
		inCode = append(inCode, strings.Fields(quoted)...)
	}
	var lines []string
	for _, name := range matches("`([a-z-]+)`", readFile(t, root+"docs/guides/search-box.md")) {
		if slices.Contains(inCode, name) {
			lines = append(lines, "<tsute-search> "+name)
		}
	}
	Keep(t, "search-box", lines)
}

func TestSurfaceOfEnvironment(t *testing.T) {
	var variables []string
	for _, dir := range []string{"cmd", "internal"} {
		must(t, filepath.WalkDir(root+dir, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				variables = append(variables, matches(`"(TSUTE_[A-Z_]+)"`, readFile(t, path))...)
			}
			return err
		}))
	}
	Keep(t, "environment", documented(variables))
}

func TestSurfaceOfMetrics(t *testing.T) {
	m := metrics.New(thaw(t, formatDir(1)).open())
	m.Observe(api.Record{Route: "/", Status: http.StatusOK})
	m.AddFollower("people", func() metrics.Follower { return metrics.Follower{} })
	scrape := httptest.NewRecorder()
	m.ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	var lines []string
	for _, series := range matches(`(?m)^(tsute_\S+) `, scrape.Body.String()) {
		name, labels, _ := strings.Cut(series, "{")
		name = strings.TrimSuffix(name, "_bucket") // the manual calls a histogram by its stem
		lines = append(lines, name+": labels "+Closed(matches(`(\w+)="`, labels)))
	}

	var log bytes.Buffer
	merger := lambdatest.NewLog(&log, "merger")
	merger.All = true
	_, invocation := merger.Begin(t.Context())
	invocation.End()
	var line struct {
		AWS struct {
			CloudWatchMetrics []struct {
				Namespace  string
				Dimensions [][]string
				Metrics    []struct{ Name, Unit string }
			}
		} `json:"_aws"`
	}
	must(t, json.Unmarshal(log.Bytes(), &line))
	for _, group := range line.AWS.CloudWatchMetrics {
		for _, metric := range group.Metrics {
			lines = append(lines, fmt.Sprintf("%s: %s in CloudWatch's %s, by %s", metric.Name, metric.Unit, group.Namespace, Closed(group.Dimensions[0])))
		}
	}
	Keep(t, "metrics", documented(lines))
}

// A stored file with a key that is no longer known would be refused. The frozen
// stores lack some keys, such as those of retention, so they cannot show this.
func TestSurfaceOfStoredKeys(t *testing.T) {
	var lines []string
	for name, file := range map[string]any{
		"manifest": shardfmt.Manifest{}, "alias": shardfmt.Alias{}, "access": access.Rules{},
		"deployment": deployment.Deployment{}, "export": manifest.Manifest{},
	} {
		lines = append(lines, jsonKeys(name, reflect.TypeOf(file))...)
	}
	Keep(t, "stored", lines)
}

func jsonKeys(path string, t reflect.Type) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return jsonKeys(path, t.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
				keys = append(keys, path+"."+key)
				keys = append(keys, jsonKeys(path+"."+key, field.Type)...)
			}
		}
	}
	return keys
}
