package shardfmt

import (
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/schema"
)

// The journal keeps each batch of changes as a file, which is read whole:
//
//	header   as in a blob
//	before   u64: the checksum of the batch before
//	schema   a string: the JSON of the schema that the records follow
//	changes  each an Op in a byte, then as strings ID, To and Record
//
// A string is a uvarint length and its bytes.

// JournalMark identifies a batch, and through its checksum all before it. Zero
// stands for the start.
type JournalMark struct {
	Sequence uint64 `json:"sequence"`
	Sum      uint64 `json:"sum,string"`
}

// EncodeBatch returns the file and the mark of the batch that follows another.
func EncodeBatch(before JournalMark, s *schema.Schema, changes []Change) ([]byte, JournalMark, error) {
	described, err := json.Marshal(s)
	if err != nil {
		return nil, JournalMark{}, err
	}
	b := appendString(binary.LittleEndian.AppendUint64(appendHeader(nil, batchKind), before.Sum), described)
	size := 0
	for _, c := range changes {
		size += c.Size()
	}
	b = slices.Grow(b, size) // growing by steps would leave four times as much behind
	for _, c := range changes {
		b = appendString(appendString(appendString(append(b, byte(c.Op)), c.ID), c.To), c.Record)
	}
	return b, JournalMark{before.Sequence + 1, xxh3.Hash(b)}, nil
}

func appendString[S ~string | ~[]byte](b []byte, s S) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// DecodeBatch reverses EncodeBatch. The changes point into data.
func DecodeBatch(name string, data []byte, mark JournalMark) (s *schema.Schema, changes []Change, err error) {
	if xxh3.Hash(data) != mark.Sum || len(data) < headerSize+8 {
		return nil, nil, corrupt(name, "its checksum does not match")
	}
	if err := checkVersion(name, binary.LittleEndian.Uint32(data[headerSize-4:])); err != nil {
		return nil, nil, err
	}
	rest, whole := data[headerSize+8:], true
	next := func() (b []byte) {
		size, n := binary.Uvarint(rest)
		if whole = whole && n > 0 && size <= uint64(len(rest)-n); whole {
			b, rest = rest[n:n+int(size)], rest[n+int(size):]
		}
		return b
	}
	if err := decodeWhole(name, next(), &s); err != nil {
		return nil, nil, err
	} else if s == nil {
		return nil, nil, corrupt(name, "it has no schema")
	}
	for len(rest) > 0 {
		op := Op(rest[0])
		rest = rest[1:]
		changes = append(changes, Change{op, text(next()), text(next()), next()})
		if !whole || op < Put || op > Withhold {
			return nil, nil, corrupt(name, "change %d cannot be read", len(changes))
		}
	}
	return s, changes, nil
}
