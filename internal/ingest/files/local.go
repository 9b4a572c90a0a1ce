package files

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/store"
)

var dsn = regexp.MustCompile(`(?i)password=|^[^/]*:[^\\]*@`)

// LooksLikeDSN reports whether what was taken for a path may be a database driver's
// connection string. Such a location may hold a password, so no message may repeat it.
func LooksLikeDSN(location string) bool { return dsn.MatchString(location) }

// findLocal takes a location for a pattern only if no file or folder has that very name.
func findLocal(ctx context.Context, location, kind string) ([]File, error) {
	paths := []string{location}
	switch _, err := os.Stat(location); {
	case err == nil:
	case LooksLikeDSN(location):
		return nil, fmt.Errorf("the %s are in no such file; write a database as a URL, such as postgres://user@host/name", kind)
	case strings.ContainsAny(location, wildcards):
		if paths, err = glob(location); err != nil {
			return nil, err
		}
	}
	return findEach(paths, func(name string) ([]File, error) { return findAtPath(ctx, name, kind) })
}

func findAtPath(ctx context.Context, name, kind string) ([]File, error) {
	file, err := localFile(name)
	if err != nil || !file.Local.IsDir() {
		return []File{file}, err
	}
	root, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	l := listing{kind: kind}
	l.locate = func(key string) string { return filepath.Join(name, filepath.FromSlash(key)) }
	l.file = func(o store.Object) (File, error) { return localFile(l.locate(o.Key)) }
	if l.objects, err = root.List(ctx, ""); err != nil {
		return nil, err
	}
	return l.findNamed(ctx, "")
}

func glob(pattern string) ([]string, error) {
	if err := checkPattern(pattern); err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	parts := func(name string) []string { return strings.Split(filepath.ToSlash(filepath.Clean(name)), "/") }
	paths = slices.DeleteFunc(paths, func(name string) bool { return !matches(parts(pattern), parts(name)) })
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	slices.Sort(paths)
	return paths, nil
}

func localFile(name string) (File, error) {
	info, err := os.Stat(name)
	return describe(name, info, func(context.Context) (io.ReadCloser, error) { return os.Open(name) }), err
}

func standardInput() File {
	info, _ := os.Stdin.Stat() // reading will report a failure
	return describe(stdinName, info, func(context.Context) (io.ReadCloser, error) {
		// Closing a pipe interrupts a read from it, which closing os.Stdin does not.
		r, w := io.Pipe()
		go func(from io.Reader) {
			_, err := io.Copy(w, from)
			w.CloseWithError(err)
		}(os.Stdin)
		return r, nil
	})
}

// describe makes a File of something on this machine, whose info may be nil.
func describe(name string, info os.FileInfo, open func(context.Context) (io.ReadCloser, error)) File {
	if info == nil || !info.Mode().IsRegular() {
		return File{Name: name, Size: UnknownSize, Open: open, Local: info}
	}
	return File{Name: name, Size: info.Size(), Open: open, Local: info, written: info.ModTime()}
}
