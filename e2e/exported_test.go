//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// export returns the folder of a new export of the index.
func (s store) export(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	run(t, s.args("export", "--to", folder)...)
	return folder
}

// exportedPair is an edge or a block. A weight of 1 may be left out.
type exportedPair struct {
	From, To string
	Weight   int
}

// exported returns an export's docs, edges or blocks.
func exported[Row any](t *testing.T, folder, kind string) (rows []Row) {
	t.Helper()
	chunks, err := filepath.Glob(filepath.Join(folder, kind+"*.zst"))
	must(t, err)
	for _, chunk := range chunks {
		packed, err := os.ReadFile(chunk)
		must(t, err)
		lines, err := zstd.DecodeTo(nil, packed)
		must(t, err)
		for line := range bytes.Lines(lines) {
			var row Row
			must(t, json.Unmarshal(line, &row))
			rows = append(rows, row)
		}
	}
	return rows
}
