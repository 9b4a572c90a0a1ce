package shardfmt

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"encoding/json"
	"io"
	"sync"
	"time"

	"github.com/zeebo/xxh3"
)

// A pack is one file for what would be several small ones. It is a run of parts, each
// of which has what one batch of changes stored:
//
//	header    as in a blob, then the fields of a [PackPart] in order, then their checksum u64
//	manifest  optional: the generation that the batch replaced, deflated
//	batch     optional: a file of the journal
//	blobs     each aligned to 8 bytes, as is the end of the part; a small one may be deflated
//
// A part holds no offset into its pack, so it can be added to a pack of any length.
// Searches never parse a pack, since a [BlobRef] says where its blob lies.
const (
	// PartHeaderSize is the size of the header of a part.
	PartHeaderSize = headerSize + 9*8 + 8
	// MaxSharedPart is the most that a batch adds to a pack that it shares with other batches.
	MaxSharedPart = 64 << 10

	packKind         kind = "pack"
	maxManifestBytes      = 1 << 30
)

// PackPart is the header of a part of a pack.
type PackPart struct {
	// Size includes the header.
	Size, ManifestSize, BatchSize int64
	// Generation is that of the manifest.
	Generation uint64
	// Mark is that of the batch, and Before that of the one that it follows. Both are
	// zero if the part has no batch.
	Mark, Before JournalMark
	// Written is in Unix nanoseconds, by the writer's clock.
	Written int64
}

// WrittenAt returns Written as a time.
func (p PackPart) WrittenAt() time.Time { return time.Unix(0, p.Written) }

// EncodePart returns a part, and where in it each of the blobs begins. It fills in the
// sizes of p. The manifest comes from DeflateManifest, and the batch from EncodeBatch.
func EncodePart(p PackPart, manifest, batch []byte, blobs ...[]byte) (data []byte, offsets []int64) {
	pad := func() { data = append(data, make([]byte, -len(data)&7)...) }
	data = make([]byte, PartHeaderSize)
	data = append(data, manifest...)
	data = append(data, batch...)
	pad()
	for _, blob := range blobs {
		offsets = append(offsets, int64(len(data)))
		data = append(data, blob...)
		pad()
	}
	p.Size = int64(len(data))
	p.ManifestSize = int64(len(manifest))
	p.BatchSize = int64(len(batch))
	copy(data, p.Header())
	return data, offsets
}

// Header returns the bytes with which the part begins.
func (p PackPart) Header() []byte {
	b, _ := binary.Append(appendHeader(nil, packKind), binary.LittleEndian, p) // it fails only for types without a fixed size
	return binary.LittleEndian.AppendUint64(b, xxh3.Hash(b))
}

// DecodePart reads the header with which data begins. The pack has room more bytes from there on.
func DecodePart(name string, data []byte, room int64) (p PackPart, err error) {
	const sumAt = PartHeaderSize - 8
	if len(data) < PartHeaderSize || xxh3.Hash(data[:sumAt]) != binary.LittleEndian.Uint64(data[sumAt:]) {
		return PackPart{}, corrupt(name, "the header of a part fails its checksum")
	}
	if err := checkVersion(name, binary.LittleEndian.Uint32(data[headerSize-4:]), Version); err != nil {
		return PackPart{}, err
	}
	if _, err := binary.Decode(data[headerSize:], binary.LittleEndian, &p); err != nil {
		return PackPart{}, corrupt(name, "%v", err)
	}
	fits := func(size int64) bool { return size >= 0 && size <= room }
	if !fits(p.Size) || !fits(p.ManifestSize) || !fits(p.BatchSize) || PartHeaderSize+p.ManifestSize+p.BatchSize > p.Size {
		return PackPart{}, corrupt(name, "a part is cut short")
	}
	return p, nil
}

// IsSmall reports whether a blob is always read whole, so that it may be deflated.
func (r BlobRef) IsSmall() bool { return r.Tail == r.Size && r.Size <= smallBlob }

// StoredTail returns where in its file the blob's tail lies.
func (r BlobRef) StoredTail() Span {
	if r.Deflated > 0 {
		return Span{r.Offset, r.Deflated}
	}
	return Span{r.Offset + r.Size - r.Tail, r.Tail}
}

// DecodeTail returns the blob's tail, given the bytes at StoredTail. The name is for errors.
// Given all the stored bytes of a blob, it returns the whole blob.
func (r BlobRef) DecodeTail(name string, stored []byte) ([]byte, error) {
	if r.Deflated == 0 {
		return stored, nil
	}
	tail := make([]byte, r.Tail)
	if _, err := io.ReadFull(flate.NewReader(bytes.NewReader(stored)), tail); err != nil {
		return nil, corrupt(name, "the blob at byte %d cannot be inflated: %v", r.Offset, err)
	}
	return tail, nil
}

// deflaters are reused, since making one takes longer than deflating a small blob.
var deflaters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.DefaultCompression) // it fails only for a wrong level
	return w
}}

// Deflate returns data as a pack holds it.
func Deflate(data []byte) []byte {
	w := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(w)
	var deflated bytes.Buffer
	w.Reset(&deflated)
	_, _ = w.Write(data) // writing to memory never fails
	_ = w.Close()
	return deflated.Bytes()
}

// DeflateManifest returns m as a pack holds it. That is without its CursorKey, since
// searchers may read packs, and have no need to read or make cursors.
func DeflateManifest(m *Manifest) ([]byte, error) {
	keyless := *m
	keyless.KeptIdentity = m.Identity()
	keyless.CursorKey = nil
	var file headFile
	if err := file.fill(&file.Manifest, &keyless); err != nil {
		return nil, err
	}
	plain, err := json.Marshal(&file)
	if err != nil {
		return nil, err
	}
	return Deflate(plain), nil
}

// InflateManifest reverses DeflateManifest. Its errors are those of DecodeManifest.
func InflateManifest(name string, deflated []byte) (*Manifest, error) {
	plain, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(deflated)), maxManifestBytes))
	if err != nil {
		return nil, corrupt(name, "a manifest in it cannot be inflated: %v", err)
	}
	return DecodeManifest(name, plain)
}
