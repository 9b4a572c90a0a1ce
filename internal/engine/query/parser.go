package query

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// ParseFilter parses the filter parameter. Blank text gives a nil Filter.
func ParseFilter(s *schema.Schema, text string) (Filter, error) {
	if len(text) > search.MaxFilterBytes {
		return nil, search.Errorf(search.LimitExceeded, "the filter has %d bytes; the limit is %d KB", len(text), search.MaxFilterBytes>>10)
	}
	p := parser{name: "filter", schema: s, text: text, next: scan(text, 0)}
	if p.next.kind == endToken {
		return nil, nil
	}
	return p.whole()
}

// whole parses the text to its end.
func (p *parser) whole() (Filter, error) {
	filter, err := p.or()
	if err != nil {
		return nil, err
	}
	if p.next.kind != endToken {
		return nil, p.expected("AND or OR, in capitals")
	}
	return filter, nil
}

// parser descends this grammar, with one token of lookahead:
//
//	or         = and {"OR" and}
//	and        = operand {"AND" operand}
//	operand    = "NOT" operand | "(" or ")" | condition
//	condition  = name (comparison | "!=" literal | "NOT" "IN" list | within) | "_friend"
//	comparison = ("=" | "<" | "<=" | ">" | ">=") literal | literal "TO" literal | "IN" list | "EXISTS"
//	list       = "[" [literal {"," literal}] "]"
//	within     = "WITHIN" distance "OF" "[" latitude "," longitude "]"
//
// In a visibility rule, a variable may stand for a literal or a list.
type parser struct {
	name   string // of the text, in messages
	schema *schema.Schema
	text   string
	next   token
	depth  int
	// binding is nil unless the text is a visibility rule.
	binding *binding
}

func (p *parser) or() (Filter, error)  { return joined[Or](p, "OR", p.and) }
func (p *parser) and() (Filter, error) { return joined[And](p, "AND", p.operand) }

// joined parses one or more operands with an operator between them.
func joined[J interface {
	And | Or
	Filter
}](p *parser, operator string, operand func() (Filter, error)) (Filter, error) {
	var operands J
	for more := true; more; more = p.accept(operator) {
		filter, err := operand()
		if err != nil {
			return nil, err
		}
		operands = append(operands, filter)
	}
	if len(operands) == 1 {
		return operands[0], nil
	}
	return operands, nil
}

func (p *parser) operand() (Filter, error) {
	if !p.next.is("NOT") && !p.next.is("(") {
		return p.condition()
	}
	if p.depth == search.MaxFilterDepth {
		return nil, search.Errorf(search.LimitExceeded, "%s, position %d: parentheses and NOT nest deeper than the limit of %d",
			p.name, p.position(p.next), search.MaxFilterDepth)
	}
	p.depth++
	defer func() { p.depth-- }()

	if p.take().is("NOT") {
		filter, err := p.operand()
		return Not{filter}, err
	}
	filter, err := p.or()
	if err == nil && !p.accept(")") {
		err = p.expected(`AND, OR or ")"`)
	}
	return filter, err
}

func (p *parser) condition() (Filter, error) {
	if !p.next.isWord() {
		return nil, p.expected("a field")
	}
	name := p.take()
	f, err := resolve(p.schema, name.text, idField, ownIDField, friendField, hopsField, mutualField)
	if err != nil {
		return nil, p.errorAt(name, "%v", err)
	}
	if p.binding != nil && OfSecondDegree(f.position) {
		return nil, p.errorAt(name, "a rule cannot use %s, which counts only the people whom the rule shows; it can use %s", f.Name, friendField.Name)
	}
	if p.binding != nil && f.Name == p.schema.ID && p.comparesViewer() {
		f = ownIDField // compared as a string even if the column is also an int field, where 007 would equal 7
	}
	if f.Type.IsText() {
		return nil, p.errorAt(name, "%q is a %s field, which q searches; filters work on the other types", f.Name, f.Type)
	}
	if f.Type == schema.Place && !p.next.is("EXISTS") {
		return p.within(f)
	}
	isFriend := f.Name == friendField.Name
	if isFriend && (p.next.kind == endToken || slices.ContainsFunc([]string{"AND", "OR", ")"}, p.next.is)) {
		return Friend{}, nil
	}

	negated := p.next.is("!=")
	if p.accept("NOT") {
		if !p.next.is("IN") {
			return nil, p.expected("IN")
		}
		negated = true
	}
	start := p.next.start
	ranges, err := p.comparison(f)
	if err != nil {
		return nil, err
	}
	var filter Filter = Match{Field: f.position, Ranges: ranges}
	if isFriend {
		filter = matchFriend(ranges)
	} else if f.position == HopsField {
		filter = matchHops(ranges)
	}
	if p.binding != nil && p.binding.symbolic {
		tokens, hasVariable := tokensBetween(p.text, start, p.next.start)
		if hasVariable && isFriend {
			filter = unbound{IDField, f.Name + " " + tokens}
		} else if hasVariable {
			filter = unbound{f.position, tokens}
		}
	}
	if negated {
		filter = Not{filter}
	}
	return filter, nil
}

// comparison returns the values that it accepts, reading != as =.
func (p *parser) comparison(f field) ([]Range, error) {
	switch {
	case p.accept("EXISTS"):
		return []Range{{}}, nil
	case p.accept("IN"):
		return p.list(f)
	case p.next.is("="), p.next.is("!="):
		p.take()
		return p.equal(f)
	case p.next.is("<"), p.next.is("<="):
		open := p.take().is("<")
		v, err := p.literal(f)
		return upTo(Range{Max: v, MaxOpen: open}), err
	case p.next.is(">"), p.next.is(">="):
		open := p.take().is(">")
		v, err := p.literal(f)
		return []Range{{Min: v, MinOpen: open && v != ""}}, err
	case scan(p.text, p.next.end).is("TO"):
		low, err := p.literal(f)
		if err != nil {
			return nil, err
		}
		p.take()
		high, err := p.literal(f)
		return upTo(Range{Min: low, Max: high}), err
	case p.next.is("WITHIN"):
		return nil, p.errorAt(p.next, "WITHIN needs a place, and %q is of type %s", f.Name, f.Type)
	default:
		return nil, p.expected(fmt.Sprintf("=, !=, <, <=, >, >=, IN, NOT IN, EXISTS or a range with TO after %q", f.Name))
	}
}

// equal returns the range of one value, or none if that is missing.
func (p *parser) equal(f field) ([]Range, error) {
	value := p.literal
	if p.atVariable() && p.next.text == viewerVariable {
		value = p.viewer
	}
	v, err := value(f)
	return upTo(Range{Min: v, Max: v}), err
}

func (p *parser) list(f field) ([]Range, error) {
	if p.atVariable() {
		return p.claimList(f)
	}
	if !p.accept("[") {
		return nil, p.expected(`"["`)
	}
	var ranges []Range
	for first := true; !p.accept("]"); first = false {
		if !first && !p.accept(",") {
			return nil, p.expected(`"," or "]"`)
		}
		one, err := p.equal(f)
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, one...)
	}
	return ranges, nil
}

func (p *parser) literal(f field) (schema.Value, error) {
	if p.atVariable() {
		return p.claim(f)
	}
	if !p.next.isWord() {
		return "", p.expected(fmt.Sprintf("a value for %q", f.Name))
	}
	t := p.take()
	if t.kind == bareToken && inOtherQuotes(t.text) {
		// Taken as it stands, it would match nothing and never say why.
		return "", p.errorAt(t, "values take straight double quotes, not those of %v", t)
	}
	if f.Type == schema.Keyword {
		if t.kind == bareToken && p.next.kind == bareToken && !slices.Contains([]string{"AND", "OR", "TO"}, strings.ToUpper(p.next.text)) {
			return "", p.errorAt(p.next, "found %v after the value %v; put a value that has spaces in straight double quotes, "+
				"commas between values, and AND or OR between conditions", p.next, t)
		}
		// Any string compares with keywords, even one that no document could hold.
		return schema.Value(t.text), nil
	}
	v, err := f.Type.Parse(t.text)
	if err != nil {
		return "", p.errorAt(t, "%v does not fit the %s field %q: %v", t, f.Type, f.Name, err)
	}
	return v, nil
}

// inOtherQuotes reports whether text is quoted as in SQL, or by a keyboard that curls quotes.
func inOtherQuotes(text string) bool {
	const quotes = "'‘’“”„"
	first, size := utf8.DecodeRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text[size:])
	return strings.ContainsRune(quotes, first) && strings.ContainsRune(quotes, last)
}

func (p *parser) take() token {
	t := p.next
	p.next = scan(p.text, t.end)
	return t
}

func (p *parser) accept(text string) bool {
	if !p.next.is(text) {
		return false
	}
	p.take()
	return true
}

func (p *parser) expected(what string) error {
	return p.errorAt(p.next, "expected %s, found %v", what, p.next)
}

func (p *parser) errorAt(t token, format string, args ...any) error {
	return search.Errorf(search.BadFilter, "%s, position %d: %s", p.name, p.position(t), fmt.Sprintf(format, args...))
}

// position counts characters, from 1.
func (p *parser) position(t token) int { return utf8.RuneCountInString(p.text[:t.start]) + 1 }
