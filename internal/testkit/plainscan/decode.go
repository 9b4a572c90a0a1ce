package plainscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// DecodeResult reads the body of an HTTP answer, and gives its values the types
// that Check expects.
func (c *Corpus) DecodeResult(body []byte) (*search.Result, error) {
	var result search.Result
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	errs := []error{decoder.Decode(&result)}
	retype := func(name string, value any) any {
		value, err := c.typed(name, value)
		errs = append(errs, err)
		return value
	}
	for _, hit := range result.Hits {
		for name, value := range hit.Doc {
			hit.Doc[name] = retype(name, value)
		}
	}
	for name, counts := range result.Facets {
		for i := range counts {
			counts[i].Value = retype(name, counts[i].Value)
		}
	}
	return &result, errors.Join(errs...)
}

func (c *Corpus) typed(name string, value any) (any, error) {
	field := c.Schema.FieldIndex(name)
	if field < 0 {
		return nil, fmt.Errorf("the answer has the unknown field %q", name)
	}
	switch kind := c.Schema.Fields[field].Type; value := value.(type) {
	case json.Number:
		if kind == schema.Int {
			return value.Int64()
		}
		return value.Float64()
	case string:
		if kind == schema.Time {
			return time.Parse(time.RFC3339Nano, value)
		}
	case []any:
		keywords := make([]string, len(value))
		for i, keyword := range value {
			keywords[i], _ = keyword.(string) // anything else then differs from the scan
		}
		return keywords, nil
	}
	return value, nil
}
