package shardfmt

import (
	"context"
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Reader is one pass over blobs, and the only way to their bytes.
//
// An access never blocks and returns no error. If its bytes are damaged or not
// yet fetched, it gives a zero value (no record, an empty list, not found) and
// the Reader takes note. Code is therefore written as if everything were in
// memory, and carries on to discover whatever else it needs.
type Reader struct {
	touched []*Blob
	misses  map[*Blob][]int
	err     error
}

// Read calls pass until it runs without missing a block, fetching between calls
// all that the last one missed, in parallel. With everything at hand that is
// one call. Only the last call's results count, so pass must start afresh each
// time.
func Read(ctx context.Context, pass func(*Reader)) error {
	for {
		r := new(Reader)
		err := guard(r.blobNames, func() error {
			pass(r)
			return r.err
		})
		if err != nil || len(r.misses) == 0 {
			return err
		}
		g, ctx := errgroup.WithContext(ctx)
		for blob, blocks := range r.misses {
			slices.Sort(blocks)
			g.Go(func() error { return blob.fetchBlocks(ctx, slices.Compact(blocks)) })
		}
		if err := g.Wait(); err != nil {
			return err
		}
	}
}

// Incomplete reports whether the pass will be repeated or has failed, so that
// there is no point in computing from what it has read.
func (r *Reader) Incomplete() bool { return r.err != nil || len(r.misses) > 0 }

// guard turns the two ways in which bad bytes can get past their checksums into
// errors: a file cut short under its mapping faults, and a well-summed blob of
// nonsense sends an index out of range.
func guard(name func() string, f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = corrupt(name(), "its file was cut short or became unreadable while in use")
		case runtime.Error:
			err = corrupt(name(), "%v in %s (if `tsute verify` finds nothing, this is a bug)", p, panicSite())
		default:
			panic(p)
		}
	}()
	return f()
}

// panicSite names the function outside the runtime that is panicking.
func panicSite() string {
	var pcs [16]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs[:])])
	for {
		if f, more := frames.Next(); !more || !strings.HasPrefix(f.Function, "runtime.") {
			return fmt.Sprintf("%s:%d", path.Base(f.Function), f.Line)
		}
	}
}

func (r *Reader) blobNames() string {
	if len(r.touched) == 0 {
		return "a blob"
	}
	names := make([]string, len(r.touched))
	for i, b := range r.touched {
		names[i] = b.name
	}
	return strings.Join(names, " or ")
}

func (r *Reader) fail(b *Blob, format string, args ...any) {
	if r.err == nil {
		r.err = corrupt(b.name, format, args...)
	}
}

// bytes returns n checked bytes of a section, or false.
func (r *Reader) bytes(s region, offset, n uint64) ([]byte, bool) {
	b := s.blob
	if !slices.Contains(r.touched, b) {
		r.touched = append(r.touched, b)
	}
	if offset > s.size || n > s.size-offset {
		r.fail(b, "it points outside a section")
		return nil, false
	}
	if n == 0 {
		return nil, true
	}
	start, end := s.offset+offset, s.offset+offset+n
	first, last := int(start/BlockSize), int((end-1)/BlockSize)
	for block := first; block <= last; block++ {
		if !b.isVerified(block) {
			if !r.obtain(b, block, last+1) {
				return nil, false
			}
			break
		}
	}
	return b.data[start:end:end], true
}

// obtain checks blocks that are in memory, or notes them for fetching.
func (r *Reader) obtain(b *Blob, first, end int) bool {
	if b.source == nil {
		if r.err == nil {
			r.err = b.verify(first, end)
		}
		return r.err == nil
	}
	if r.misses == nil {
		r.misses = map[*Blob][]int{}
	}
	for block := first; block < end; block++ {
		if block == first || !b.isVerified(block) {
			r.misses[b] = append(r.misses[b], block)
		}
	}
	return false
}

// values returns n values of a section that is an array, or nil.
func values[T fixedWidth](r *Reader, s region, first, n int) []T {
	size := uint64(sizeOf[T]())
	b, _ := r.bytes(s, uint64(first)*size, uint64(n)*size)
	return view[T](b)
}

// all returns the whole of a section that is an array, or nil.
func all[T fixedWidth](r *Reader, s region) []T {
	b, _ := r.bytes(s, 0, s.size)
	return view[T](b)
}

func (r *Reader) section(b *Blob, name string) region {
	s, ok := b.sections[name]
	if !ok {
		r.fail(b, "it has no section %q", name)
		return region{blob: b}
	}
	return s
}

// open parses a blob of a known kind from its tail.
func open[T any](ctx context.Context, b *Blob, k kind, parse func(*Reader) *T) (parsed *T, err error) {
	if b.kind != k {
		return nil, corrupt(b.name, "it is of kind %q, not %q", b.kind, k)
	}
	if err := Read(ctx, func(r *Reader) { parsed = parse(r) }); err != nil {
		return nil, err
	}
	return parsed, nil
}
