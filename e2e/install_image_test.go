//go:build e2e && dist

package e2e

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// TestInstallAsTheDockerfileDoes runs the build stage's commands without a container, on what .dockerignore lets in.
func TestInstallAsTheDockerfileDoes(t *testing.T) {
	const version = "v0.0.2"
	build, image := readDockerfile(t)
	goVersion := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(readText(t, "../go.mod"))[1]
	wantText(t, build["FROM"][0], " golang:"+goVersion+"-")

	source := t.TempDir()
	patterns := settingLines(t, "../.dockerignore")
	if patterns[0] != "*" {
		t.Fatal(".dockerignore must begin by leaving out everything")
	}
	for _, pattern := range patterns[1:] {
		paths, err := filepath.Glob("../" + strings.TrimPrefix(pattern, "!"))
		if err != nil || len(paths) == 0 || !strings.HasPrefix(pattern, "!") {
			t.Fatalf("%s in .dockerignore lets nothing in", pattern)
		}
		tool(t, ".", nil, "cp", append(append([]string{"-R"}, paths...), source)...)
	}
	for _, command := range build["RUN"] {
		tool(t, source, []string{"TARGETARCH=" + runtime.GOARCH, "VERSION=" + version}, "sh", "-c", command)
	}

	copied := strings.Fields(image["COPY"][0])[1]
	program := strings.Replace(copied, build["WORKDIR"][0], source, 1)
	file, err := os.Open(program)
	must(t, err)
	defer file.Close()
	executable, err := elf.NewFile(file)
	must(t, err)
	if executable.Section(".interp") != nil {
		t.Error("the program is not static")
	}
	wantInstalled(t, program, version)
}
