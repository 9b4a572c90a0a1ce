package main

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"regexp"
)

// semanticVersion matches the names of releases that npm accepts as a version, once the v is dropped.
var semanticVersion = regexp.MustCompile(`^v?(\d+\.\d+\.\d+(?:-[0-9A-Za-z.-]+)?)$`)

// npmArchive holds the files that `npm pack` takes from the folder web, so that a release needs no Node.js.
func npmArchive(web fs.FS, version string) ([]byte, error) {
	files := tree{}
	if err := files.add(web, "package.json", "README.md", "LICENSE"); err != nil {
		return nil, err
	}
	var manifest struct {
		Version string
		Files   []string
	}
	if err := json.Unmarshal(files["package.json"], &manifest); err != nil {
		return nil, err
	}
	if err := files.add(web, manifest.Files...); err != nil {
		return nil, err
	}
	// The text is edited in place, since the order of the keys under "exports" matters.
	if match := semanticVersion.FindStringSubmatch(version); match != nil {
		entry := func(version string) []byte { return []byte(`"version": "` + version + `"`) }
		files["package.json"] = bytes.Replace(files["package.json"], entry(manifest.Version), entry(match[1]), 1)
	}
	return files.under("package").tarGz()
}
