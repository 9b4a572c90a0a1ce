package follow

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// deadLetters is the path of a file of lines that did not fit, in the form of a build's
// rejects. It is opened anew for each write, so an operator can move it away at any time.
type deadLetters string

// check finds out whether the file can be written, without leaving an empty one behind.
func (d deadLetters) check() error {
	file, err := os.OpenFile(string(d), os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = os.OpenFile(string(d), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			defer os.Remove(string(d))
		}
	}
	if err != nil {
		return fmt.Errorf("the dead letters cannot be written, so name another file with the option DeadLetters: %w", err)
	}
	return file.Close()
}

// add appends letters durably.
func (d deadLetters) add(tag string, misfits []*rowfmt.Error) error {
	file, err := os.OpenFile(string(d), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	w := bufio.NewWriter(file)
	for _, misfit := range misfits {
		if err := misfit.WriteRejected(w, tag); err != nil {
			return err
		}
	}
	if err := errors.Join(w.Flush(), syncRegular(file)); err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(string(d))); err == nil {
		defer folder.Close()
		_ = folder.Sync() // makes a new file durable, on the systems that allow it
	}
	return nil
}

// syncRegular leaves alone such files as /dev/stderr, which cannot be synced.
func syncRegular(file *os.File) error {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return file.Sync()
}

// retract removes from the end of the file the letters that have a tag, since their batch
// is about to be read again, and a last letter that a crash cut short. It leaves the file
// ending in a line break.
func (d deadLetters) retract(tag string) error {
	if info, err := os.Stat(string(d)); err != nil || !info.Mode().IsRegular() {
		return nil // there are none, and add will report any other fault
	}
	file, err := os.OpenFile(string(d), os.O_RDWR, 0) // Windows would not truncate it under O_APPEND
	if err != nil {
		return err
	}
	defer file.Close()
	var size, keep int64
	ended := true // the last line kept has its line break
	for r := bufio.NewReader(file); ; {
		line, err := r.ReadBytes('\n')
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return err
		}
		size += int64(len(line))
		if !hasTag(line, tag) && (!last || !isTorn(line)) {
			keep = size
			ended = !last
		}
		if last {
			break
		}
	}
	if keep < size {
		err = file.Truncate(keep)
	}
	if err == nil && !ended {
		_, err = file.WriteAt([]byte("\n"), keep)
	}
	return err
}

func hasTag(line []byte, tag string) bool {
	var letter struct{ Batch string }
	return bytes.Contains(line, []byte(tag)) && json.Unmarshal(line, &letter) == nil && letter.Batch == tag
}

// isTorn reports whether a line is the beginning of a letter, and not something that a person added.
func isTorn(line []byte) bool {
	const opening = `{"file":`
	n := min(len(line), len(opening))
	return string(line[:n]) == opening[:n] && !json.Valid(line)
}
