package folder_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

// Tests that need other processes run this binary again, with a folder in the
// environment.
const childFolder = "TSUTE_TEST_CHILD_FOLDER"

func child(t *testing.T, folder string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childFolder+"="+folder)
	return cmd
}

func open(t *testing.T, folder string) store.Store {
	t.Helper()
	s, err := storage.Open(t.Context(), folder)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFolder(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		return open(t, filepath.Join(t.TempDir(), "not", "yet"))
	})
}

func TestSwapBetweenProcesses(t *testing.T) {
	if folder := os.Getenv(childFolder); folder != "" {
		if err := storetest.Increment(t.Context(), open(t, folder), "a/counter", 20); err != nil {
			t.Fatal(err)
		}
		return
	}
	folder := t.TempDir()
	var group errgroup.Group
	for range 4 {
		group.Go(child(t, folder).Run)
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if data, _, err := open(t, folder).Get(t.Context(), "a/counter"); string(data) != "80" {
		t.Errorf("the counter is %q, %v; want 80", data, err)
	}
}

// fatalSource ends the process once some of it has been read.
type fatalSource struct{}

func (fatalSource) ReadAt(p []byte, off int64) (int, error) {
	if off > 0 {
		os.Exit(3)
	}
	return len(p), nil
}

func TestDeathDuringPut(t *testing.T) {
	if folder := os.Getenv(childFolder); folder != "" {
		t.Fatal(open(t, folder).Put(t.Context(), "a/b", fatalSource{}, 1<<30))
	}
	folder := t.TempDir()
	s := open(t, folder)
	if err := s.Put(t.Context(), "a/b", strings.NewReader("old"), 3); err != nil {
		t.Fatal(err)
	}
	cmd := child(t, folder)
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != 3 {
		t.Fatalf("the writer did not die midway: %v", err)
	}
	if data, _, err := s.Get(t.Context(), "a/b"); string(data) != "old" {
		t.Errorf("got %d bytes, %v; want the old object", len(data), err)
	}
	objects, err := s.List(t.Context(), "a/b")
	if err != nil || len(objects) != 2 || objects[0].Partial || !objects[1].Partial {
		t.Errorf("listed %+v, %v; want the object and a partial one", objects, err)
	}
}

func TestReadingWritesNothing(t *testing.T) {
	parent := t.TempDir()
	if err := os.WriteFile(filepath.Join(parent, "key"), []byte("x"), 0o400); err != nil {
		t.Fatal(err)
	}
	for folder, want := range map[string]error{parent: nil, filepath.Join(parent, "absent"): fs.ErrNotExist} {
		s := open(t, folder)
		_, _, getErr := s.Get(t.Context(), "key")
		readErr := s.ReadAt(t.Context(), "key", make([]byte, 1), 0)
		_, listErr := s.List(t.Context(), "a/")
		_, foldersErr := s.Folders(t.Context())
		if !errors.Is(getErr, want) || !errors.Is(readErr, want) || listErr != nil || foldersErr != nil {
			t.Errorf("%s: %v, %v, %v, %v", folder, getErr, readErr, listErr, foldersErr)
		}
	}
	if entries, err := os.ReadDir(parent); len(entries) != 1 {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
}

func TestDeleteLeavesNoLock(t *testing.T) {
	folder := t.TempDir()
	s := open(t, folder)
	if err := errors.Join(s.Swap(t.Context(), "key", []byte("x"), ""), s.Delete(t.Context(), "key")); err != nil {
		t.Fatal(err)
	}
	if entries, err := os.ReadDir(folder); len(entries) != 0 || err != nil {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
}

func TestPathStaysInside(t *testing.T) {
	root := t.TempDir()
	s, err := folder.Open(root)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := s.Path("a/../../../b"), filepath.Join(root, "b"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOpenRefuses(t *testing.T) {
	for location, want := range map[string]string{
		"":                   "no store given",
		"gs://bucket/prefix": "gs:// stores are not supported",
		"folder_test.go":     "is a file",
	} {
		if _, err := storage.Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open(%q) = %v, want %q", location, err, want)
		}
	}
}

// A folder with something in it can be renamed but not deleted, like a mapped file on Windows.
func TestFolderSetsAsideWhatItCannotDelete(t *testing.T) {
	dir := t.TempDir()
	s, err := folder.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"busy/inside", "free"} {
		if err := s.Put(t.Context(), key, strings.NewReader("x"), 1); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Delete(t.Context(), "busy", "free"); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("got %v", err)
	}
	left, err := s.Folders(t.Context())
	if err != nil || len(left) != 1 || !strings.HasPrefix(left[0], "busy.") {
		t.Fatalf("left %q, %v", left, err)
	}
	if err := s.Delete(t.Context(), left[0]); err == nil {
		t.Error("a second try reported success")
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 || entries[0].Name() != left[0] {
		t.Errorf("after a second try: %v, %v", entries, err)
	}
}
