package plainscan

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// printer writes trees as text, choosing at random among the spellings that
// the query language allows: spacing, quotes, parentheses and synonyms.
type printer struct{ Generator }

// newPrinter seeds the choices with the trees themselves. A request therefore has the
// same text each time that it is printed, which its cursor needs.
func newPrinter(trees ...any) printer { return printer{NewGenerator(xxh3.HashString(JSON(trees)))} }

// Text returns the request as the engine takes it.
func (r Request) Text() search.Request {
	p := newPrinter(r.Query, r.Filter, r.Sort)
	text := r.Request
	text.Query = p.query(r.Query)
	text.Filter = p.join(p.filter(r.Filter, 0))
	for _, key := range r.Sort {
		text.Sort = append(text.Sort, p.sortKey(key))
	}
	return text
}

// String returns the filter as the engine takes it.
func (f Filter) String() string {
	p := newPrinter(f)
	return p.join(p.filter(f, 0))
}

func (p printer) space() string { return pick(p, " ", " ", " ", " ", "  ", "\t", "\n", "\u3000") }

func (p printer) query(clauses []Clause) string {
	text := ""
	for _, clause := range clauses {
		for i, term := range clause {
			if i > 0 {
				text += p.space() + "OR"
			}
			text += p.space() + p.term(term)
		}
	}
	// The last phrase needs no closing quote.
	return pick(p, text+p.space(), strings.TrimSpace(text), strings.TrimSuffix(text, `"`))
}

func (p printer) term(t Term) string {
	text := t.Text
	if t.isQuoted() || t.Exclude && p.oneIn(3) {
		text = `"` + text + `"`
	}
	if t.Exclude {
		return "-" + text
	}
	return text
}

func (p printer) sortKey(key SortKey) string {
	switch name := p.name(key.Field); {
	case key.Descending == (name == "_score") && name != closenessField && name != mutualField && p.oneIn(2):
		return name
	case key.Descending:
		return name + ":desc"
	default:
		return name + ":asc"
	}
}

func (p printer) name(field string) string {
	if field == "id" {
		return pick(p, "id", "_id")
	}
	return field
}

// precedence is higher for an operator that binds more tightly. A comparison has none.
var precedence = map[string]int{"OR": 1, "AND": 2, "NOT": 3}

// filter returns the tokens of f as the operand of an operator of some precedence.
// Mostly it has parentheses only if it needs them.
func (p printer) filter(f Filter, outer int) (tokens []string) {
	own := precedence[f.Op]
	switch {
	case f.Op == "":
		return nil
	case own == 0:
		tokens = p.comparison(f, f.Op)
	case f.Op != "NOT":
		tokens = separated(f.Operands, f.Op, func(operand Filter) []string { return p.filter(operand, own) })
	case f.Operands[0].Op == "=" && !p.oneIn(3):
		tokens = p.comparison(f.Operands[0], "!=")
	case f.Operands[0].Op == "IN" && !p.oneIn(3):
		tokens = p.comparison(f.Operands[0], "NOT", "IN")
	default:
		tokens = append([]string{"NOT"}, p.filter(f.Operands[0], own)...)
	}
	if own > 0 && own < outer || p.oneIn(8) {
		return slices.Concat([]string{"("}, tokens, []string{")"})
	}
	return tokens
}

func (p printer) comparison(f Filter, operator ...string) []string {
	name := []string{p.word(p.name(f.Field))}
	value := func(v any) []string { return []string{p.value(v)} }
	values := separated(f.Values, ",", value)
	listIsClaim := len(values) == 1 && strings.HasPrefix(values[0], "$claims.")
	switch {
	case f.Op == "WITHIN":
		number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
		c := f.Circle
		return append(name, "WITHIN", number(c.Radius)+c.Unit, "OF", "[", number(c.Centre[0]), ",", number(c.Centre[1]), "]")
	case f.Op == "TO":
		return slices.Concat(name, separated(f.Values, "TO", value))
	case f.Op == "IN" && !listIsClaim:
		return slices.Concat(name, operator, []string{"["}, values, []string{"]"})
	case f.Field == "_friend" && operator[0] == "=" && f.Values[0] == true && p.oneIn(2):
		return name
	}
	return slices.Concat(name, operator, values)
}

func separated[T any](items []T, separator string, tokensOf func(T) []string) (tokens []string) {
	for i, item := range items {
		if i > 0 {
			tokens = append(tokens, separator)
		}
		tokens = append(tokens, tokensOf(item)...)
	}
	return tokens
}

func (p printer) value(value any) string {
	text := fmt.Sprint(value)
	switch value := value.(type) {
	case Variable:
		return text
	case bool:
		text = pick(p, text, text, text[:1], fmt.Sprint(oneIf(value)))
	case time.Time:
		text = value.Format(time.RFC3339Nano)
		text = pick(p, text, strings.TrimSuffix(text, "T00:00:00Z"), value.In(time.FixedZone("", 9*3600)).Format("2006-01-02 15:04:05.999999999-07"))
	}
	return p.word(text)
}

var (
	bareWord = regexp.MustCompile(`^[\pL\pN_.:+-]+$`)
	escapes  = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// word returns a name or a value, in quotes if it needs them and at times if not.
func (p printer) word(text string) string {
	if bareWord.MatchString(text) && !p.oneIn(4) {
		return text
	}
	return `"` + escapes.Replace(text) + `"`
}

// join puts white space between tokens. Beside a symbol or a quoted word it may leave that out.
func (p printer) join(tokens []string) (text string) {
	isBare := func(token string) bool { return !strings.ContainsAny(token, `()[],=<>"`) }
	for i, token := range tokens {
		if i > 0 && (isBare(tokens[i-1]) && isBare(token) || !p.oneIn(3)) {
			text += p.space()
		}
		text += token
	}
	return text
}
