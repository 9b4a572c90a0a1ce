package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"testing"
)

func TestNPMArchiveHasTheModulesAndTheVersion(t *testing.T) {
	for version, want := range map[string]string{"v1.2.3": "1.2.3", "v1.2.3-4-gabc-dirty": "1.2.3-4-gabc-dirty", "ab2278f": "0.0.0"} {
		packed, err := npmArchive(os.DirFS("../../web"), version)
		must(t, err)
		plain, err := gzip.NewReader(bytes.NewReader(packed))
		must(t, err)
		files := tree{}
		for archive := tar.NewReader(plain); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			must(t, err)
			files[header.Name], err = io.ReadAll(archive)
			must(t, err)
		}
		var manifest struct{ Version string }
		must(t, json.Unmarshal(files["package/package.json"], &manifest))
		if manifest.Version != want {
			t.Errorf("the release %s has the version %q, want %q", version, manifest.Version, want)
		}
		for name, wanted := range map[string]bool{"client.js": true, "shared/queue.js": true, "types/client.d.ts": true, "LICENSE": true, "web.go": false} {
			if _, has := files["package/"+name]; has != wanted {
				t.Errorf("has %s: %v", name, has)
			}
		}
	}
}
