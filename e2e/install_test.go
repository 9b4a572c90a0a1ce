//go:build e2e && dist

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// dist holds what `make dist` has built.
const dist = "../dist"

// tool runs a program that must succeed, and returns what it printed.
func tool(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

// wantInstalled tries a program away from the checkout, with no other on its PATH.
func wantInstalled(t *testing.T, program, version string) {
	t.Chdir(t.TempDir())
	alone := []string{"PATH=", "HOME=" + t.TempDir()}
	wantText(t, startProgram(t, alone, program, "--version").wantExit(0).stdout.String(), " "+version+",")

	demo := startProgram(t, alone, program, "demo", "--listen", "127.0.0.1:0")
	if a := demo.client().search("q", "smith", "viewer", "7"); len(a.Hits) == 0 {
		t.Errorf("found nobody: %+v", a)
	}
	demo.signal(os.Interrupt).wantExit(0)
}

func TestInstallChecksums(t *testing.T) {
	report := tool(t, dist, nil, "sha256sum", "--check", "--strict", "SHA256SUMS")
	for _, pattern := range []string{"*.zip", "*.tar.gz", "*.tgz"} {
		assets, err := filepath.Glob(filepath.Join(dist, pattern))
		must(t, err)
		for _, asset := range assets {
			wantText(t, report, filepath.Base(asset)+": OK")
		}
	}
}

func TestInstallFromArchive(t *testing.T) {
	archives, err := filepath.Glob(dist + "/tsute_*_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz")
	if err != nil || len(archives) != 1 {
		t.Fatalf("want one archive for this machine, and found %q, %v", archives, err)
	}
	dir, name := t.TempDir(), strings.TrimSuffix(filepath.Base(archives[0]), ".tar.gz")
	tool(t, ".", nil, "tar", "-xzf", archives[0], "-C", dir)
	for file, part := range map[string]string{
		"LICENSE": "Apache License", "README.md": "# tsute", "THIRD_PARTY_LICENSES": "== golang.org/x/sys@", "deploy/tsute.service": "ExecStart=",
	} {
		text, err := os.ReadFile(filepath.Join(dir, name, file))
		must(t, err)
		wantText(t, string(text), part)
	}
	wantInstalled(t, filepath.Join(dir, name, "tsute"), strings.Split(name, "_")[1])
}

// The working tree is tagged in a repository of its own, which Git takes for the
// public one. The module cache is the test's own too, filled from the user's.
func TestInstallWithGo(t *testing.T) {
	const module, version = "github.com/tsute-search/tsute", "v0.0.1"
	dir := t.TempDir()
	repository, config := filepath.Join(dir, "tsute.git"), filepath.Join(dir, "gitconfig")
	env := []string{"GIT_CONFIG_GLOBAL=" + config, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file"}
	tool(t, dir, env, "git", "init", "--bare", repository)
	for _, args := range [][]string{
		{"config", "--global", "user.name", "test"},
		{"config", "--global", "user.email", "test@example.com"},
		{"config", "--global", "url.file://" + repository + ".insteadOf", "https://" + module},
		{"add", "--all"},
		{"commit", "--message", version},
		{"tag", version},
	} {
		tool(t, "..", env, "git", append([]string{"--git-dir", repository, "--work-tree", "."}, args...)...)
	}

	tool(t, "..", nil, "go", "mod", "download")
	downloads := filepath.Join(strings.TrimSpace(tool(t, "..", nil, "go", "env", "GOMODCACHE")), "cache", "download")
	env = append(env, "GOPRIVATE="+module, "GOPROXY=file://"+downloads, "GOSUMDB=off", "GOMODCACHE="+filepath.Join(dir, "modules"), "GOBIN="+dir,
		"CGO_ENABLED=0", "GOFLAGS=-trimpath -modcacherw") // as in `make dist`, whose compiled dependencies then serve
	tool(t, dir, env, "go", "install", module+"/cmd/tsute@"+version)
	wantInstalled(t, filepath.Join(dir, "tsute"), version)
}
