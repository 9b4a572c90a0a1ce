package plainscan

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Corpus is the input of a build.
type Corpus struct {
	// SchemaFile is the text that Schema was parsed from.
	SchemaFile []byte
	Schema     *schema.Schema
	// Rule is the tree of the schema's visibility rule.
	Rule Filter
	// Documents may repeat an id, and Edges may repeat or loop.
	Documents []Document
	Edges     [][2]string
	Blocks    [][2]string
	// degreeEdges, unless nil, are the edges as of the last build or compaction. _degree
	// counts these, since changes do not update it.
	degreeEdges [][2]string
}

// Document is one row.
type Document struct {
	ID string
	// Values has an entry per field of the schema, empty for a missing value.
	// Each value is a string, int64, float64, bool or time.Time in UTC.
	Values [][]any
}

// Files are the paths of a written corpus.
type Files struct {
	Schema, Docs, Edges, Blocks string
}

// NewCorpus returns an empty corpus. The schema is given as any value that
// marshals to JSON.
func NewCorpus(schemaValue any) (*Corpus, error) {
	file, err := json.Marshal(schemaValue)
	if err != nil {
		return nil, err
	}
	s, err := schema.Parse("schema.yaml", file)
	if err != nil {
		return nil, err
	}
	return &Corpus{SchemaFile: file, Schema: s}, nil
}

// Add appends a document that has at most one value per field.
func (c *Corpus) Add(id string, values map[string]any) {
	d := Document{ID: id, Values: make([][]any, len(c.Schema.Fields))}
	for name, value := range values {
		d.Values[c.Schema.FieldIndex(name)] = []any{value}
	}
	c.Documents = append(c.Documents, d)
}

// Write saves the corpus in a folder. Edges and blocks have the header "from,to".
func (c *Corpus) Write(dir string) (Files, error) {
	var docs bytes.Buffer
	encoder := json.NewEncoder(&docs)
	for _, d := range c.Documents {
		if err := encoder.Encode(c.row(d)); err != nil {
			return Files{}, err
		}
	}
	files := filesIn(dir)
	return files, errors.Join(
		os.WriteFile(files.Schema, c.SchemaFile, 0o600),
		os.WriteFile(files.Docs, docs.Bytes(), 0o600),
		writePairs(files.Edges, c.Edges),
		writePairs(files.Blocks, c.Blocks),
	)
}

func filesIn(dir string) Files {
	in := func(name string) string { return filepath.Join(dir, name) }
	return Files{in("schema.yaml"), in("docs.jsonl"), in("edges.csv"), in("blocks.csv")}
}

func writePairs(path string, pairs [][2]string) error {
	records := [][]string{{"from", "to"}}
	for _, pair := range pairs {
		records = append(records, pair[:])
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(records); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}

func (c *Corpus) row(d Document) map[string]any {
	row := map[string]any{c.Schema.ID: d.ID}
	for i, f := range c.Schema.Fields {
		if f.Many {
			row[f.Name] = d.Values[i]
		} else if len(d.Values[i]) > 0 {
			row[f.Name] = d.Values[i][0]
		}
	}
	return row
}
