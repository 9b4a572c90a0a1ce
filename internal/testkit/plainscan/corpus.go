package plainscan

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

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
	Edges     []Edge
	Blocks    [][2]string
	// degreeEdges, unless nil, are the edges as of the last build or compaction. _degree
	// counts these, since changes do not update it.
	degreeEdges []Edge
}

// Edge is a friendship as the input has it.
type Edge struct {
	From, To string
	// Weight may be 0, or more than the most that counts.
	Weight int64
}

// Ends returns the ids that an edge joins.
func (e Edge) Ends() [2]string { return [2]string{e.From, e.To} }

// Unweighted returns an edge for each pair of ids.
func Unweighted(pairs [][2]string) (edges []Edge) {
	for _, pair := range pairs {
		edges = append(edges, Edge{From: pair[0], To: pair[1]})
	}
	return edges
}

// Document is one row.
type Document struct {
	ID string
	// Values has an entry per field of the schema, empty for a missing value.
	// Each value is a string, int64, float64, bool, Place or time.Time in UTC.
	Values [][]any
}

// Files are the paths of a written corpus.
type Files struct {
	Schema, Docs, Edges, Blocks string
	// EdgeWeight is the column of Edges that has the weights. It is empty if there are none.
	EdgeWeight string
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

// Write saves the corpus in a folder. Edges and blocks have the columns "from" and "to".
func (c *Corpus) Write(dir string) (Files, error) {
	var docs bytes.Buffer
	encoder := json.NewEncoder(&docs)
	for _, d := range c.Documents {
		if err := encoder.Encode(c.row(d)); err != nil {
			return Files{}, err
		}
	}
	files := filesIn(dir)
	if slices.ContainsFunc(c.Edges, func(e Edge) bool { return e.Weight != 0 }) {
		files.EdgeWeight = "weight"
	}
	return files, errors.Join(
		os.WriteFile(files.Schema, c.SchemaFile, 0o600),
		os.WriteFile(files.Docs, docs.Bytes(), 0o600),
		writeEdges(files.Edges, c.Edges, files.EdgeWeight),
		writeEdges(files.Blocks, Unweighted(c.Blocks), ""),
	)
}

func filesIn(dir string) Files {
	in := func(name string) string { return filepath.Join(dir, name) }
	return Files{Schema: in("schema.yaml"), Docs: in("docs.jsonl"), Edges: in("edges.csv"), Blocks: in("blocks.csv")}
}

func writeEdges(path string, edges []Edge, weightColumn string) error {
	columns := 2
	if weightColumn != "" {
		columns = 3
	}
	records := [][]string{[]string{"from", "to", weightColumn}[:columns]}
	for i, e := range edges {
		weight := strconv.FormatInt(e.Weight, 10)
		// A missing weight means the same as 0, so both are written.
		if e.Weight == 0 && i%2 == 0 {
			weight = ""
		}
		records = append(records, []string{e.From, e.To, weight}[:columns])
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
		switch {
		case f.Many:
			row[f.Name] = d.Values[i]
		case len(d.Values[i]) == 0: // a missing value has no key
		case f.Type == schema.Place && len(f.From) == 2:
			place := d.Values[i][0].(Place)
			row[f.From[0]], row[f.From[1]] = place[0], place[1]
		default:
			row[f.Name] = d.Values[i][0]
		}
	}
	return row
}
