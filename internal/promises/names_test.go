package promises

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/access"
	"github.com/tsute-search/tsute/internal/api"
	"github.com/tsute-search/tsute/internal/deployment"
	"github.com/tsute-search/tsute/internal/export/manifest"
	"github.com/tsute-search/tsute/internal/function"
	"github.com/tsute-search/tsute/internal/metrics"
	"github.com/tsute-search/tsute/internal/shardfmt"
	"github.com/tsute-search/tsute/internal/store"
)

// sourceFiles returns the text of the files under a folder that are not tests.
func sourceFiles(t *testing.T, dir, extension string) (texts []string) {
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, extension) && !strings.HasSuffix(path, "_test.go") {
			texts = append(texts, string(sure(os.ReadFile(path))))
		}
		return err
	}))
	return texts
}

// matches returns the first group of every match.
func matches(pattern string, texts ...string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func TestSurfaceOfJavaScript(t *testing.T) {
	var lines []string
	for _, file := range matches("(?m)^\\| `([\\w-]+\\.js)` \\|", string(sure(os.ReadFile("../../docs/embedding.md")))) {
		text := string(sure(os.ReadFile("../../web/" + file)))
		for _, name := range matches(`(?m)^export (?:async )?(?:function\*?|class|const) (\w+)`, text) {
			lines = append(lines, file+" "+name)
			body := matches(`(?ms)^export class `+name+`\b(.*?)^}`, text)
			for _, member := range slices.Concat(matches(`(?m)^  (?:static |async |get )*(\w+)\(`, body...), matches(`\bthis\.(\w+) = `, body...)) {
				lines = append(lines, file+" "+name+"."+member)
			}
		}
	}
	Keep(t, "javascript", lines)
}

// Those of package lambdaenv pass between Terraform and the functions of one release.
func TestSurfaceOfEnvironment(t *testing.T) {
	const variable = `"(TSUTE_[A-Z_]+)"`
	read := matches(variable, slices.Concat(sourceFiles(t, "..", ".go"), sourceFiles(t, "../../cmd", ".go"))...)
	documented := matches(`\b(TSUTE_[A-Z_]+)`, sourceFiles(t, "../../docs", ".md")...)
	Keep(t, "environment", without(read, slices.Concat(without(read, documented), matches(variable, sourceFiles(t, "../lambdaenv", ".go")...))))
}

func TestSurfaceOfMetrics(t *testing.T) {
	m, scrape := metrics.New(sure(store.Open(t.Context(), thaw(t, formatDir(1)).store))), httptest.NewRecorder()
	m.Observe(api.Record{Route: "/", Status: http.StatusOK})
	m.ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	var lines []string
	for _, series := range matches(`(?m)^(tsute_\S+) `, scrape.Body.String()) {
		name, labels, _ := strings.Cut(series, "{")
		lines = append(lines, "prometheus "+name+" "+Closed(matches(`(\w+)="`, labels)))
	}

	var log bytes.Buffer
	_, invocation := function.NewLog(&log, "merger").Begin(t.Context())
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
			lines = append(lines, fmt.Sprintf("cloudwatch %s %s %s in %s", group.Namespace, metric.Name, Closed(group.Dimensions[0]), metric.Unit))
		}
	}
	Keep(t, "metrics", lines)
}

// A file with a key that has been renamed would be refused, and the frozen stores
// cannot have every key.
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
				keys = append(append(keys, path+"."+key), jsonKeys(path+"."+key, field.Type)...)
			}
		}
	}
	return keys
}
