package plainscan

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// ReadCorpus reverses Corpus.Write.
func ReadCorpus(dir string) (*Corpus, error) {
	files := filesIn(dir)
	schemaFile, err := os.ReadFile(files.Schema)
	if err != nil {
		return nil, err
	}
	c, err := NewCorpus(json.RawMessage(schemaFile))
	if err != nil {
		return nil, err
	}
	rows, err := readJSON[object](files.Docs)
	if err != nil {
		return nil, err
	}
	if c.Edges, err = readEdges(files.Edges); err != nil {
		return nil, err
	}
	blocks, err := readEdges(files.Blocks)
	if err != nil {
		return nil, err
	}
	for _, block := range blocks {
		c.Blocks = append(c.Blocks, block.Ends())
	}
	return c, c.addRows(rows)
}

// addRows appends the documents that readJSON has read.
func (c *Corpus) addRows(rows []object) error {
	for _, row := range rows {
		d, err := c.document(row)
		if err != nil {
			return err
		}
		c.Documents = append(c.Documents, d)
	}
	return nil
}

// ReadChanges reads a file of what Lines returns.
func (c *Corpus) ReadChanges(path string) (changes []Change, err error) {
	lines, err := readJSON[struct {
		Op, ID, From, To string
		Weight           int64
		Doc              object
	}](path)
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		change := Change{Op: line.Op, Document: Document{ID: line.ID + line.From}, To: line.To, Weight: line.Weight}
		if line.Op == "patch" {
			change.Sets = c.fieldsIn(line.Doc)
		}
		if line.Doc != nil {
			if change.Document, err = c.document(line.Doc); err != nil {
				return nil, err
			}
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// fieldsIn returns the fields for which a row has a key, even if its value is null.
func (c *Corpus) fieldsIn(row object) (fields []int) {
	for i, f := range c.Schema.Fields {
		key := f.Name
		if f.Type == schema.Place && len(f.From) == 2 {
			key = f.From[0]
		}
		if _, has := row[key]; has {
			fields = append(fields, i)
		}
	}
	return fields
}

func (c *Corpus) document(row object) (Document, error) {
	id, _ := row[c.Schema.ID].(string)
	d := Document{ID: id, Values: make([][]any, len(c.Schema.Fields))}
	for i, f := range c.Schema.Fields {
		if f.Type == schema.Place && len(f.From) == 2 && row[f.From[0]] != nil {
			row[f.Name] = []any{row[f.From[0]], row[f.From[1]]}
		}
		if values, isList := row[f.Name].([]any); isList && f.Many {
			d.Values[i] = values
		} else if row[f.Name] != nil {
			value, err := c.typed(f.Name, row[f.Name])
			if err != nil {
				return d, err
			}
			if place, isPlace := value.([]float64); isPlace {
				value = Place(place)
			}
			d.Values[i] = []any{value}
		}
	}
	return d, nil
}

// readJSON returns the values that follow each other in a file, with their numbers as json.Number.
func readJSON[T any](path string) (values []T, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for decoder.More() {
		var value T
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func readEdges(path string) (edges []Edge, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, record := range records[1:] {
		edge := Edge{From: record[0], To: record[1]}
		if len(record) > 2 && record[2] != "" {
			if edge.Weight, err = strconv.ParseInt(record[2], 10, 64); err != nil {
				return nil, err
			}
		}
		edges = append(edges, edge)
	}
	return edges, nil
}

// DecodeResult reads the body of an HTTP answer, and gives its values the types
// that Check expects.
func (c *Corpus) DecodeResult(body []byte) (*search.Result, error) {
	var result search.Result
	err := decode(body, &result)
	errs := []error{err}
	for _, hit := range result.Hits {
		errs = append(errs, c.retype(hit.Doc))
		if hit.Graph != nil {
			errs = append(errs, c.retypePeople(hit.Graph.People))
		}
	}
	for name, counts := range result.Facets {
		for i := range counts {
			counts[i].Value, err = c.typed(name, counts[i].Value)
			errs = append(errs, err)
		}
	}
	for name, stats := range result.Stats {
		least, minErr := c.typed(name, stats.Min)
		greatest, maxErr := c.typed(name, stats.Max)
		result.Stats[name] = search.Stats{Min: least, Max: greatest}
		errs = append(errs, minErr, maxErr)
	}
	return &result, errors.Join(errs...)
}

// DecodePath is DecodeResult for a path.
func (c *Corpus) DecodePath(body []byte) (*search.Path, error) {
	var path search.Path
	if err := decode(body, &path); err != nil {
		return nil, err
	}
	return &path, c.retypePeople(path.People)
}

func decode(body []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func (c *Corpus) retypePeople(people []search.Person) error {
	for _, person := range people {
		if err := c.retype(person.Doc); err != nil {
			return err
		}
	}
	return nil
}

func (c *Corpus) retype(doc object) (err error) {
	for name, value := range doc {
		if doc[name], err = c.typed(name, value); err != nil {
			return err
		}
	}
	return nil
}

func (c *Corpus) typed(name string, value any) (any, error) {
	if number, isNumber := value.(json.Number); isNumber && (name == hopsField || name == mutualField) {
		return number.Int64()
	}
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
		if kind == schema.Place {
			var degrees []float64
			err := json.Unmarshal([]byte(JSON(value)), &degrees)
			return degrees, err
		}
		keywords := make([]string, len(value))
		for i, keyword := range value {
			keywords[i], _ = keyword.(string) // anything else then differs from the scan
		}
		return keywords, nil
	}
	return value, nil
}
