package shuffle

import (
	"context"
	"fmt"
	"sync"

	"github.com/tsute-search/tsute/internal/base/scratch"
)

// localBufferBytes is what a writer holds before it appends to its files.
const localBufferBytes = 1 << 20

// Local is the shuffle of a build that runs in one process. An output is a single
// chunk, with a temporary file for each section that is not empty. A file is deleted
// as soon as it has been read, which frees both the disk and the mapped memory.
type Local struct {
	mu    sync.Mutex
	files map[localSection]*scratch.File
}

type localSection struct {
	chunk  string
	number int
}

// NewLocal returns a shuffle that has to be closed.
func NewLocal() *Local { return &Local{files: map[localSection]*scratch.File{}} }

// NewWriter implements Shuffle.
func (l *Local) NewWriter(name string, sections int) *Writer {
	return &Writer{name: name, sections: make([][]byte, sections), limit: localBufferBytes, spill: l.spill}
}

func (l *Local) spill(_ context.Context, w *Writer, last bool) (err error) {
	if len(w.chunks) == 0 {
		w.newChunk()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for number, data := range w.sections {
		section := localSection{w.chunks[0].Name, number}
		if l.files[section] == nil {
			if len(data) == 0 {
				continue
			}
			if l.files[section], err = scratch.New(); err != nil {
				return err
			}
		}
		if _, err := l.files[section].Write(data); err != nil {
			return fmt.Errorf("writing a temporary file: %w", err)
		}
		if last {
			// Mapping gives up the file's descriptor and buffer, which a build could run short of.
			if _, err := l.files[section].Map(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Peek implements Shuffle.
func (l *Local) Peek(_ context.Context, outputs []Output, section int, use func([][]byte) error) (err error) {
	data := make([][]byte, len(outputs))
	for i, output := range outputs {
		if file := l.file(output, section); file != nil {
			if data[i], err = file.Map(); err != nil {
				return err
			}
		}
	}
	return use(data)
}

// Read implements Shuffle.
func (l *Local) Read(ctx context.Context, outputs []Output, section int, use func([][]byte) error) error {
	err := l.Peek(ctx, outputs, section, use)
	for _, output := range outputs {
		_ = l.file(output, section).Close()
	}
	return err
}

// file returns nil for an empty section.
func (l *Local) file(output Output, section int) *scratch.File {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.files[localSection{output.Chunks[0].Name, section}]
}

// Close deletes the files that were never read.
func (l *Local) Close() {
	for _, file := range l.files {
		_ = file.Close()
	}
}
