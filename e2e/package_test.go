//go:build e2e

package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// nodeProject is a folder outside the checkout, in which the packed package is installed.
type nodeProject struct {
	dir string
	env []string
}

func (p nodeProject) run(t *testing.T, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "env", slices.Concat(p.env, command)...)
	cmd.Dir = p.dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, output)
	}
	return string(output)
}

func installPackage(t *testing.T) nodeProject {
	checkout, err := filepath.Abs("..")
	must(t, err)
	node, err := exec.LookPath("node")
	must(t, err)
	node, err = filepath.EvalSymlinks(node) // npm lies beside the real file
	must(t, err)
	path := strings.Join([]string{filepath.Dir(node), filepath.Join(checkout, "node_modules/.bin"), os.Getenv("PATH")}, ":")
	p := nodeProject{dir: t.TempDir(), env: []string{"PATH=" + path, "npm_config_offline=true", "npm_config_cache=" + t.TempDir()}}

	must(t, os.CopyFS(p.dir, os.DirFS("testdata/package")))
	must(t, os.WriteFile(filepath.Join(p.dir, "package.json"), []byte(`{"type": "module"}`), 0o600))
	tarball := p.run(t, "npm", "pack", "--silent", filepath.Join(checkout, "web"))
	p.run(t, "npm", "install", "--no-audit", "./"+strings.TrimSpace(tarball))
	for _, library := range []string{"instantsearch.js", "@types/react", "@types/google.maps"} {
		link := filepath.Join(p.dir, "node_modules", library)
		must(t, os.MkdirAll(filepath.Dir(link), 0o700))
		must(t, os.Symlink(filepath.Join(checkout, "node_modules", library), link))
	}
	return p
}

// filesIn lists the files of a folder, but for those in some of its folders.
func filesIn(t *testing.T, folder fs.FS, except ...string) (names []string) {
	must(t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if slices.Contains(except, name) {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestPackage(t *testing.T) {
	s := store(t.TempDir())
	s.buildFrom(t, "fields: {name: {type: name}, bio: {type: text}, serial: {type: int}, ratio: {type: float}}\n", `[
		{"id": "a", "name": "Ann Hale", "serial": 1},
		{"id": "b", "name": "Bo Hale", "serial": 9007199254740993},
		{"id": "c", "name": "Cy Hale", "serial": 2}]`, "a,c\nb,c\n")
	key := strings.TrimSpace(run(t, s.args("keys", "create", "--scope", "read,write")...))
	c := start(t, s.args("serve", "--listen", "127.0.0.1:0")...).client()
	p := installPackage(t)
	p.env = append(p.env, "BASE_URL="+c.base, "KEY="+key)

	t.Run("holds the sources of the modules, and the licence", func(t *testing.T) {
		installed := os.DirFS(filepath.Join(p.dir, "node_modules/tsute"))
		want := slices.DeleteFunc(filesIn(t, os.DirFS("../web"), "assets", "bundles", "page"), func(name string) bool { return filepath.Ext(name) != ".js" })
		want = append(want, "LICENSE", "README.md", "package.json")
		if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(filesIn(t, installed, "types")))); diff != "" {
			t.Error(diff)
		}
		licence, err := filepath.Abs("../LICENSE")
		must(t, err)
		p.run(t, "cmp", "node_modules/tsute/LICENSE", licence)
	})

	t.Run("works in strict TypeScript", func(t *testing.T) {
		const tsc = "tsc --strict --skipLibCheck false --target es2022 --lib esnext,dom --jsx react-jsx program.ts component.tsx "
		// InstantSearch's own declarations compile only for a bundler, and with those of Google Maps.
		p.run(t, strings.Fields(tsc+"directory.ts --types google.maps --module esnext --moduleResolution bundler")...)
		p.run(t, strings.Fields(tsc+"--module nodenext")...)
		wantText(t, p.run(t, "node", "directory.js"), "Bo Hale,Cy Hale,Ann Hale")

		var got map[string]any
		output := p.run(t, "node", "program.js")
		if err := json.Unmarshal([]byte(output), &got); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		want := map[string]any{
			"best": "Cy Hale", "greatest": "9007199254740993", "sameCloseness": true,
			"sorted": []any{"Cy Hale", "Bo Hale", "Ann Hale"}, "failure": "bad_filter", "element": "TsuteSearch",
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})

	for _, module := range []string{"client", "instantsearch", "scorer"} {
		t.Run(module, func(t *testing.T) { p.run(t, "node", "--test", module+".test.js") })
	}
}
