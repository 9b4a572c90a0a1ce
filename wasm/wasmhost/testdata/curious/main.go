// Curious is a plug-in that uses Go's standard library to look around, and gives what it finds as scores.
package main

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"os"
	"runtime"
	"time"
)

var words []uint32

//go:wasmexport tsute_abi
func abi() uint32 { return 1 }

//go:wasmexport tsute_start
func start(_, _, _, _, _, _ uint32) *uint32 { return step() }

//go:wasmexport tsute_buffer
func buffer(uint32) *uint32 { return nil }

//go:wasmexport tsute_feed
func feed(uint32) {}

//go:wasmexport tsute_step
func step() *uint32 {
	words = []uint32{0, 0}
	return &words[0]
}

//go:wasmexport tsute_pool
func pool() *uint32 {
	runtime.GC()
	printed, _ := fmt.Println("hello")
	random := []byte{1, 2, 3, 4}
	read, _ := os.Stdin.Read(random)
	rand.Read(random)
	words = []uint32{6, 0, 1, 2, 3, 4, 5,
		uint32(printed), uint32(read), uint32(len(os.Args)), uint32(len(os.Environ())),
		binary.LittleEndian.Uint32(random), uint32(time.Now().UnixMilli())}
	return &words[0]
}

func main() {}
