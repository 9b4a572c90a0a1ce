package wasmhost

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/tsute-search/tsute/internal/engine/scorer"
)

// NewPlugin compiles someone else's scorer, which is then held to the limits in docs/reference/limits.md.
func NewPlugin(ctx context.Context, module []byte) (*Scorer, error) {
	if len(module) > MaxPluginBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxPluginBytes>>20)
	}
	if !bytes.HasPrefix(module, []byte("\x00asm")) {
		return nil, errors.New("it is not a WebAssembly module")
	}
	rt := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().
		WithCloseOnContextDone(true).
		WithMemoryLimitPages(maxMemoryBytes/pageBytes).
		// Reference types would let a table grow, outside the limit on memory.
		WithCoreFeatures(api.CoreFeaturesV2&^api.CoreFeatureReferenceTypes).
		WithDebugInfoEnabled(false))
	compiled, err := compilePlugin(ctx, rt, module)
	if err != nil {
		return nil, errors.Join(err, rt.Close(ctx))
	}
	return newScorerOf(rt, func() (wazero.CompiledModule, error) { return compiled, nil }, &pluginLimits), nil
}

func compilePlugin(ctx context.Context, rt wazero.Runtime, module []byte) (wazero.CompiledModule, error) {
	compiling := experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0))
	compiling = experimental.WithFunctionListenerFactory(compiling, experimental.FunctionListenerFactoryFunc(stopAtCalls))
	compiled, err := rt.CompileModule(compiling, module)
	if err != nil {
		return nil, fmt.Errorf("it does not compile: %w", err)
	}
	if err := errors.Join(checkImports(compiled), checkExports(compiled)); err != nil {
		return nil, err
	}
	return compiled, provideStubs(ctx, rt)
}

// stopAtCalls makes each function check that its instance is still open. wazero does so only in
// loops, and recursion that ran away without one would hold up Go's collector, and so the process.
func stopAtCalls(api.FunctionDefinition) experimental.FunctionListener {
	return experimental.FunctionListenerFunc(func(_ context.Context, m api.Module, _ api.FunctionDefinition, _ []uint64, _ experimental.StackIterator) {
		if m.IsClosed() {
			panic(context.Canceled)
		}
	})
}

type types = []api.ValueType

type signature struct{ params, results types }

// returning is the signature of a function that takes so many 32-bit words, and returns one.
func returning(params int) signature {
	return signature{slices.Repeat(types{i32}, params), types{i32}}
}

func (s signature) String() string {
	list := func(ts types) string {
		names := make([]string, len(ts))
		for i, t := range ts {
			names[i] = api.ValueTypeName(t)
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	return list(s.params) + " -> " + list(s.results)
}

func (s signature) check(name string, f api.FunctionDefinition) error {
	if got := (signature{f.ParamTypes(), f.ResultTypes()}); got.String() != s.String() {
		return fmt.Errorf("its %s has the type %v, and must have %v", name, got, s)
	}
	return nil
}

var exports = map[string]signature{
	initialize:     {},
	"tsute_abi":    returning(0),
	"tsute_start":  returning(6),
	"tsute_buffer": returning(1),
	"tsute_feed":   {params: types{i32}},
	"tsute_step":   returning(0),
	"tsute_pool":   returning(0),
}

func checkExports(compiled wazero.CompiledModule) error {
	functions := compiled.ExportedFunctions()
	if functions["_start"] != nil {
		return errors.New("it is a command, which exports _start; build it as a library (in Go, with -buildmode=c-shared)")
	}
	if compiled.ExportedMemories()["memory"] == nil {
		return errors.New("it does not export memory")
	}
	for _, name := range slices.Sorted(maps.Keys(exports)) {
		if f := functions[name]; f != nil {
			if err := exports[name].check(name, f); err != nil {
				return err
			}
		} else if name != initialize {
			return fmt.Errorf("it does not export the function %s", name)
		}
	}
	return nil
}

func checkImports(compiled wazero.CompiledModule) error {
	if len(compiled.ImportedMemories()) > 0 {
		return errors.New("it imports its memory, and must define its own")
	}
	for _, f := range compiled.ImportedFunctions() {
		module, name, _ := f.Import()
		s, ok := stubs[name]
		if !ok || module != wasiModule {
			return fmt.Errorf("it imports %.80q; a plug-in has no files or network, and only the imports listed in docs/reference/scorer.md", module+"."+name)
		}
		if err := s.check("import "+name, f); err != nil {
			return err
		}
	}
	return nil
}

// CheckPlugin finds what is wrong with a plug-in before an index depends on it, by compiling it
// and trying it on a small graph.
func CheckPlugin(ctx context.Context, module []byte, p scorer.Params) (err error) {
	s, err := NewPlugin(ctx, module)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close(context.WithoutCancel(ctx))) }()

	// Each viewer is scored twice, which shows whether an instance carries anything over from one viewer to the next.
	var pools []scorer.Pool
	for run := range 2 * trialGraph.Len() {
		viewer := run % trialGraph.Len()
		pool, err := s.Pool(ctx, trialGraph, viewer, p)
		if err != nil {
			return fmt.Errorf("in a trial on %d people, %w", trialGraph.Len(), err)
		}
		pools = append(pools, pool)
		if first := pools[viewer]; !slices.Equal(pool.Nodes, first.Nodes) || !slices.Equal(pool.Scores, first.Scores) {
			return errors.New("in a trial, it gave one viewer two different pools; tsute_start must forget earlier runs")
		}
	}
	return nil
}

// trialGraph is two triangles that share a side, a chain that hangs from them, and someone alone.
// The shared side and the chain's first link have weights.
var trialGraph = listGraph{
	{Friends: []uint32{1, 2}},
	{Friends: []uint32{0, 2, 3}, Weights: []uint16{1, 5, 1}},
	{Friends: []uint32{0, 1, 3}, Weights: []uint16{1, 5, 1}},
	{Friends: []uint32{1, 2, 4}, Weights: []uint16{1, 1, 65535}},
	{Friends: []uint32{3, 5}, Weights: []uint16{65535, 1}},
	{Friends: []uint32{4, 6}},
	{Friends: []uint32{5}},
	{},
}

type listGraph []scorer.List

func (g listGraph) Len() uint32 { return uint32(len(g)) }

func (g listGraph) Friends(_ context.Context, nodes []uint32) ([]scorer.List, error) {
	lists := make([]scorer.List, len(nodes))
	for i, node := range nodes {
		lists[i] = g[node]
	}
	return lists, nil
}
