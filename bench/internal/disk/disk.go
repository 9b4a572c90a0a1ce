// Package disk keeps and measures the files of a benchmark. Errors go to package try.
package disk

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"runtime/pprof"

	"github.com/tsute-search/tsute/bench/internal/try"
)

// Keep has fill make the contents of dir afresh, unless reuse is set and an
// earlier run finished doing so. What fill returns is saved last, beside dir,
// so work that was interrupted is never reused.
func Keep[T any](dir string, reuse bool, fill func() T) (result T, earlier bool) {
	receipt := dir + ".json"
	saved, err := os.ReadFile(receipt)
	if reuse && err == nil && json.Unmarshal(saved, &result) == nil {
		return result, true
	}
	try.Check(errors.Join(os.RemoveAll(receipt), os.RemoveAll(dir), os.MkdirAll(dir, 0o750)))
	result = fill()
	try.Check(os.WriteFile(receipt, try.Must(json.Marshal(result)), 0o600))
	return result, false
}

// WriteFile creates a file, and has fill write it through a buffer.
func WriteFile(path string, fill func(io.Writer)) {
	f := try.Must(os.Create(path))
	defer try.Finish(f.Close)
	w := bufio.NewWriter(f)
	fill(w)
	try.Check(w.Flush())
}

// Usage returns the bytes that a folder takes. It counts allocated blocks,
// since file lengths would overstate an engine that keeps sparse files.
func Usage(ctx context.Context, dir string) int64 {
	var kib int64
	try.Must(fmt.Sscan(try.Command(ctx, "du", "-sk", "--", dir+"/."), &kib))
	return kib << 10
}

// JSONLines reads a file with a value on each line.
func JSONLines[T any](ctx context.Context, path string) iter.Seq[T] {
	return func(yield func(T) bool) {
		f := try.Must(os.Open(path))
		defer try.Finish(f.Close)
		for decoder := json.NewDecoder(f); decoder.More(); {
			var value T
			try.Check(errors.Join(decoder.Decode(&value), ctx.Err()))
			if !yield(value) {
				return
			}
		}
	}
}

// CSV reads the rows of a file that come after the header.
func CSV(path string, columns int) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		f := try.Must(os.Open(path))
		defer try.Finish(f.Close)
		r := csv.NewReader(f)
		r.FieldsPerRecord = columns
		for header := true; ; header = false {
			row, err := r.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				try.Check(fmt.Errorf("%s: %w", path, err))
			}
			if !header && !yield(row) {
				return
			}
		}
	}
}

// ProfileCPU starts to write a CPU profile to a file.
func ProfileCPU(path string) (stop func() error) {
	f := try.Must(os.Create(path))
	try.Check(pprof.StartCPUProfile(f))
	return func() error {
		pprof.StopCPUProfile()
		return f.Close()
	}
}
