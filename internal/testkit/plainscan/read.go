package plainscan

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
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
	rows, err := readLines[object](files.Docs)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		d, err := c.document(row)
		if err != nil {
			return nil, err
		}
		c.Documents = append(c.Documents, d)
	}
	if c.Edges, err = readPairs(files.Edges); err != nil {
		return nil, err
	}
	c.Blocks, err = readPairs(files.Blocks)
	return c, err
}

// ReadChanges reads a file of what Lines returns.
func (c *Corpus) ReadChanges(path string) (changes []Change, err error) {
	lines, err := readLines[struct {
		Op, ID, From, To string
		Doc              object
	}](path)
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		change := Change{Op: line.Op, Document: Document{ID: line.ID + line.From}, To: line.To}
		if line.Doc != nil {
			if change.Document, err = c.document(line.Doc); err != nil {
				return nil, err
			}
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (c *Corpus) document(row object) (Document, error) {
	id, _ := row[c.Schema.ID].(string)
	d := Document{ID: id, Values: make([][]any, len(c.Schema.Fields))}
	for i, f := range c.Schema.Fields {
		if values, isList := row[f.Name].([]any); isList {
			d.Values[i] = values
		} else if row[f.Name] != nil {
			value, err := c.typed(f.Name, row[f.Name])
			if err != nil {
				return d, err
			}
			d.Values[i] = []any{value}
		}
	}
	return d, nil
}

func readLines[T any](path string) (lines []T, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for decoder.More() {
		var line T
		if err := decoder.Decode(&line); err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func readPairs(path string) (pairs [][2]string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, record := range records[1:] {
		pairs = append(pairs, [2]string(record))
	}
	return pairs, nil
}
