package catalog

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/storage/folder"
)

func TestAFolderThatIgnoresCaseKeepsIndexesApart(t *testing.T) {
	x := newIndex(t)
	d, err := x.Begin(t.Context())
	succeed(t, err)
	defer d.Close()
	m, err := fill(t.Context(), d, "a")
	succeed(t, err)
	m.Schema.Name = x.name
	succeed(t, d.Publish(t.Context(), m))
	if err := os.Symlink(x.name, x.store.(*folder.Store).Path("People")); !errors.Is(err, fs.ErrExist) {
		succeed(t, err)
	}

	twin := &Index{store: x.store, name: "People"}
	if _, err := twin.Head(t.Context()); !errors.Is(err, ErrNoIndex) {
		t.Errorf("reading gave %v", err)
	}
	if err := build(t.Context(), twin, "b"); err == nil || !strings.Contains(err.Error(), `from "people"`) {
		t.Errorf("building gave %v", err)
	}
	wantHistory(t, x, "1:a")
}
