package plainscan

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// ErrForbidden is the answer to a request whose claims do not fit the rule.
var ErrForbidden = errors.New("a claim is absent, empty or of the wrong type")

// Before returns the scanner as a cursor has it, once the index has become now.
func (s *Scanner) Before(now *Scanner) *Scanner {
	older := *s
	older.now = now
	return &older
}

// sight returns the ids of the documents that a request may see.
func (s *Scanner) sight(r search.Request) (map[string]bool, error) {
	rule, err := s.rule(r)
	if err != nil {
		return nil, err
	}
	sees := map[string]bool{}
	for _, d := range s.docs {
		sees[d.ID] = r.Unrestricted || s.passes(rule, d, r.Viewer) && !s.blocks[r.Viewer][d.ID]
	}
	if s.now == nil {
		return sees, nil
	}
	still, err := s.now.sight(r)
	maps.DeleteFunc(sees, func(id string, _ bool) bool { return !still[id] })
	return sees, err
}

var variable = regexp.MustCompile(`(\w+) (\S+|NOT IN) \$(viewer|claims\.\w+)`)

// rule does what the engine must not: it writes the variables out, and reads the
// result as a filter. It knows only rules as Generator.Rule spaces them.
func (s *Scanner) rule(r search.Request) (query.Filter, error) {
	if r.Unrestricted {
		return nil, nil
	}
	fits := true
	text := variable.ReplaceAllStringFunc(s.schema.Visibility, func(comparison string) string {
		parts := variable.FindStringSubmatch(comparison)
		field, operator := parts[1], parts[2]
		if parts[3] == "viewer" {
			return field + " " + operator + " " + quoted(r.Viewer)
		}
		claim, isList := r.Claims[strings.TrimPrefix(parts[3], "claims.")], strings.HasSuffix(operator, "IN")
		entries := []any{claim}
		if isList {
			entries, _ = claim.([]any)
		}
		var literals []string
		for _, entry := range entries {
			literals = append(literals, s.literal(field, entry))
		}
		if fits = fits && len(literals) > 0 && !slices.Contains(literals, ""); isList {
			return field + " " + operator + " [" + strings.Join(literals, ", ") + "]"
		}
		return field + " " + operator + " " + literals[0]
	})
	revealed := *s.schema
	revealed.Fields = slices.Clone(revealed.Fields)
	for i := range revealed.Fields {
		revealed.Fields[i].Hidden = false
	}
	filter, err := query.ParseFilter(&revealed, text)
	if !fits || err != nil {
		return nil, ErrForbidden
	}
	return filter, nil
}

// literal returns nothing for a claim that is no value.
func (s *Scanner) literal(field string, claim any) string {
	is := func(t schema.Type) bool {
		i := s.schema.FieldIndex(field)
		return i >= 0 && s.schema.Fields[i].Type == t
	}
	switch claim := claim.(type) {
	case json.Number:
		if !is(schema.Keyword) {
			return claim.String()
		}
	case string:
		if claim != "" {
			return quoted(claim)
		}
	case bool:
		if is(schema.Bool) {
			return JSON(claim)
		}
	}
	return ""
}

func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
