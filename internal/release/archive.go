package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"
	"time"
)

// epoch is the date of every entry: the first day that a zip can hold.
var epoch = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)

// tree holds the contents of files by their slash-separated paths.
type tree map[string][]byte

// executables are the names of the files that archives mark as executable.
var executables = map[string]bool{"bootstrap": true, "tsute": true, "tsute.exe": true}

// under returns a copy with every file moved into a folder.
func (t tree) under(folder string) tree {
	moved := tree{}
	for name, data := range t {
		moved[path.Join(folder, name)] = data
	}
	return moved
}

// asFS gives the files fixed modes, a fixed date and no owner. AddFS takes them in
// the order of their names, so an archive depends on nothing but names and contents.
func (t tree) asFS() fs.FS {
	files := fstest.MapFS{}
	for name, data := range t {
		files[name] = &fstest.MapFile{Data: data, Mode: 0o644, ModTime: epoch}
		if executables[path.Base(name)] {
			files[name].Mode = 0o755
		}
		// The folders that MapFS makes up by itself are read-only.
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			files[dir] = &fstest.MapFile{Mode: fs.ModeDir | 0o755, ModTime: epoch}
		}
	}
	return files
}

func (t tree) zip() ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	err := errors.Join(archive.AddFS(t.asFS()), archive.Close())
	return packed.Bytes(), err
}

func (t tree) tarGz() ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	err := errors.Join(archive.AddFS(t.asFS()), archive.Close(), compressor.Close())
	return packed.Bytes(), err
}

// add copies the files that match patterns, each of which must match some.
func (t tree) add(checkout fs.FS, patterns ...string) error {
	for _, pattern := range patterns {
		names, err := fs.Glob(checkout, pattern)
		if err != nil || len(names) == 0 {
			return fmt.Errorf("no file matches %s", pattern)
		}
		for _, name := range names {
			if strings.HasSuffix(name, "override.tf") { // one deployment's settings, which Git ignores
				continue
			}
			if t[name], err = fs.ReadFile(checkout, name); err != nil {
				return err
			}
		}
	}
	return nil
}
