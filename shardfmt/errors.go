package shardfmt

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Version is the format of the manifests, aliases, blobs and journal that this
// package writes. A store may mix it with earlier ones.
const Version = 2

const oldestVersion = 1

// The three reasons why stored bytes cannot be used. ErrCorrupt is only for what
// a checksum or an explicit check has found.
var (
	ErrCorrupt = errors.New("damaged")
	ErrTooOld  = errors.New("format is too old")
	ErrTooNew  = errors.New("format is too new")
)

func corrupt(name, format string, args ...any) error {
	return fmt.Errorf("%s is %w: %s", name, ErrCorrupt, fmt.Sprintf(format, args...))
}

func checkVersion(name string, version, newest uint32) error {
	switch {
	case version > newest:
		return fmt.Errorf("%s: %w: it is version %d, and this tsute reads up to %d; upgrade tsute", name, ErrTooNew, version, newest)
	case version < oldestVersion:
		return fmt.Errorf("%s: %w: it is version %d, and this tsute reads from %d on", name, ErrTooOld, version, oldestVersion)
	}
	return nil
}

// Reading a blob can fail in three ways. Each asks something else of an operator,
// so they are never confused:
//
//   - ErrCorrupt: a checksum or an explicit check has found the stored bytes wrong.
//     The file has to be restored, or the index built again.
//   - ErrIO: the file on this machine failed under its mapping, which says nothing
//     of what the store holds. The blob has to be opened again.
//   - *BugError: the code panicked on bytes that pass their checksums. Either the
//     reader is wrong or the writer was, and a backup would hold the same bytes.
//
// Hot loops do not validate every offset that they read. They rely on Go's bounds
// checks, and on guard to turn the panic into an error.

// ErrIO means that a mapped file was cut short, overwritten or became unreadable.
var ErrIO = errors.New("I/O error")

// BugError is a panic that was caught while blobs were being read.
type BugError struct {
	// Blobs names those that had been read, for reproducing it.
	Blobs string
	// Panic is the value that was recovered, and Stack says where it was raised.
	Panic any
	Stack []byte
}

// Error includes the stack, so that it reaches a log even from another process.
func (e *BugError) Error() string {
	return fmt.Sprintf("internal error while reading %s: %v; this is a bug in tsute, so please report it\n%s", e.Blobs, e.Panic, e.Stack)
}

// guard calls f, and returns a memory fault as ErrIO and any other panic as a
// *BugError. No panic goes on, since f often runs in a goroutine where it would
// end the process. The function name is called only to word such an error.
func guard(name func() string, f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }: // a fault; a nil dereference has no Addr
			err = fmt.Errorf("%w on the mapped file of %s: it was cut short or became unreadable while in use", ErrIO, name())
		default:
			err = &BugError{Blobs: name(), Panic: p, Stack: debug.Stack()}
		}
	}()
	return f()
}

// recheck verifies again the blocks that have passed before. A block is checked
// only on its first use, so a file that is overwritten in place can make a correct
// reader panic. This tells that case from a bug.
func (b *Blob) recheck() error {
	for block := range b.sums {
		if !b.isVerified(block) {
			continue
		}
		err := b.checkInPlace(block)
		if err != nil && b.source != nil {
			return fmt.Errorf("%w on the cached copy of %s: it was overwritten while in use", ErrIO, b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
