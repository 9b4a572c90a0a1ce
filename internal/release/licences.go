package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

const licencesPreface = `This program includes the Go modules below. "go mod download MODULE@VERSION" fetches the source of each.
It also includes Go's runtime and standard library, whose licence is that given for golang.org/x/sys.
`

var licenceName = regexp.MustCompile(`(?i)^([a-z-]+[_-])?(licen[cs]e|copying|notices?|patents)(-[a-z0-9-]+)?(\.txt|\.md)?$`)

// licences returns the licences and notices of the packages that p links.
func (p program) licences() ([]byte, error) {
	const format = "{{with .Module}}{{if not .Main}}{{$.ImportPath}}\t{{.Path}}\t{{.Version}}\t{{.Dir}}{{end}}{{end}}"
	packages, err := p.goCommand("list", "-deps", "-f", format)
	if err != nil {
		return nil, err
	}
	texts := map[string][]byte{}
	for line := range strings.Lines(string(packages)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		pkg, modulePath, version, dir := fields[0], fields[1], fields[2], fields[3]
		found, err := licencesOver(os.DirFS(dir), "."+strings.TrimPrefix(pkg, modulePath))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", pkg, err)
		}
		for name, text := range found {
			texts[modulePath+"@"+version+": "+name] = text
		}
	}
	all := bytes.NewBufferString(licencesPreface)
	for _, title := range slices.Sorted(maps.Keys(texts)) {
		fmt.Fprintf(all, "\n======== %s\n\n%s\n", title, texts[title])
	}
	return all.Bytes(), nil
}

// licencesOver returns the licences in a package's folder and in all above it, since
// a module may hold code that it took from others.
func licencesOver(source fs.FS, dir string) (map[string][]byte, error) {
	found := map[string][]byte{}
	for dir = path.Clean(dir); ; dir = path.Dir(dir) {
		entries, err := fs.ReadDir(source, dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if name := path.Join(dir, entry.Name()); !entry.IsDir() && licenceName.MatchString(entry.Name()) {
				if found[name], err = fs.ReadFile(source, name); err != nil {
					return nil, err
				}
			}
		}
		if dir == "." {
			break
		}
	}
	if len(found) == 0 {
		return nil, errors.New("it has no licence, so it cannot be distributed")
	}
	return found, nil
}
