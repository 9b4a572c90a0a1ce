package shuffle

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/storage/folder"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newStored(t *testing.T) Stored {
	return Stored{Store: must(folder.Open(t.TempDir())), Key: func(name string) string { return "chunks/" + name }, ChunkBytes: 300_000}
}

func TestEachSectionComesBackInOrder(t *testing.T) {
	const tasks, sections = 4, 5
	local := NewLocal()
	defer local.Close()
	for name, s := range map[string]Shuffle{"local": local, "stored": newStored(t)} {
		rng := rand.New(rand.NewPCG(1, 2))
		var want [sections][tasks][]string
		var outputs []Output
		for task := range tasks {
			w := s.NewWriter(fmt.Sprint("task-", task), sections)
			// The first task writes nothing, and nobody writes to the last section.
			for i := range 2000 * task {
				section, item := rng.IntN(sections-1), strings.Repeat(fmt.Sprint(i), rng.IntN(200))
				want[section][task] = append(want[section][task], item)
				w.AddItem(section, []byte(item))
				if err := w.SpillIfFull(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
			outputs = append(outputs, Output{Chunks: must(w.Finish(t.Context()))})
		}
		for section := range sections {
			compare := func(data [][]byte) error {
				for task, items := range data {
					var got []string
					for item := range Items(items) {
						got = append(got, string(item))
					}
					if !slices.Equal(got, want[section][task]) {
						return fmt.Errorf("%d items of task %d differ from its %d", len(got), task, len(want[section][task]))
					}
				}
				return nil
			}
			if err := errors.Join(s.Peek(t.Context(), outputs, section, compare), s.Read(t.Context(), outputs, section, compare)); err != nil {
				t.Errorf("%s, section %d: %v", name, section, err)
			}
		}
	}
}

func TestADamagedChunkIsRefused(t *testing.T) {
	s := newStored(t)
	w := s.NewWriter("task", 1)
	w.AddPair(0, 1, 2)
	chunks := must(w.Finish(t.Context()))
	path := filepath.Join(s.Store.String(), s.Key(chunks[0].Name))
	data := must(os.ReadFile(path))
	data[3]++
	if err := errors.Join(os.Remove(path), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	err := s.Read(t.Context(), []Output{{Chunks: chunks}}, 0, func([][]byte) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("got %v", err)
	}
}
