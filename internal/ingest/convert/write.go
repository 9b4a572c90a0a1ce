package convert

import (
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// AppendDocument writes a document as the row that its schema would read.
func AppendDocument(object []byte, s *schema.Schema, d *schema.Document) ([]byte, error) {
	object, err := appendMember(append(object, '{'), s.ID, d.ID)
	if err != nil {
		return nil, err
	}
	for i, field := range s.Fields {
		values := d.Values[i]
		if len(values) == 0 || field.Name == s.ID {
			continue
		}
		var value any = values
		if !field.Many {
			value = field.Type.Decode(values[0])
		}
		if object, err = appendMember(append(object, ','), field.Name, value); err != nil {
			return nil, err
		}
	}
	return append(object, '}'), nil
}

func appendMember(object []byte, name string, value any) ([]byte, error) {
	object, err := jsontext.AppendQuote(object, name)
	if err != nil {
		return nil, err
	}
	if text, ok := value.(string); ok {
		return jsontext.AppendQuote(append(object, ':'), text)
	}
	encoded, err := json.Marshal(value)
	return append(append(object, ':'), encoded...), err
}
