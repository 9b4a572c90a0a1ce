package shardfmt

import (
	"bytes"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Partial is what a Patch says of a document. It is stored as a Record with more bytes
// after it: a 0 or a 1 for each of Sets, and then one for Unread.
type Partial struct {
	// Document has no values for a field that is cleared, or left as it is.
	schema.Document
	// Sets says of each field whether the patch replaces its values.
	Sets []bool
	// Unread says that the line may have had columns that the schema lacks. Without
	// it, the patch is known to leave alone any field that another schema adds.
	Unread bool
}

// Record returns the encoding of p.
func (p *Partial) Record() Record {
	b := AppendRecord(nil, &p.Document)
	for _, isSet := range p.Sets {
		b = appendFlag(b, isSet)
	}
	return appendFlag(b, p.Unread)
}

func appendFlag(b Record, flag bool) Record {
	if flag {
		return append(b, 1)
	}
	return append(b, 0)
}

// DecodePartial returns what one or more patches of a document come to, when they are
// applied in order. Its values point into them.
func DecodePartial(fields []schema.Field, patches ...Record) (*Partial, error) {
	p := &Partial{Document: schema.Document{Values: make([][]schema.Value, len(fields))}, Sets: make([]bool, len(fields))}
	for _, patch := range patches {
		end := len(patch) - len(fields) - 1
		if end < 0 {
			return nil, errRecord
		}
		var d schema.Document
		if err := patch[:end].Decode(&d, fields); err != nil {
			return nil, err
		}
		p.ID = d.ID
		flags := patch[end:]
		for i := range fields {
			if flags[i] != 0 {
				p.Sets[i] = true
				p.Values[i] = d.Values[i]
			}
		}
		p.Unread = p.Unread || flags[len(fields)] != 0
	}
	return p, nil
}

// AsPatch returns the patch that sets every field as the record has it.
func (rec Record) AsPatch(fields []schema.Field) Record {
	const set, unread = 1, 0
	return slices.Concat(rec, bytes.Repeat([]byte{set}, len(fields)), Record{unread})
}

// Patched returns the record after some patches. A nil one, for no document, stays nil.
func (rec Record) Patched(fields []schema.Field, patches ...Record) (Record, error) {
	if rec == nil || len(patches) == 0 {
		return rec, nil
	}
	p, err := DecodePartial(fields, patches...)
	if err != nil {
		return nil, err
	}
	var d schema.Document
	if err := rec.Decode(&d, fields); err != nil {
		return nil, err
	}
	for i, isSet := range p.Sets {
		if isSet {
			d.Values[i] = p.Values[i]
		}
	}
	return AppendRecord(nil, &d), nil
}
