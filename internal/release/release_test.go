package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantNames[V any](t *testing.T, files map[string]V, want ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func folderOf(names ...string) fstest.MapFS {
	folder := fstest.MapFS{}
	for _, name := range names {
		folder[name] = &fstest.MapFile{Data: []byte(name)}
	}
	return folder
}

func TestZipHoldsAnExecutable(t *testing.T) {
	packed, err := tree{"bootstrap": []byte("program")}.zip()
	must(t, err)
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	must(t, err)
	got, err := fs.ReadFile(archive, "bootstrap")
	must(t, err)
	if mode := archive.File[0].Mode(); string(got) != "program" || mode != 0o755 {
		t.Errorf("bootstrap is %q with mode %v", got, mode)
	}
}

func TestTarHasWritableFoldersAndNoOwnerOrDate(t *testing.T) {
	packed, err := tree{"tsute": nil, "docs/tutorial.md": nil}.under("v1").tarGz()
	must(t, err)
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	archive := tar.NewReader(plain)
	modes := map[string]int64{}
	for {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		modes[h.Name] = h.Mode
		if !h.ModTime.Equal(epoch) || h.Uid != 0 || h.Uname != "" {
			t.Errorf("%s has the date %v and the owner %d %q", h.Name, h.ModTime, h.Uid, h.Uname)
		}
	}
	if want := map[string]int64{"v1/": 0o755, "v1/docs/": 0o755, "v1/docs/tutorial.md": 0o644, "v1/tsute": 0o755}; !maps.Equal(modes, want) {
		t.Errorf("got %v, want %v", modes, want)
	}
}

func TestArchivesDependOnTheContentsAlone(t *testing.T) {
	for format, pack := range map[string]func(tree) ([]byte, error){"zip": tree.zip, "tar": tree.tarGz} {
		packed := func(mode fs.FileMode, modified time.Time) []byte {
			checkout, files := fstest.MapFS{}, tree{}
			for i := range 20 {
				checkout[strconv.Itoa(i)] = &fstest.MapFile{Data: []byte("text"), Mode: mode, ModTime: modified}
			}
			must(t, files.add(checkout, "*"))
			archive, err := pack(files)
			must(t, err)
			return archive
		}
		if !bytes.Equal(packed(0o600, time.Now()), packed(0o775, time.Unix(1e9, 0))) {
			t.Errorf("the same files gave two different %ss", format)
		}
	}
}

func TestADeploymentFromTheCheckoutIsNotPublished(t *testing.T) {
	public := []string{"terraform/example/main.tf", "terraform/example/outputs.tf", "terraform/jobs.asl.json", "terraform/main.tf"}
	private := []string{"terraform/override.tf", "terraform/my.auto.tfvars.json", "terraform/example/override.tf", "terraform/example/terraform.tfstate"}
	files := tree{}
	must(t, files.add(folderOf(slices.Concat(public, private)...), module...))
	wantNames(t, files, public...)
	if err := files.add(folderOf(private...), module...); err == nil {
		t.Error("a checkout that lacks the module was packed")
	}
}

func TestArchivesHaveTheExamplesThatTheManualNames(t *testing.T) {
	checkout, files := os.DirFS("../.."), tree{}
	must(t, files.add(checkout, manual...))
	// Commands that run in the folder example leave that out of their paths.
	examplePath := regexp.MustCompile(`(?:example/|\b(site/))([\w./-]+\w)`)
	named := []string{"example/site/postgres.sql"}
	for name, text := range files {
		if filepath.Ext(name) != ".md" {
			continue
		}
		for _, match := range examplePath.FindAllStringSubmatch(string(text), -1) {
			named = append(named, "example/"+match[1]+match[2])
		}
	}
	for _, name := range named {
		// Others are folders, or files that the reader is told to make.
		info, err := fs.Stat(checkout, name)
		if _, packed := files[name]; err == nil && !info.IsDir() && !packed {
			t.Errorf("the manual names %s, which the archives lack", name)
		}
	}
}

func TestLicencesOfAPackage(t *testing.T) {
	found, err := licencesOver(folderOf("LICENSE.txt", "THIRD-PARTY-NOTICES", "checklicense.sh", "license.go", "a/COPYING", "a/b/b.go", "c/LICENSE"), "./a/b")
	must(t, err)
	wantNames(t, found, "LICENSE.txt", "THIRD-PARTY-NOTICES", "a/COPYING")
	if _, err := licencesOver(folderOf("a/a.go", "c/LICENSE"), "./a"); err == nil {
		t.Error("a package with no licence was accepted")
	}
}

func TestProgramsCreditTheDataThatTheyEmbed(t *testing.T) {
	spellings := []string{"UNICODE, INC. LICENSE AGREEMENT", "OpenCC", "The Android Open Source Project"}
	readings := []string{"Nara Institute of Science and Technology", "ICOT Free Software", "The UniDic Consortium"}
	for pkg, readsNames := range map[string]bool{"cmd/tsute": true, "functions/builder": true, "functions/merger": false, "functions/searcher": false} {
		licences, err := program{pkg: "../../" + pkg, goos: "linux", goarch: "arm64"}.licences()
		must(t, err)
		for _, credit := range slices.Concat(spellings, readings) {
			want := readsNames || slices.Contains(spellings, credit)
			if got := bytes.Contains(licences, []byte(credit)); got != want {
				t.Errorf("%s credits %s: %t, want %t", pkg, credit, got, want)
			}
		}
	}
}

func TestAReleaseReplacesTheLast(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "dist")
	must(t, replaceRelease(dir, tree{"tsute_v1_terraform.tar.gz": {}, checksums: {}, "notes": {}}))
	must(t, replaceRelease(dir, tree{"merger.zip": {}}))
	if left, err := fs.Glob(os.DirFS(dir), "*"); err != nil || !slices.Equal(left, []string{"merger.zip", "notes"}) {
		t.Errorf("left %q, %v", left, err)
	}
}

func TestBadVersionsAreRefused(t *testing.T) {
	for _, version := range []string{"", "v1 2", "release/1", "-v1"} {
		if err := run([]string{version}); err == nil || !strings.Contains(err.Error(), "not a version") {
			t.Errorf("%q: %v", version, err)
		}
	}
}
