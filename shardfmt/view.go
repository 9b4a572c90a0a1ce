//go:build 386 || amd64 || arm || arm64 || loong64 || mips64le || mipsle || ppc64le || riscv64 || wasm

package shardfmt

import (
	"unsafe"

	"github.com/tsute-search/tsute/internal/engine/geo"
)

// Numbers are stored little-endian and used in place, hence the build
// constraint above. This file holds all of the package's unsafe code.

type fixedWidth interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float64 | Ceiling | geo.Vector | geo.Box
}

func sizeOf[T fixedWidth]() int { return int(unsafe.Sizeof(*new(T))) }

// view reinterprets bytes as the whole values that they hold.
func view[T fixedWidth](b []byte) []T {
	if len(b) < sizeOf[T]() {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/sizeOf[T]())
}

// raw is the inverse of view.
func raw[T fixedWidth](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*sizeOf[T]())
}

// text views bytes as a string, which is valid while they stay unchanged.
func text(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b))
}
