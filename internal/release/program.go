package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// program is a main package, and how to compile it.
type program struct{ pkg, goos, goarch, tags, ldflags string }

// build returns the executable under a name, beside the licences of what it links.
func (p program) build(name string) (tree, error) {
	log.Printf("Building %s for %s/%s", p.pkg, p.goos, p.goarch)
	dir, err := os.MkdirTemp("", "tsute-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, name)
	if _, err := p.goCommand("build", "-ldflags", "-s -w "+p.ldflags, "-o", path); err != nil {
		return nil, err
	}
	executable, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	licences, err := p.licences()
	return tree{name: executable, "THIRD_PARTY_LICENSES": licences}, err
}

// goCommand runs the go command on p and returns its output. It keeps this machine's
// paths, commit and settings out of the result.
func (p program) goCommand(verb string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", slices.Concat([]string{verb, "-trimpath", "-tags", p.tags}, args, []string{p.pkg})...)
	cmd.Env = append(os.Environ(), "GOOS="+p.goos, "GOARCH="+p.goarch,
		"CGO_ENABLED=0", "GOFLAGS=-buildvcs=false", "GOWORK=off", "GOAMD64=v1", "GOARM64=v8.0")
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s %s for %s/%s: %w", verb, p.pkg, p.goos, p.goarch, err)
	}
	return output, nil
}
