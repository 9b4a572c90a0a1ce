package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/storage/folder"
)

// sample is one run of a program.
type sample struct {
	// cpu is the program's and the compressor's, not the server's.
	took, cpu time.Duration
	// bytes is the size of what it wrote, and peak that of its resident memory.
	bytes, peak int64
}

// merge takes in another round, and keeps the least time and the most memory.
func (s *sample) merge(round sample) {
	if s.took == 0 || round.took < s.took {
		s.took, s.cpu = round.took, round.cpu
	}
	s.bytes = round.bytes
	s.peak = max(s.peak, round.peak)
}

func execute(cmd *exec.Cmd) error {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd.Args[0], err, &stderr)
	}
	return nil
}

// cpuTime includes the children that a command waited for.
func cpuTime(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// export runs tsute on a table, and checks that every row came out. GNU time
// reads the peak, since a child of this process would be charged with its memory too.
func (b *bench) export(ctx context.Context, source []string, rows int) (s sample, err error) {
	to, peak := filepath.Join(b.dir, "export"), filepath.Join(b.dir, "peak")
	defer os.RemoveAll(to)
	args := append([]string{"--format=%M", "--output=" + peak, b.tsute, "export", "--to", to}, source...)
	cmd := exec.CommandContext(ctx, "time", args...)
	start := time.Now()
	if err := execute(cmd); err != nil {
		return s, err
	}
	s = sample{took: time.Since(start), cpu: cpuTime(cmd)}

	folder, err := folder.Open(to)
	if err != nil {
		return s, err
	}
	m, err := manifest.Read(ctx, folder)
	if err != nil {
		return s, err
	}
	if m.Docs.Rows != int64(rows) {
		return s, fmt.Errorf("exported %d of %d rows", m.Docs.Rows, rows)
	}
	for _, chunk := range m.Docs.Chunks {
		s.bytes += chunk.Bytes
	}
	text, err := os.ReadFile(peak)
	if err != nil {
		return s, err
	}
	kib, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	s.peak = kib << 10
	return s, err
}

// dump pipes a tool through zstd, at the level of an export, into a file that
// it syncs as an export does.
func (b *bench) dump(ctx context.Context, tool []string) (s sample, err error) {
	file, err := os.Create(filepath.Join(b.dir, "dump.zst"))
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, file.Close(), os.Remove(file.Name())) }()
	cmd := exec.CommandContext(ctx, "bash", append([]string{"-o", "pipefail", "-c", `"$@" | zstd -1`, "dump"}, tool...)...)
	cmd.Stdout = file
	start := time.Now()
	if err := errors.Join(execute(cmd), file.Sync()); err != nil {
		return s, err
	}
	s = sample{took: time.Since(start), cpu: cpuTime(cmd)}
	info, err := file.Stat()
	if err != nil {
		return s, err
	}
	s.bytes = info.Size()
	return s, nil
}
