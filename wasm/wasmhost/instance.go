package wasmhost

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/tsute-search/tsute/internal/engine/scorer"
)

const (
	// ABIVersion is that of docs/reference/scorer.md. Modules of every earlier version run too.
	ABIVersion = 2
	// weightsSince is the first version whose lists may have weights.
	weightsSince = 2

	initialize = "_initialize"
	wordBytes  = 4
)

// An instance is the host's side of the ABI. It computes one pool at a time.
type instance struct {
	module                          api.Module
	start, buffer, feed, step, pool api.Function
	version                         uint32 // of the module's ABI
	stack                           [6]uint64
	limits                          *limits
	used                            limits // how much of each the run has taken
	broken                          bool   // the module failed, so its state is unknown
}

// A request is the module asking for a round's friend lists.
type request struct {
	nodes   []uint32 // none when the pool is final
	longest uint32   // of a longer list, only the length is sent
	weights bool     // whether the module takes them
}

func (s *Scorer) instantiate(ctx context.Context) (*instance, error) {
	compiled, err := s.compiled()
	if err != nil {
		return nil, err
	}
	if s.limits == nil {
		ctx = experimental.WithMemoryAllocator(ctx, allocateMemory)
	}
	in := &instance{limits: s.limits}
	err = in.enter(ctx, func(ctx context.Context) (err error) {
		in.module, err = s.runtime.InstantiateModule(ctx, compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions())
		return err
	})
	if err == nil {
		err = in.prepare(ctx)
	}
	if err != nil {
		if in.module != nil {
			_ = in.module.Close(ctx) // it holds only memory, so closing cannot fail
		}
		return nil, err
	}
	return in, nil
}

// prepare finds the exports, initializes the module and checks its version.
func (in *instance) prepare(ctx context.Context) error {
	export := in.module.ExportedFunction
	in.start = export("tsute_start")
	in.buffer = export("tsute_buffer")
	in.feed = export("tsute_feed")
	in.step = export("tsute_step")
	in.pool = export("tsute_pool")
	if f := export(initialize); f != nil {
		if _, err := in.call(ctx, f); err != nil {
			return err
		}
	}
	version, err := in.call(ctx, export("tsute_abi"))
	if err != nil {
		return err
	}
	if version < 1 || version > ABIVersion {
		return in.fail("it has ABI version %d, and this tsute runs versions 1 to %d", version, ABIVersion)
	}
	in.version = version
	return nil
}

// run computes one pool: the module asks for friend lists, round by round, until it has enough.
func (in *instance) run(ctx context.Context, g scorer.Graph, viewer uint32, p scorer.Params) (scorer.Pool, error) {
	in.used = limits{}
	var keep [maxCuts]uint32
	copy(keep[:], p.Keep)
	req, err := in.request(ctx, in.start, viewer, p.Alpha, p.MaxFanout, uint32(len(p.Keep)), keep[0], keep[1])
	for err == nil && len(req.nodes) > 0 {
		req, err = in.round(ctx, g, req)
	}
	if err != nil {
		return scorer.Pool{}, err
	}
	return in.result(ctx, g)
}

// round answers one request and returns the next.
func (in *instance) round(ctx context.Context, g scorer.Graph, req request) (request, error) {
	if err := in.checkRequest(req.nodes, g); err != nil {
		return request{}, err
	}
	lists, err := g.Friends(ctx, req.nodes)
	if err != nil {
		return request{}, err
	}
	if len(lists) != len(req.nodes) {
		return request{}, fmt.Errorf("the graph returned %d friend lists for %d people", len(lists), len(req.nodes))
	}
	for len(lists) > 0 {
		if lists, err = in.feedBatch(ctx, lists, req); err != nil {
			return request{}, err
		}
	}
	return in.request(ctx, in.step)
}

// request calls a function that returns a request.
func (in *instance) request(ctx context.Context, f api.Function, args ...uint32) (request, error) {
	body, err := in.record(ctx, 1, 1, f, args...)
	if err != nil {
		return request{}, err
	}
	return request{longest: body[0], nodes: body[1:], weights: in.version >= weightsSince}, nil
}

func (in *instance) result(ctx context.Context, g scorer.Graph) (scorer.Pool, error) {
	body, err := in.record(ctx, 0, 2, in.pool)
	if err != nil {
		return scorer.Pool{}, err
	}
	n := len(body) / 2
	if err := in.checkPool(body[:n], g); err != nil {
		return scorer.Pool{}, err
	}
	return scorer.Pool{Nodes: body[:n:n], Scores: body[n:]}, nil
}

// record calls a function that returns the address of a record, and copies the record's
// body. A record is a count of items, some fixed words, and perItem words for each item.
func (in *instance) record(ctx context.Context, fixed, perItem uint64, f api.Function, args ...uint32) ([]uint32, error) {
	address, err := in.call(ctx, f, args...)
	if err != nil {
		return nil, err
	}
	count, err := in.words(address, 1)
	if err != nil {
		return nil, err
	}
	whole, err := in.words(address, 1+fixed+perItem*uint64(count[0]))
	if err != nil {
		return nil, err
	}
	return slices.Clone(whole[1:]), nil
}

// words is a view of the module's memory, valid until the next call. Like the mapped lists that
// are copied into it, it relies on a little-endian host.
func (in *instance) words(address uint32, count uint64) ([]uint32, error) {
	bytes, ok := in.module.Memory().Read(address, uint32(count*wordBytes))
	if !ok || uint64(len(bytes)) != count*wordBytes {
		return nil, in.fail("its memory has no %d words at address %d", count, address)
	}
	if address%wordBytes != 0 {
		return nil, in.fail("its address %d is not a multiple of %d", address, wordBytes)
	}
	return unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(bytes))), count), nil
}

func (in *instance) call(ctx context.Context, f api.Function, args ...uint32) (uint32, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	for i, arg := range args {
		in.stack[i] = api.EncodeU32(arg)
	}
	err := in.enter(ctx, func(ctx context.Context) error { return f.CallWithStack(ctx, in.stack[:]) })
	return api.DecodeU32(in.stack[0]), err
}

// trapped reports wazero's error, if any, without the stack trace that follows its first line.
func (in *instance) trapped(err error) error {
	if err == nil {
		return nil
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return in.fail("%s", strings.TrimSuffix(cause, " (recovered by wazero)"))
}

func (in *instance) fail(format string, args ...any) error {
	in.broken = true
	return fmt.Errorf("the graph scorer failed: "+format, args...)
}
