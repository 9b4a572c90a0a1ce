// Package wasm holds the built-in scorer, which finds the people closest to a
// viewer, beside its C source. The merger and the browser run these same bytes;
// docs/reference/scorer.md describes the algorithm and the ABI.
package wasm

import _ "embed" // for Module

// Module is the built scorer. Callers must not change it.
//
//go:embed scorer.wasm
var Module []byte
