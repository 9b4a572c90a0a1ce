package docset

import "github.com/RoaringBitmap/roaring/v2"

// Dense is a set of a whole segment's documents, as a Set for each window. A window
// without documents is nil or past the end. It is read-only once it has been made.
//
// A scan combines a Dense with its matches by one vector loop for each window. Doing
// that from a Roaring bitmap takes up to 25 times as long, because its array
// containers have to be turned into bits for every search.
type Dense []*Set

// NewDense expands a Roaring bitmap.
func NewDense(docs *roaring.Bitmap) Dense {
	dense := make(Dense, (docs.DenseSize()+Words-1)/Words)
	for window := range dense {
		first := uint64(window) << Shift
		if !docs.IntersectsWithInterval(first, first+Size) {
			continue
		}
		// The library gives no access to one container, so it is cut out and shifted.
		part := roaring.New()
		part.AddRange(first, first+Size)
		part.And(docs)
		dense[window] = new(Set)
		roaring.AddOffset64(part, -int64(first)).WriteDenseTo(dense[window][:])
	}
	return dense
}

// Window returns the documents of a window, or nil if it has none.
func (d Dense) Window(window int) *Set { return orNil(d, window) }

// Has reports whether the set holds a document.
func (d Dense) Has(doc uint32) bool {
	set := d.Window(int(doc >> Shift))
	return set != nil && set.Has(uint16(doc))
}

// Sparse is a set of a few of a segment's documents, as a Roaring bitmap for each
// window, which holds their lower 16 bits. A window without documents is nil or past
// the end. With one bitmap for the whole segment, a scan could only read a window
// through an iterator, which takes up to three times as long.
type Sparse []*roaring.Bitmap

// Add inserts documents, in any order.
func (s *Sparse) Add(docs ...uint32) {
	for _, doc := range docs {
		window := int(doc >> Shift)
		*s = append(*s, make(Sparse, max(0, window+1-len(*s)))...)
		if (*s)[window] == nil {
			(*s)[window] = roaring.New()
		}
		(*s)[window].Add(doc % Size)
	}
}

// Window returns the documents of a window, or nil if it has none.
func (s Sparse) Window(window int) *roaring.Bitmap { return orNil(s, window) }

// Has reports whether the set holds a document.
func (s Sparse) Has(doc uint32) bool {
	docs := s.Window(int(doc >> Shift))
	return docs != nil && docs.Contains(doc%Size)
}

// Bytes estimates the memory that the set takes, given how many documents it has. It
// allows for each bitmap's own structures, and for arrays that have grown by doubling.
func (s Sparse) Bytes(count int) int64 { return int64(200*len(s) + 4*count) }

func orNil[T any](byWindow []*T, window int) *T {
	if window >= len(byWindow) {
		return nil
	}
	return byWindow[window]
}
