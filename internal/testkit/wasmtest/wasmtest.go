// Package wasmtest makes plug-in scorers for tests: the example, from its
// source, and tiny ones that say and do what a test tells them to.
package wasmtest

import (
	"cmp"
	"encoding/binary"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Example builds wasm/examples/mutual.
func Example(tb testing.TB) []byte {
	return Build(tb, "github.com/tsute-search/tsute/wasm/examples/mutual")
}

// Build builds a Go package as a plug-in.
func Build(tb testing.TB, pkg string) []byte {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "plugin.wasm")
	cmd := exec.CommandContext(tb.Context(), "go", "build", "-buildmode=c-shared", "-buildvcs=false", "-ldflags=-s", "-o", path, pkg)
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("%v: %s", err, output)
	}
	module, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return module
}

// Instructions.
const (
	Trap    = "\x00"
	Forever = "\x03\x40\x0c\x00\x0b" + Trap // loop, br 0, end
	Drop    = "\x1a"
	Grow    = "\x40\x00" // memory.grow
	Load    = "\x28\x02\x00"
	Store   = "\x36\x02\x00"
	Equal   = "\x46"
	Add     = "\x6a"
	// Argument pushes a function's first argument, which for tsute_start is the viewer.
	Argument = "\x20\x00"
)

// Const pushes a number.
func Const(n uint32) string {
	v := int32(n) // in signed LEB128, padded to its full five bytes
	return string([]byte{0x41, byte(v) | 0x80, byte(v>>7) | 0x80, byte(v>>14) | 0x80, byte(v>>21) | 0x80, byte(v>>28) & 0x7f})
}

// If runs code unless it pops a zero.
func If(code string) string { return "\x04\x40" + code + "\x0b" }

// Call calls a function. Imports come first, and then the others in order of name.
func Call(function int) string { return "\x10" + number(function) }

// Addresses in a Script's memory.
const (
	FinalAt   = 0 // a request for nothing
	FreeAt    = 8 // words that start as zero
	RequestAt = 64
)

// Func is a function of some i32 parameters and results.
type Func struct {
	Params, Results int
	Code            string
}

// Import is an imported function, whose Code is not used.
type Import struct {
	Module, Name string
	Func
}

// Script is a plug-in that makes one request, and gives every viewer the same pool.
type Script struct {
	Request       []uint32
	Nodes, Scores []uint32 // the scores default to 0
	Imports       []Import
	// Funcs replace or add to the exported functions, and Omit leaves one export out.
	Funcs map[string]Func
	Omit  string
	// Pages is the size of memory, which defaults to what is needed.
	Pages int
}

// Module assembles the plug-in.
func (s Script) Module() []byte {
	scores := make([]uint32, len(s.Nodes))
	copy(scores, s.Scores)
	words := slices.Concat(make([]uint32, RequestAt/4), []uint32{uint32(len(s.Request)), 0}, s.Request)
	poolAt := uint32(4 * len(words))
	var data []byte
	for _, word := range slices.Concat(words, []uint32{uint32(len(s.Nodes))}, s.Nodes, scores) {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	funcs := map[string]Func{
		"tsute_abi":    {0, 1, Const(1)},
		"tsute_start":  {6, 1, Const(RequestAt)},
		"tsute_buffer": {1, 1, Const(uint32(len(data)))},
		"tsute_feed":   {1, 0, ""},
		"tsute_step":   {0, 1, Const(FinalAt)},
		"tsute_pool":   {0, 1, Const(poolAt)},
	}
	maps.Copy(funcs, s.Funcs)

	var types, imports, declared, exports, bodies []string
	addType := func(f Func) (index string) {
		i32s := func(n int) string { return vector(slices.Repeat([]string{"\x7f"}, n)...) }
		types = append(types, "\x60"+i32s(f.Params)+i32s(f.Results))
		return number(len(types) - 1)
	}
	for _, i := range s.Imports {
		imports = append(imports, sized(i.Module)+sized(i.Name)+"\x00"+addType(i.Func))
	}
	for _, name := range slices.Sorted(maps.Keys(funcs)) {
		index := addType(funcs[name]) // each function has a type of its own, so this is its index too
		declared = append(declared, index)
		bodies = append(bodies, sized(vector()+funcs[name].Code+"\x0b"))
		if name != s.Omit {
			exports = append(exports, sized(name)+"\x00"+index)
		}
	}
	if s.Omit != "memory" {
		exports = append(exports, sized("memory")+"\x02\x00")
	}
	return []byte("\x00asm\x01\x00\x00\x00" +
		section(1, types...) + section(2, imports...) + section(3, declared...) +
		section(5, "\x00"+number(cmp.Or(s.Pages, len(data)>>16+3))) + section(7, exports...) + section(10, bodies...) +
		section(11, "\x00"+Const(0)+"\x0b"+sized(string(data))))
}

func number(n int) string { return string(binary.AppendUvarint(nil, uint64(n))) }

func sized(s string) string { return number(len(s)) + s }

func vector(items ...string) string { return number(len(items)) + strings.Join(items, "") }

func section(id int, items ...string) string { return number(id) + sized(vector(items...)) }
