package shardfmt

import (
	"errors"
	"fmt"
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
