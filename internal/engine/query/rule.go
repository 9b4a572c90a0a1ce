package query

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

const (
	viewerVariable = "$viewer"
	claimPrefix    = "$claims."
)

// binding gives the variables of a visibility rule their values. They go straight
// into the filter's ranges, and are never read as its text.
type binding struct {
	viewer string
	claims map[string]any
	// checking parses the rule for no request: claims are not looked up, and cannot fail.
	checking bool
	// symbolic, with checking, keeps each comparison with a variable as its text, in an
	// unbound, so that two rules can be compared.
	symbolic bool
	// named gathers the names of the claims that a check comes across.
	named []string
}

// Rule returns the schema's visibility rule as it holds for a request, or nil if
// none does. Its errors give nothing of the rule away but the name of a claim.
func Rule(s *schema.Schema, r *search.Request) (Filter, error) {
	if r.Unrestricted {
		return nil, nil
	}
	rule, err := parseRule(s, &binding{viewer: r.Viewer, claims: r.Claims})
	if err != nil && !search.HasCode(err, search.Forbidden) {
		return nil, search.Errorf(search.Internal, "the index's visibility rule is not valid; a check of its schema by `tsute build` says why")
	}
	return rule, err
}

// CheckRule names the fault in a schema's visibility rule.
func CheckRule(s *schema.Schema) error {
	_, err := parseRule(s, &binding{checking: true})
	return err
}

// RuleClaims names the claims that a schema's visibility rule reads.
func RuleClaims(s *schema.Schema) []string {
	b := &binding{checking: true}
	_, _ = parseRule(s, b) // Rule refuses every search under a faulty one
	return b.named
}

func parseRule(s *schema.Schema, b *binding) (Filter, error) {
	if s.Visibility == "" {
		return nil, nil
	}
	// Unlike a caller's filter, a rule may name hidden fields.
	revealed := schema.Schema{ID: s.ID, Fields: slices.Clone(s.Fields)}
	for i := range revealed.Fields {
		revealed.Fields[i].Hidden = false
	}
	p := parser{name: "visibility", schema: &revealed, text: s.Visibility, next: scan(s.Visibility, 0), binding: b}
	return p.whole()
}

// atVariable is never true in a caller's filter, where $ is plain text.
func (p *parser) atVariable() bool {
	return p.binding != nil && p.next.isVariable()
}

func (t token) isVariable() bool { return t.kind == bareToken && strings.HasPrefix(t.text, "$") }

// comparesViewer reports whether what comes next in a rule tests for being $viewer,
// alone or in a list.
func (p *parser) comparesViewer() bool {
	isViewer := func(t token) bool { return t.kind == bareToken && t.text == viewerVariable }
	t := p.next
	for t.is("=") || t.is("!=") || t.is("NOT") || t.is("IN") {
		t = scan(p.text, t.end)
	}
	inList := t.is("[")
	for inList && t.kind != endToken && t.kind != unclosedToken && !t.is("]") && !isViewer(t) {
		t = scan(p.text, t.end)
	}
	return t != p.next && isViewer(t)
}

// viewer returns the viewer's id as a value of a field, or nothing if it is not one.
func (p *parser) viewer(f field) (schema.Value, error) {
	t := p.take()
	id := p.binding.viewer
	if f.Type == schema.Keyword {
		return schema.Value(id), nil
	}
	if f.Type != schema.Int {
		return "", p.errorAt(t, "%s is an id, which the %s field %q cannot hold", viewerVariable, f.Type, f.Name)
	}
	// Ids are strings, so the viewer 007 must not match the int 7.
	if n, err := strconv.ParseInt(id, 10, 64); err == nil && strconv.FormatInt(n, 10) == id {
		return schema.IntValue(n), nil
	}
	return "", nil
}

func (p *parser) claimName() (string, error) {
	t := p.take()
	if t.text == viewerVariable {
		return "", p.errorAt(t, "%s goes after = or !=, or within [ and ]", viewerVariable)
	}
	name, ok := strings.CutPrefix(t.text, claimPrefix)
	if !ok || name == "" {
		return "", p.errorAt(t, "unknown variable %v: there are %s and %sNAME, and plain text takes double quotes", t, viewerVariable, claimPrefix)
	}
	if p.binding.checking {
		p.binding.named = append(p.binding.named, name)
	}
	return name, nil
}

func (p *parser) claim(f field) (schema.Value, error) {
	name, err := p.claimName()
	if err != nil || p.binding.checking {
		return "", err
	}
	v, err := claimValue(f, FindClaim(p.binding.claims, name))
	return v, refuseClaim(name, err)
}

func (p *parser) claimList(f field) ([]Range, error) {
	name, err := p.claimName()
	if err != nil || p.binding.checking {
		return nil, err
	}
	ranges, err := claimRanges(f, FindClaim(p.binding.claims, name))
	return ranges, refuseClaim(name, err)
}

// RuleFields returns the positions of the fields that the visibility rule reads, in
// ascending order. The id and _friend are not fields. A rule that does not parse
// counts as reading every field.
func RuleFields(s *schema.Schema) (fields []int) {
	rule, err := parseRule(s, &binding{checking: true})
	read := map[int]bool{}
	eachLeaf(rule, false, func(leaf Filter, _ bool) {
		if field, ok := fieldOf(leaf); ok {
			read[field] = true
		}
	})
	for i := range s.Fields {
		if err != nil || read[i] {
			fields = append(fields, i)
		}
	}
	return fields
}

// HidingFields names the fields in which a missing value can pass the rule, as in
// `private != true`. A build that loses the values of such a field shows people who
// were hidden.
func HidingFields(s *schema.Schema) (names []string) {
	rule, _ := parseRule(s, &binding{checking: true}) // a faulty one is nil, and so names no field
	eachLeaf(rule, false, func(leaf Filter, negated bool) {
		field, ok := fieldOf(leaf)
		if ok && negated && !slices.Contains(names, s.Fields[field].Name) {
			names = append(names, s.Fields[field].Name)
		}
	})
	return names
}
