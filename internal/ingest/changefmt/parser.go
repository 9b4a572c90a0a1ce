// Package changefmt reads changes as users write them, one JSON object to a line, such
// as {"op":"delete","id":"7"}. It also salvages what it can from lines that are broken.
package changefmt

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/base/suggest"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/convert"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	opKey  = "op"
	docKey = "doc"
)

// ops are those that a user may write.
var ops = []shardfmt.Op{shardfmt.Put, shardfmt.Patch, shardfmt.Delete, shardfmt.Link, shardfmt.Unlink, shardfmt.Block, shardfmt.Unblock}

var opNames = func() (names []string) {
	for _, op := range ops {
		names = append(names, op.String())
	}
	return names
}()

// opCalled returns 0 for a name that is not in opNames.
func opCalled(name string) shardfmt.Op {
	if i := slices.Index(opNames, name); i >= 0 {
		return ops[i]
	}
	return 0
}

// weightKey is the only one that a line may leave out.
const weightKey = "weight"

// The keys that a line has beside its op.
var (
	docKeys    = []string{docKey}
	deleteKeys = []string{"id"}
	pairKeys   = []string{"from", "to"}
	linkKeys   = []string{"from", "to", weightKey}
)

// Parser turns lines into changes. The document of a put or a patch follows the rules of a build.
// It is not safe for concurrent use.
type Parser struct {
	converter *convert.Converter
	json      rowfmt.JSONParser
	line      rowfmt.Row
	record    shardfmt.Record
}

// NewParser returns a parser whose records fit a schema.
func NewParser(s *schema.Schema) *Parser {
	p := &Parser{converter: convert.New(s)}
	p.converter.AcceptFieldNames()
	return p
}

// Parse returns the change on a line, which shares no memory with it. A blank
// line, or a link or block from someone to themselves, gives one with no Op.
// A fault has its Row, and leaves File and Line to the caller.
func (p *Parser) Parse(line []byte) (shardfmt.Change, *rowfmt.Error) {
	if rowfmt.IsBlank(line) {
		return shardfmt.Change{}, nil
	}
	p.json.Parse(&p.line, 0, line)
	change, fault := p.ParseRow(&p.line)
	if fault != nil {
		fault.Row = string(line)
	}
	return change, fault
}

// ParseRow is Parse for a line that has been cut into cells. It does not set a fault's Row.
func (p *Parser) ParseRow(r *rowfmt.Row) (shardfmt.Change, *rowfmt.Error) {
	op, fault := opOf(r)
	if fault != nil {
		return shardfmt.Change{}, fault
	}
	keys := pairKeys
	switch op {
	case shardfmt.Put, shardfmt.Patch:
		keys = docKeys
	case shardfmt.Delete:
		keys = deleteKeys
	case shardfmt.Link:
		keys = linkKeys
	}
	operands, fault := operandsOf(r, op, keys)
	if fault != nil {
		return shardfmt.Change{}, fault
	}
	if keys[0] == docKey {
		return p.document(op, operands[0])
	}
	var ids [2]string
	var weight uint16
	for i, key := range keys {
		var err error
		if key != weightKey {
			err = operands[i].CheckID()
			ids[i] = string(operands[i].Text)
		} else if operands[i] != nil {
			weight, err = operands[i].Weight(nil)
		}
		if err != nil {
			return shardfmt.Change{}, operands[i].Fault(key, err)
		}
	}
	if ids[0] == ids[1] {
		return shardfmt.Change{}, nil
	}
	return shardfmt.Change{Op: op, ID: ids[0], To: ids[1], Weight: weight}, nil
}

func opOf(r *rowfmt.Row) (shardfmt.Op, *rowfmt.Error) {
	isOp := func(c rowfmt.Cell) bool { return string(c.Name) == opKey }
	i := slices.IndexFunc(r.Cells, isOp)
	second := slices.IndexFunc(r.Cells[i+1:], isOp)
	switch {
	case r.Fault != nil:
		return 0, r.Fault
	case i < 0:
		return 0, &rowfmt.Error{Cause: fmt.Errorf("the line has no %q, which is one of %s, among its keys %s", opKey, strings.Join(opNames, ", "), rowfmt.QuoteAll(r.Names()))}
	case second >= 0:
		return 0, r.Cells[i+1+second].Fault(opKey, rowfmt.ErrRepeated)
	}
	c := &r.Cells[i]
	if op := opCalled(string(c.Text)); op != 0 {
		return op, nil
	}
	return 0, c.Fault(opKey, fmt.Errorf("not one of %s; the nearest is %q", strings.Join(opNames, ", "), suggest.Nearest(string(c.Text), opNames)))
}

// operandsOf returns the cell of each key, if the line has just those and its op.
func operandsOf(r *rowfmt.Row, op shardfmt.Op, keys []string) (operands [3]*rowfmt.Cell, fault *rowfmt.Error) {
	for i := range r.Cells {
		c := &r.Cells[i]
		switch k := slices.Index(keys, string(c.Name)); {
		case string(c.Name) == opKey:
		case k < 0 && keys[0] == docKey:
			return operands, &rowfmt.Error{Cause: fmt.Errorf("%q takes no key %s; the id and the fields go inside %q", op, rowfmt.Quote(string(c.Name)), keys[0])}
		case k < 0 && string(c.Name) == weightKey:
			return operands, c.Fault(weightKey, fmt.Errorf("out of place, since only %q takes a weight, and not %q", shardfmt.Link, op))
		case k < 0:
			return operands, &rowfmt.Error{Cause: fmt.Errorf("%q takes no key %s; the nearest is %q", op, rowfmt.Quote(string(c.Name)), suggest.Nearest(string(c.Name), keys))}
		case operands[k] != nil:
			return operands, c.Fault(keys[k], rowfmt.ErrRepeated)
		default:
			operands[k] = c
		}
	}
	if k := slices.Index(operands[:len(keys)], nil); k >= 0 && keys[k] != weightKey {
		return operands, &rowfmt.Error{Cause: fmt.Errorf("%q needs the key %q", op, keys[k])}
	}
	return operands, nil
}

// document reads the operand of a put or a patch.
func (p *Parser) document(op shardfmt.Op, doc *rowfmt.Cell) (shardfmt.Change, *rowfmt.Error) {
	if doc.Kind != rowfmt.Object {
		return shardfmt.Change{}, doc.Fault(docKey, errors.New("not a document, which is a JSON object"))
	}
	if op == shardfmt.Patch {
		partial, fault := p.converter.ConvertPatch(doc.Text)
		if fault != nil {
			return shardfmt.Change{}, fault
		}
		return shardfmt.Change{Op: op, ID: partial.ID, Record: partial.Record()}, nil
	}
	if fault := p.converter.ConvertObject(doc.Text, nil); fault != nil {
		return shardfmt.Change{}, fault
	}
	p.record = shardfmt.AppendRecord(p.record[:0], &p.converter.Document)
	return shardfmt.Change{Op: shardfmt.Put, ID: p.converter.Document.ID, Record: bytes.Clone(p.record)}, nil
}

// NoticeIgnored names the columns that the schema lacks, if any have been met in an input
// since it was last called.
func (p *Parser) NoticeIgnored(input string, notice func(string)) {
	if notice == nil {
		return
	}
	if names := p.converter.TakeIgnored(); len(names) > 0 {
		notice(fmt.Sprintf(convert.IgnoredNotice, input, rowfmt.QuoteAll(names)))
	}
}
