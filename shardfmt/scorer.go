package shardfmt

import (
	"context"
	"io"
	"slices"
)

// A scorer blob has one section:
//
//	module  a plug-in's WebAssembly, as it was given

// WriteScorer writes a scorer blob.
func WriteScorer(out io.Writer, module []byte) (BlobRef, error) {
	w := newBlobWriter(out, scorerKind)
	w.section("module", module)
	return w.close()
}

// ReadScorer returns a copy of the module in a scorer blob.
func ReadScorer(ctx context.Context, b *Blob) ([]byte, error) {
	return open(ctx, b, scorerKind, func(r *Reader) []byte { return slices.Clone(all[byte](r, r.section(b, "module"))) })
}
