package shardfmt

import (
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// The journal keeps each batch of changes as a file, which is read whole:
//
//	header   as in a blob
//	before   u64: the checksum of the batch before
//	schema   a string: the JSON of the schema that the records follow
//	changes  each an Op in a byte, then as strings ID, To and Record; in place of
//	         the Record, a link has its Weight as a u16, unless that counts as 1
//	upcoming optional: a zero byte, then a second schema and its changes likewise
//
// A string is a uvarint length and its bytes.

// JournalMark identifies a batch, and through its checksum all before it. Zero
// stands for the start.
type JournalMark struct {
	Sequence uint64 `json:"sequence"`
	Sum      uint64 `json:"sum,string"`
}

// Batch is what a file of the journal holds.
type Batch struct {
	Schema  *schema.Schema
	Changes []Change
	// Upcoming, unless nil, has the last put of each id as the schema of a running
	// build reads it. It lacks those that do not fit that schema. It also has every
	// patch, in order, without a Record if it does not fit.
	Upcoming *Batch
}

// upcomingMark comes before the second schema. No Op has its value.
const upcomingMark = 0

// EncodeBatch returns the file and the mark of the batch that follows another.
func EncodeBatch(before JournalMark, batch Batch) ([]byte, JournalMark, error) {
	b := binary.LittleEndian.AppendUint64(appendHeader(nil, batchKind), before.Sum)
	b, err := appendChanges(b, &batch)
	if err == nil && batch.Upcoming != nil {
		b, err = appendChanges(append(b, upcomingMark), batch.Upcoming)
	}
	if err != nil {
		return nil, JournalMark{}, err
	}
	return b, JournalMark{before.Sequence + 1, xxh3.Hash(b)}, nil
}

func appendChanges(b []byte, batch *Batch) ([]byte, error) {
	described, err := json.Marshal(batch.Schema)
	if err != nil {
		return nil, err
	}
	b = appendString(b, described)
	size := 0
	for _, c := range batch.Changes {
		size += c.Size()
	}
	b = slices.Grow(b, size) // growing by steps would make four times as much garbage
	for _, c := range batch.Changes {
		b = append(b, byte(c.Op))
		b = appendString(b, c.ID)
		b = appendString(b, c.To)
		record := c.Record
		if c.Op == Link && c.Weight > 1 {
			record = binary.LittleEndian.AppendUint16(nil, c.Weight)
		}
		b = appendString(b, record)
	}
	return b, nil
}

func appendString[S ~string | ~[]byte](b []byte, s S) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// DecodeBatch reverses EncodeBatch. The changes point into data.
func DecodeBatch(name string, data []byte, mark JournalMark) (Batch, error) {
	if xxh3.Hash(data) != mark.Sum || len(data) < headerSize+8 {
		return Batch{}, corrupt(name, "its checksum does not match")
	}
	if err := checkVersion(name, binary.LittleEndian.Uint32(data[headerSize-4:]), Version); err != nil {
		return Batch{}, err
	}
	batch, rest, err := cutChanges(name, data[headerSize+8:])
	if err != nil || len(rest) == 0 {
		return batch, err
	}
	upcoming, rest, err := cutChanges(name, rest[1:])
	if err == nil && len(rest) > 0 {
		err = corrupt(name, "it has more than two schemas")
	}
	batch.Upcoming = &upcoming
	return batch, err
}

// cutChanges reads a schema and its changes, up to the end or to an upcomingMark.
func cutChanges(name string, data []byte) (batch Batch, rest []byte, err error) {
	rest, whole := data, true
	next := func() (b []byte) {
		size, n := binary.Uvarint(rest)
		whole = whole && n > 0 && size <= uint64(len(rest)-n)
		if whole {
			b, rest = rest[n:n+int(size)], rest[n+int(size):]
		}
		return b
	}
	if err := decodeWhole(name, next(), &batch.Schema); err != nil {
		return Batch{}, nil, err
	} else if batch.Schema == nil {
		return Batch{}, nil, corrupt(name, "it has no schema")
	}
	for len(rest) > 0 && rest[0] != upcomingMark {
		op := Op(rest[0])
		rest = rest[1:]
		c := Change{Op: op, ID: text(next()), To: text(next()), Record: next()}
		if op == Link && len(c.Record) == weightBytes {
			c.Weight = binary.LittleEndian.Uint16(c.Record)
			c.Record = nil
		}
		batch.Changes = append(batch.Changes, c)
		if !whole || int(op) >= len(opNames) {
			return Batch{}, nil, corrupt(name, "change %d cannot be read", len(batch.Changes))
		}
	}
	return batch, rest, nil
}
