package wasmhost

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

const (
	wasiModule    = "wasi_snapshot_preview1"
	badDescriptor = 8
	// Go's runtime refuses a clock that reads zero.
	frozenNanoseconds = 1e9

	i32, i64 = api.ValueTypeI32, api.ValueTypeI64
)

var errOutsideMemory = errors.New("it passed an import an address outside its memory")

// A stub stands in for a system call that a language's runtime makes whether or not the program
// needs it. It touches nothing but the caller's memory, and reports a failure by panicking, which
// wazero turns into a trap.
type stub struct {
	signature
	errno uint64
	do    func(memory api.Memory, args []uint64)
}

// stubs are all that a plug-in may import. Every host must agree on them: see docs/reference/scorer.md.
var stubs = map[string]stub{
	"args_get":            {signature: returning(2)},
	"args_sizes_get":      {signature: returning(2), do: zeroWords(0, 1)},
	"environ_get":         {signature: returning(2)},
	"environ_sizes_get":   {signature: returning(2), do: zeroWords(0, 1)},
	"sched_yield":         {signature: returning(0)},
	"poll_oneoff":         {signature: returning(4), do: zeroWords(3)},
	"random_get":          {signature: returning(2), do: zeroBytes},
	"clock_time_get":      {signature: signature{types{i32, i64, i32}, types{i32}}, do: tellTime},
	"fd_write":            {signature: returning(4), do: discard},
	"fd_close":            {signature: returning(1), errno: badDescriptor},
	"fd_fdstat_get":       {signature: returning(2), errno: badDescriptor},
	"fd_fdstat_set_flags": {signature: returning(2), errno: badDescriptor},
	"fd_filestat_get":     {signature: returning(2), errno: badDescriptor},
	"fd_prestat_get":      {signature: returning(2), errno: badDescriptor},
	"fd_prestat_dir_name": {signature: returning(3), errno: badDescriptor},
	"fd_read":             {signature: returning(4), errno: badDescriptor},
	"fd_seek":             {signature: signature{types{i32, i64, i32, i32}, types{i32}}, errno: badDescriptor},
	"proc_exit":           {signature: signature{params: types{i32}}, do: exit},
}

func provideStubs(ctx context.Context, rt wazero.Runtime) error {
	host := rt.NewHostModuleBuilder(wasiModule)
	for name, s := range stubs {
		host.NewFunctionBuilder().WithGoModuleFunction(s, s.params, s.results).Export(name)
	}
	_, err := host.Instantiate(ctx)
	return err
}

// Call implements api.GoModuleFunction.
func (s stub) Call(_ context.Context, caller api.Module, stack []uint64) {
	if s.do != nil {
		s.do(caller.Memory(), stack)
	}
	stack[0] = s.errno
}

func zeroWords(params ...int) func(api.Memory, []uint64) {
	return func(memory api.Memory, args []uint64) {
		for _, param := range params {
			clear(bytesAt(memory, args[param], wordBytes))
		}
	}
}

func zeroBytes(memory api.Memory, args []uint64) {
	clear(bytesAt(memory, args[0], uint64(api.DecodeU32(args[1]))))
}

func tellTime(memory api.Memory, args []uint64) {
	binary.LittleEndian.PutUint64(bytesAt(memory, args[2], 8), frozenNanoseconds)
}

// discard claims to have written everything, or the caller would try again.
func discard(memory api.Memory, args []uint64) {
	const vectorBytes = 2 * wordBytes
	var written uint32
	for vector := range slices.Chunk(bytesAt(memory, args[1], vectorBytes*uint64(api.DecodeU32(args[2]))), vectorBytes) {
		written += binary.LittleEndian.Uint32(vector[wordBytes:])
	}
	binary.LittleEndian.PutUint32(bytesAt(memory, args[3], wordBytes), written)
}

func exit(_ api.Memory, args []uint64) {
	panic(fmt.Errorf("it exited with status %d", api.DecodeU32(args[0])))
}

func bytesAt(memory api.Memory, address, size uint64) []byte {
	bytes, ok := memory.Read(api.DecodeU32(address), uint32(size))
	if !ok || size > math.MaxUint32 {
		panic(errOutsideMemory)
	}
	return bytes
}
