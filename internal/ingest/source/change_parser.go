package source

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/base/suggest"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

const opKey = "op"

var (
	// opNames are in the order of shardfmt's numbers, from Put on.
	opNames = func() (names []string) {
		for op := shardfmt.Put; op <= shardfmt.Unblock; op++ {
			names = append(names, op.String())
		}
		return names
	}()
	putKeys, deleteKeys, pairKeys = []string{"doc"}, []string{"id"}, []string{"from", "to"}

	errNotDocument = errors.New("not a document, which is a JSON object")
)

// ChangeParser turns lines such as {"op":"delete","id":"7"} into changes. The
// document of a put follows the rules of a build. It is not safe for concurrent use.
type ChangeParser struct {
	converter *converter
	// renamed has a column for the own name of each field that has a from.
	renamed   []*column
	parser    jsonParser
	line, doc row
	// documents reads the object in pending.
	documents reader
	pending   oneObject
	record    shardfmt.Record
	// told counts the ignored columns that have been named.
	told int
}

// NewChangeParser returns a parser whose records fit a schema.
func NewChangeParser(s *schema.Schema) *ChangeParser {
	p := &ChangeParser{converter: newConverter(s)}
	p.documents = withPaths(&p.pending, columnNames(s))
	for i, f := range s.Fields {
		if p.converter.byName[f.Name] == nil {
			p.converter.byName[f.Name] = &column{name: f.Name, ignored: true}
			p.renamed = append(p.renamed, &column{name: f.Name, fields: []int{i}})
		}
	}
	return p
}

// Parse returns the change on a line, which shares no memory with it. A blank
// line, or a link or block from someone to themselves, gives one with no Op.
// A fault has its Row, and leaves File and Line to the caller.
func (p *ChangeParser) Parse(line []byte) (change shardfmt.Change, fault *RowError) {
	if isBlank(line) {
		return change, nil
	}
	p.line.reset(0)
	p.parser.object(&p.line, line)
	if fault = p.line.fault; fault == nil {
		change, fault = p.change(&p.line)
	}
	if fault != nil {
		fault.Row = string(line)
	}
	return change, fault
}

func (p *ChangeParser) change(r *row) (shardfmt.Change, *RowError) {
	op, fault := opOf(r)
	if fault != nil {
		return shardfmt.Change{}, fault
	}
	keys := pairKeys
	switch op {
	case shardfmt.Put:
		keys = putKeys
	case shardfmt.Delete:
		keys = deleteKeys
	}
	operands, fault := operandsOf(r, op, keys)
	if fault != nil {
		return shardfmt.Change{}, fault
	}
	if op == shardfmt.Put {
		return p.put(operands[0])
	}
	var ids [2]string
	for i, key := range keys {
		if err := checkID(operands[i]); err != nil {
			return shardfmt.Change{}, operands[i].fault(key, err)
		}
		ids[i] = string(operands[i].text)
	}
	if ids[0] == ids[1] {
		return shardfmt.Change{}, nil
	}
	return shardfmt.Change{Op: op, ID: ids[0], To: ids[1]}, nil
}

func opOf(r *row) (shardfmt.Op, *RowError) {
	var op *cell
	for i := range r.cells {
		if c := &r.cells[i]; string(c.name) == opKey && op != nil {
			return 0, c.fault(opKey, errRepeated)
		} else if string(c.name) == opKey {
			op = c
		}
	}
	if op == nil {
		return 0, &RowError{Cause: fmt.Errorf("the line has no %q, which is one of %s, among its keys %s", opKey, strings.Join(opNames, ", "), quoteAll(namesOf(r)))}
	}
	i := slices.Index(opNames, string(op.text))
	if i < 0 {
		return 0, op.fault(opKey, fmt.Errorf("not one of %s; the nearest is %q", strings.Join(opNames, ", "), suggest.Nearest(string(op.text), opNames)))
	}
	return shardfmt.Put + shardfmt.Op(i), nil
}

func namesOf(r *row) (names []string) {
	for _, c := range r.cells {
		names = append(names, string(c.name))
	}
	return names
}

// operandsOf returns the cell of each key, if the line has just those and its op.
func operandsOf(r *row, op shardfmt.Op, keys []string) (operands [2]*cell, fault *RowError) {
	for i := range r.cells {
		c := &r.cells[i]
		switch k := slices.Index(keys, string(c.name)); {
		case string(c.name) == opKey:
		case k < 0 && op == shardfmt.Put:
			return operands, &RowError{Cause: fmt.Errorf("%q takes no key %s; the id and the fields go inside %q", op, quote(string(c.name)), keys[0])}
		case k < 0:
			return operands, &RowError{Cause: fmt.Errorf("%q takes no key %s; the nearest is %q", op, quote(string(c.name)), suggest.Nearest(string(c.name), keys))}
		case operands[k] != nil:
			return operands, c.fault(keys[k], errRepeated)
		default:
			operands[k] = c
		}
	}
	for k, key := range keys {
		if operands[k] == nil {
			return operands, &RowError{Cause: fmt.Errorf("%q needs the key %q", op, key)}
		}
	}
	return operands, nil
}

func (p *ChangeParser) put(doc *cell) (shardfmt.Change, *RowError) {
	if doc.kind != objectCell {
		return shardfmt.Change{}, doc.fault(putKeys[0], errNotDocument)
	}
	p.pending.text = doc.text
	if err := p.documents.read(&p.doc); err != nil {
		return shardfmt.Change{}, &RowError{Cause: err}
	}
	c, fault := p.converter, p.doc.fault
	if fault == nil {
		fault = c.convert(&p.doc)
	}
	if fault == nil {
		fault = p.setRenamed()
	}
	if fault != nil {
		return shardfmt.Change{}, fault
	}
	p.record = shardfmt.AppendRecord(p.record[:0], &c.document)
	return shardfmt.Change{Op: shardfmt.Put, ID: c.document.ID, Record: bytes.Clone(p.record)}, nil
}

// setRenamed takes a field from its own name where the document lacks its from.
func (p *ChangeParser) setRenamed() (faults *RowError) {
	c := p.converter
	for _, own := range p.renamed {
		if from := c.schema.Fields[own.fields[0]].From; c.byName[from].lastRow == c.rows {
			continue
		}
		for i := range p.doc.cells {
			if cell := &p.doc.cells[i]; string(cell.name) == own.name {
				faults = c.set(own, cell, faults)
			}
		}
	}
	return faults
}

// oneObject reads as a row whichever JSON object it has been given.
type oneObject struct {
	text   []byte
	parser jsonParser
}

func (o *oneObject) read(r *row) error {
	r.reset(0)
	o.parser.object(r, o.text)
	return nil
}
