package shardfmt

import (
	"encoding/binary"
	"fmt"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Record is an encoded document: its id, then for each field of the schema its
// values. The id is a uvarint length and its bytes. A value is a uvarint of
// twice its length, plus one if another of the field follows, and its bytes; a
// missing field is a zero.
type Record []byte

// AppendRecord appends the encoding of d.
func AppendRecord(b Record, d *schema.Document) Record {
	b = appendString(b, d.ID)
	for _, field := range d.Values {
		if len(field) == 0 {
			b = append(b, 0)
		}
		for i, v := range field {
			more := min(len(field)-1-i, 1)
			b = append(binary.AppendUvarint(b, uint64(2*len(v)+more)), v...)
		}
	}
	return b
}

var errRecord = fmt.Errorf("a stored document is %w: it does not fit its schema", ErrCorrupt)

// ID returns the document's id, which points into the record.
func (rec Record) ID() string {
	size, n := binary.Uvarint(rec)
	if n <= 0 || size > uint64(len(rec)-n) {
		return ""
	}
	return text(rec[n : n+int(size)])
}

// Decode fills d, reusing its slices, with values that point into the record. Each is
// of its field's type.
func (rec Record) Decode(d *schema.Document, fields []schema.Field) error {
	d.ID = rec.ID()
	if d.ID == "" {
		return errRecord
	}
	if len(d.Values) != len(fields) {
		d.Values = make([][]schema.Value, len(fields))
		room := make([]schema.Value, len(fields))
		for i := range d.Values {
			d.Values[i] = room[i : i : i+1]
		}
	}
	_, n := binary.Uvarint(rec)
	rest := rec[n+len(d.ID):]
	for i := range d.Values {
		d.Values[i] = d.Values[i][:0]
		for more := true; more; {
			tag, n := binary.Uvarint(rest)
			if n <= 0 || tag/2 > uint64(len(rest)-n) {
				return errRecord
			}
			end := n + int(tag/2)
			if v := schema.Value(text(rest[n:end])); v != "" {
				if !fields[i].Type.Valid(v) || len(d.Values[i]) > 0 && !fields[i].Many {
					return errRecord
				}
				d.Values[i] = append(d.Values[i], v)
			}
			rest = rest[end:]
			more = tag%2 == 1
		}
	}
	return nil
}
