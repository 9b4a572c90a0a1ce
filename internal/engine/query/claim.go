package query

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// These complete the sentence "the claim is …".
var (
	errAbsent    = errors.New("absent")
	errNotArray  = errors.New("not an array")
	errNoEntries = errors.New("empty")
	errNumber    = errors.New("a number where a string is needed")
)

func refuseClaim(name string, cause error) error {
	if cause == nil {
		return nil
	}
	return search.Errorf(search.Forbidden, "this index shows nothing without the claim %q, which is %w", name, cause)
}

// FindClaim returns the claim of that very name or else, reading the name as a dotted
// path, a value within an object. It returns nil if there is neither.
func FindClaim(claims map[string]any, name string) any {
	if claim, ok := claims[name]; ok {
		return asJSON(claim)
	}
	for i := range len(name) {
		if name[i] != '.' {
			continue
		}
		if inner, ok := asJSON(claims[name[:i]]).(map[string]any); ok {
			return FindClaim(inner, name[i+1:])
		}
	}
	return nil
}

// asJSON converts a claim from the Go API, such as an int or a []string, to the type
// that it would have after decoding from JSON, so that both APIs follow one set of rules.
func asJSON(claim any) (plain any) {
	switch claim.(type) {
	case nil, string, bool, json.Number, []any, map[string]any:
		return claim
	}
	text, err := json.Marshal(claim)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err != nil || decoder.Decode(&plain) != nil {
		return claim
	}
	return plain
}

func claimValue(f field, claim any) (schema.Value, error) {
	t := f.Type
	switch claim := claim.(type) {
	case nil:
		return "", errAbsent
	case string:
		return t.Parse(claim)
	case json.Number:
		// 7 and 7.0 are one number but two keywords, so a number does not fit a keyword
		// field. It does fit the id, as its digits, since many sites number their members.
		if t == schema.Keyword && f.position != IDField {
			return "", errNumber
		}
		return t.Parse(claim.String())
	case bool:
		if t == schema.Bool {
			return t.Parse(strconv.FormatBool(claim))
		}
	}
	return "", fmt.Errorf("not a single %s", t)
}

func claimRanges(f field, claim any) ([]Range, error) {
	entries, isArray := claim.([]any)
	switch {
	case claim == nil:
		return nil, errAbsent
	case !isArray:
		return nil, errNotArray
	case len(entries) == 0:
		return nil, errNoEntries
	}
	ranges := make([]Range, len(entries))
	for i, entry := range entries {
		v, err := claimValue(f, asJSON(entry))
		if err != nil {
			return nil, fmt.Errorf("an array with an entry that is %w", err)
		}
		ranges[i] = Range{Min: v, Max: v}
	}
	return ranges, nil
}
