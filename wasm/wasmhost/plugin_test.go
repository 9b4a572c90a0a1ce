package wasmhost

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsute-search/tsute/internal/engine/scorer"
	w "github.com/tsute-search/tsute/internal/testkit/wasmtest"
	"github.com/tsute-search/tsute/wasm"
)

type funcs = map[string]w.Func

func newPlugin(tb testing.TB, module []byte) *Scorer {
	tb.Helper()
	s, err := NewPlugin(tb.Context(), module)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := s.Close(context.Background()); err != nil {
			tb.Error(err)
		}
	})
	return s
}

func allow(s *Scorer, d time.Duration) {
	l := *s.limits
	l.time = d
	s.limits = &l
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line with %q", err, want)
	}
}

func wasi(name string, params, results int) []w.Import {
	return []w.Import{{Module: wasiModule, Name: name, Func: w.Func{Params: params, Results: results}}}
}

func starting(code string) funcs { return funcs{"tsute_start": {Params: 6, Results: 1, Code: code}} }

func returns(name, code string) funcs { return funcs{name: {Results: 1, Code: code}} }

func TestCheckPlugin(t *testing.T) {
	if err := CheckPlugin(t.Context(), wasm.Module, defaults); err != nil {
		t.Errorf("the built-in scorer as a plug-in: %v", err)
	}
	// With one node and no request, the pool's only score lies here.
	score := w.Const(w.RequestAt + 16)
	counting := starting(score + score + w.Load + w.Const(1) + w.Add + w.Store + w.Const(w.FinalAt))
	for want, module := range map[string][]byte{
		"limit of 4 MiB":           slices.Concat(wasm.Module, make([]byte, MaxPluginBytes)),
		"not a WebAssembly module": []byte("(module)"),
		"does not compile":         wasm.Module[:len(wasm.Module)/2],
		"over limit of 2048 pages": w.Script{Pages: 2049}.Module(),
		"does not export memory":   w.Script{Omit: "memory"}.Module(),
		"the function tsute_step":  w.Script{Omit: "tsute_step"}.Module(),
		"must have (i32) -> ()":    w.Script{Funcs: returns("tsute_feed", w.Const(0))}.Module(),
		"its _initialize has":      w.Script{Funcs: returns(initialize, w.Const(0))}.Module(),
		"-buildmode=c-shared":      w.Script{Funcs: funcs{"_start": {}}}.Module(),
		"ABI version 0":            w.Script{Funcs: returns("tsute_abi", w.Const(0))}.Module(),
		"ABI version 3":            w.Script{Funcs: returns("tsute_abi", w.Const(3))}.Module(),
		"preview1.sock_accept":     w.Script{Imports: wasi("sock_accept", 3, 1)}.Module(),
		`imports "env.fd_write"`:   w.Script{Imports: []w.Import{{Module: "env", Name: "fd_write"}}}.Module(),
		"its import fd_write has":  w.Script{Imports: wasi("fd_write", 1, 1)}.Module(),
		"in a trial on 8 people":   w.Script{Funcs: starting(w.Argument + w.Const(7) + w.Equal + w.If(w.Trap) + w.Const(w.FinalAt))}.Module(),
		"two different pools":      w.Script{Nodes: []uint32{0}, Funcs: counting}.Module(),
	} {
		checkError(t, CheckPlugin(t.Context(), module, defaults), want)
	}
}

func TestMisbehavingPluginFailsAndIsNotReused(t *testing.T) {
	g := make(listGraph, 300_000)
	tooLarge := w.Const(maxMemoryBytes/pageBytes) + w.Grow + w.Const(1<<32-1) + w.Equal
	for want, script := range map[string]w.Script{
		"wasm error: unreachable":       {Funcs: starting(w.Trap)},
		"stack overflow":                {Funcs: returns("tsute_abi", w.Call(0))},
		"out of bounds memory access":   {Funcs: starting(tooLarge + w.If(w.Const(1<<30)+w.Load+w.Drop) + w.Const(w.FinalAt))},
		"exited with status 0":          {Imports: wasi("proc_exit", 1, 0), Funcs: funcs{initialize: {Code: w.Const(0) + w.Call(0)}}},
		"an address outside its memory": {Imports: wasi("random_get", 2, 1), Funcs: starting(w.Const(8) + w.Const(1<<32-1) + w.Call(0))},
		"at address 4294967292":         {Funcs: starting(w.Const(1<<32 - 4))},
		"address 2 is not a multiple":   {Funcs: returns("tsute_pool", w.Const(2))},
		"no 2147483649 words":           {Funcs: returns("tsute_pool", w.Const(w.FreeAt)+w.Const(1<<30)+w.Store+w.Const(w.FreeAt))},
		"at address 1073741824":         {Request: []uint32{0}, Funcs: funcs{"tsute_buffer": {Params: 1, Results: 1, Code: w.Const(1 << 30)}}},
		"request has node 300000,":      {Request: []uint32{300_000, 1}},
		"request has node 5 twice":      {Request: []uint32{5, 1, 5}},
		"limit of 8 rounds":             {Request: []uint32{0}, Funcs: returns("tsute_step", w.Const(w.RequestAt))},
		"asked for 500002 friend lists": {Request: sequence(0, 250_001), Funcs: returns("tsute_step", w.Const(w.RequestAt))},
		"pool has node 300000,":         {Nodes: []uint32{0, 300_000}},
		"pool has node 1 twice":         {Nodes: []uint32{1, 1}},
		"node 1 after 2":                {Nodes: []uint32{2, 1}},
		"pool has 200001 people":        {Nodes: sequence(0, 200_001)},
	} {
		s := newPlugin(t, script.Module())
		allow(s, time.Minute)
		_, err := s.Pool(t.Context(), g, 0, defaults)
		if checkError(t, err, want); len(s.idle) != 0 {
			t.Errorf("%s: the instance was kept", want)
		}
	}
}

func TestEndlessPluginIsStopped(t *testing.T) {
	// Function n calls function n+1 twice: 2⁶⁰ calls, and no loop.
	branching := funcs{"f60": {}}
	for n := range 60 {
		branching[fmt.Sprintf("f%02d", n)] = w.Func{Code: w.Call(n+1) + w.Call(n+1)}
	}
	maps.Copy(branching, starting(w.Call(0)+w.Const(w.FinalAt)))
	for _, endless := range []funcs{starting(w.Forever), {initialize: {Code: w.Forever}}, branching} {
		s := newPlugin(t, w.Script{Funcs: endless}.Module())
		allow(s, 20*time.Millisecond)
		_, err := s.Pool(t.Context(), trialGraph, 0, defaults)
		checkError(t, err, "time limit of 20ms")

		allow(s, time.Hour)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := s.Pool(ctx, trialGraph, 0, defaults); !errors.Is(err, context.DeadlineExceeded) || len(s.idle) != 0 {
			t.Errorf("got %v and %d idle instances, want the caller's deadline and none", err, len(s.idle))
		}
		cancel()
	}
}

func TestLimitsCoverOneRunAndNotItsFetching(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newPlugin(t, wasm.Module)
		g := mapGraph{0: {1}, 1: {0, 2}}
		slow := graphFunc(func(ctx context.Context, nodes []uint32) ([]scorer.List, error) {
			time.Sleep(time.Hour)
			return g.Friends(ctx, nodes)
		})
		for range pluginLimits.rounds {
			checkPool(t, s, slow, 0, defaults, referencePool(g, 0, defaults))
		}
	})
}

func TestPluginSeesNothingOfTheHost(t *testing.T) {
	s := newPlugin(t, w.Build(t, "./testdata/curious"))
	allow(s, time.Minute)
	const printed, read, args, environment, random, milliseconds = 0, 1, 2, 3, 4, 5
	checkPool(t, s, trialGraph, 0, defaults, map[uint32]uint64{printed: 6, read: 0, args: 0, environment: 0, random: 0, milliseconds: 1000})
}
