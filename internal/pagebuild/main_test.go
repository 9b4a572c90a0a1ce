package main

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/web"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestThePageIsWhatItsSourcesBuild(t *testing.T) {
	embedded := map[string]string{}
	for _, name := range append(must(fs.Glob(web.Files, "assets/*")), "index.html") {
		embedded[name] = string(must(fs.ReadFile(web.Files, name)))
	}
	for _, name := range bundledModules {
		embedded["bundles/"+name] = string(must(fs.ReadFile(web.Files, name)))
	}
	if !maps.Equal(embedded, must(build("../../web"))) {
		t.Error("web/index.html, web/assets or web/bundles is out of date; run `make web`")
	}
}

func TestEveryAssetIsReferredTo(t *testing.T) {
	files := must(build("../../web"))
	everything := strings.Join(slices.Collect(maps.Values(files)), "")
	for name := range files {
		if path.Dir(name) == "assets" && !strings.Contains(everything, path.Base(name)) {
			t.Errorf("nothing refers to %s", name)
		}
	}
}

// A script that kept its name would stay in browsers' caches, and ask for a file that is gone.
func TestAnEditRenamesTheFilesThatLeadToIt(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("../../web")); err != nil {
		t.Fatal(err)
	}
	before := must(build(folder))
	if err := os.WriteFile(filepath.Join(folder, "page/network/worker.js"), []byte("postMessage(1);"), 0o600); err != nil {
		t.Fatal(err)
	}
	var renamed []string
	for name := range must(build(folder)) {
		if _, existed := before[name]; !existed {
			stem, _, _ := strings.Cut(path.Base(name), "-")
			renamed = append(renamed, stem)
		}
	}
	slices.Sort(renamed)
	if diff := cmp.Diff([]string{"app", "network", "worker"}, renamed); diff != "" {
		t.Error(diff)
	}
}
