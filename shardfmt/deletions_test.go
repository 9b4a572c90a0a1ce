package shardfmt

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tsute-search/tsute/internal/engine/docset"
)

// writeFormat1Deletions writes the sections that format 1 has in a deletions blob.
func writeFormat1Deletions(out io.Writer, docs *roaring.Bitmap) (BlobRef, error) {
	w := newBlobWriter(out, deletionsKind)
	t := newTableWriter(w, "windows")
	for _, set := range docset.NewDense(docs) {
		switch {
		case set == nil:
			t.add(nil)
		case 2*set.Count() < bitmapBytes:
			t.add(raw(set.List(new(docset.List))))
		default:
			t.add(raw(set[:]))
		}
	}
	t.close()
	return w.close()
}

func TestDeletionsOfBothFormatsReadBack(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	sizes := []int{3, 0, maxArray - 1, maxArray, maxArray + 1, docset.Size, 1}
	deleted := make([]bool, (len(sizes)+1)*docset.Size)
	docs := roaring.New()
	for window, size := range sizes {
		for _, low := range dice.Perm(docset.Size)[:size] {
			deleted[window*docset.Size+low] = true
			docs.AddInt(window*docset.Size + low)
		}
	}
	for name, write := range map[string]func(io.Writer, *roaring.Bitmap) (BlobRef, error){"1": writeFormat1Deletions, "2": WriteDeletions} {
		var blob bytes.Buffer
		ref := must(write(&blob, docs))
		d := must(OpenDeletions(t.Context(), must(OpenBlob(t.Context(), name, ref, blob.Bytes(), nil))))
		clear(blob.Bytes()) // deletions outlive their blob's mapping
		for doc, want := range deleted {
			if d.Has(uint32(doc)) != want {
				t.Fatalf("format %s: Has(%d) is not %t", name, doc, want)
			}
		}
		if more := d.With([]uint32{docset.Size}); more.GetCardinality() != docs.GetCardinality()+1 {
			t.Errorf("format %s: With gives %d documents", name, more.GetCardinality())
		}
		if d.Window(1) != nil || !d.With(nil).Equals(docs) {
			t.Errorf("format %s: With changed the deletions that searches share", name)
		}
	}
}

func TestInvalidBitmapBehindValidChecksumIsDamage(t *testing.T) {
	valid := must(roaring.BitmapOf(1, 2, 3).ToBytes())
	unsorted := bytes.Clone(valid)
	unsorted[len(unsorted)-2] = 0
	for name, encoded := range map[string][]byte{"empty": nil, "short": valid[:len(valid)-1], "unsorted": unsorted} {
		var blob bytes.Buffer
		w := newBlobWriter(&blob, deletionsKind)
		w.section("docs", encoded)
		ref := must(w.close())
		_, err := OpenDeletions(t.Context(), must(OpenBlob(t.Context(), name, ref, blob.Bytes(), nil)))
		if !errors.Is(err, ErrCorrupt) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
