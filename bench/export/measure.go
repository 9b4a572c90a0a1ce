package main

import (
	"context"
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

// execute runs a program and times it. The CPU time includes the children that it waited for.
func execute(ctx context.Context, program string, args ...string) (sample, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	start := time.Now()
	if output, err := cmd.CombinedOutput(); err != nil {
		return sample{}, fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return sample{took: time.Since(start), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
}

// export runs tsute on a table, and checks that every row came out. GNU time
// reads the peak, since a child of this process would be charged with its memory too.
func (b *bench) export(ctx context.Context, source []string, rows int) (sample, error) {
	to, peak := filepath.Join(b.dir, "export"), filepath.Join(b.dir, "peak")
	defer os.RemoveAll(to)
	args := append([]string{"--format=%M", "--output=" + peak, b.tsute, "export", "--to", to}, source...)
	s, err := execute(ctx, "time", args...)
	if err != nil {
		return s, err
	}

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
func (b *bench) dump(ctx context.Context, tool []string) (sample, error) {
	// The script gets the file as $0, and the tool's command line as $@.
	const script = `set -o pipefail; "$@" | zstd -1 >"$0" && sync "$0"`
	file := filepath.Join(b.dir, "dump.zst")
	defer os.Remove(file)
	s, err := execute(ctx, "bash", append([]string{"-c", script, file}, tool...)...)
	if err != nil {
		return s, err
	}
	info, err := os.Stat(file)
	if err != nil {
		return s, err
	}
	s.bytes = info.Size()
	return s, nil
}
