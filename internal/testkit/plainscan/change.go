package plainscan

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Change is a line of a batch.
type Change struct {
	Op string
	// Document is that of a put or a patch. Otherwise only its ID is set: what is deleted, or
	// where an edge starts.
	Document
	// Sets has the positions of the fields that a patch sets.
	Sets []int
	To   string
	// Weight is that of a link. With 0 the line has none.
	Weight int64
}

// Apply returns the corpus after some changes.
func (c *Corpus) Apply(changes []Change) *Corpus {
	next := *c
	next.Documents = slices.Clone(c.Documents)
	next.Edges = slices.Clone(c.Edges)
	next.Blocks = slices.Clone(c.Blocks)
	if c.degreeEdges == nil {
		next.degreeEdges = append([]Edge{}, c.Edges...)
	}
	for _, change := range changes {
		edge := [2]string{change.ID, change.To}
		isEdge := func(e Edge) bool {
			return e.Ends() == edge || !c.Schema.Graph.Directed && e.Ends() == [2]string{change.To, change.ID}
		}
		switch change.Op {
		case "put":
			next.Documents = append(next.Documents, change.Document)
		case "patch":
			next.patch(change)
		case "delete":
			next.Documents = slices.DeleteFunc(next.Documents, func(d Document) bool { return d.ID == change.ID })
			next.Edges = slices.DeleteFunc(next.Edges, func(e Edge) bool { return e.From == change.ID || e.To == change.ID })
		case "link":
			next.Edges = append(slices.DeleteFunc(next.Edges, isEdge), Edge{change.ID, change.To, change.Weight})
		case "block":
			next.Blocks = append(next.Blocks, edge)
		case "unblock":
			next.Blocks = slices.DeleteFunc(next.Blocks, func(e [2]string) bool { return e == edge })
		case "unlink":
			next.Edges = slices.DeleteFunc(next.Edges, isEdge)
		}
	}
	return &next
}

// patch changes the last row with an id, which is the one that counts.
func (c *Corpus) patch(change Change) {
	for i, d := range slices.Backward(c.Documents) {
		if d.ID != change.ID {
			continue
		}
		values := slices.Clone(d.Values)
		for _, field := range change.Sets {
			values[field] = change.Values[field]
		}
		c.Documents[i].Values = values
		return
	}
}

// Compacted returns the corpus with _degree up to date.
func (c *Corpus) Compacted() *Corpus {
	next := *c
	next.degreeEdges = nil
	return &next
}

// Lines returns changes as JSON Lines.
func (c *Corpus) Lines(changes []Change) ([]byte, error) {
	var lines bytes.Buffer
	for _, change := range changes {
		line := object{"op": change.Op}
		switch change.Op {
		case "put":
			line["doc"] = c.row(change.Document)
		case "patch":
			line["doc"] = c.patchRow(change)
		case "delete":
			line["id"] = change.ID
		default:
			line["from"], line["to"] = change.ID, change.To
		}
		if change.Weight != 0 {
			line["weight"] = change.Weight
		}
		if err := json.NewEncoder(&lines).Encode(line); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
}

// patchRow has only the fields that are set, with null for those that are cleared.
func (c *Corpus) patchRow(change Change) object {
	whole := c.row(change.Document)
	row := object{c.Schema.ID: change.ID}
	for _, i := range change.Sets {
		f := &c.Schema.Fields[i]
		keys := []string{f.Name}
		if f.Type == schema.Place && len(f.From) == 2 {
			keys = f.From
		}
		for _, key := range keys {
			row[key] = whole[key]
		}
	}
	return row
}

// WithPatches returns some changes with half of their puts made into patches.
func (g Generator) WithPatches(changes []Change) []Change {
	changes = slices.Clone(changes)
	for i := range changes {
		if change := &changes[i]; change.Op == "put" && g.oneIn(2) {
			change.Op = "patch"
			change.Sets = g.Perm(len(change.Values))[:g.IntN(len(change.Values))]
		}
	}
	return changes
}

// Changes makes up a batch of n. They concern few people, so that they often undo
// or repeat each other.
func (g Generator) Changes(c *Corpus, n int) []Change {
	people := []string{personID(g.IntN(10))}
	for range 1 + n/2 {
		people = append(people, pick(g, g.document(c).ID, g.document(c).ID, personID(g.IntN(2*len(c.Documents)+20))))
	}
	changes, weighted := make([]Change, n), g.oneIn(2)
	for i, fresh := range g.Refill(c, Size{Documents: n, Words: 3}).Documents {
		change := Change{Op: pick(g, "put", "put", "put", "delete", "link", "link", "link", "link", "unlink", "unlink"), To: pick(g, people...)}
		change.Document = Document{pick(g, people...), fresh.Values}
		switch {
		case change.Op == "put" && len(c.Documents) > 0 && g.oneIn(8):
			change.Document = g.document(c)
		case change.Op == "unlink" && len(c.Edges) > 0 && !g.oneIn(3), change.Op == "link" && len(c.Edges) > 0 && g.oneIn(3):
			edge, first := g.edge(c), pick(g, 0, 0, 1)
			change.ID, change.To = edge[first], edge[1-first]
		}
		if change.Op == "link" && weighted {
			change.Weight = g.weight()
		}
		changes[i] = change
	}
	return changes
}

// With returns the corpus under a schema that has another value for a key.
func (c *Corpus) With(key string, value any) (*Corpus, error) {
	var schemaValue object
	if err := json.Unmarshal(c.SchemaFile, &schemaValue); err != nil {
		return nil, err
	}
	schemaValue[key] = value
	other, err := NewCorpus(schemaValue)
	if err != nil {
		return nil, err
	}
	next := *c
	next.SchemaFile, next.Schema = other.SchemaFile, other.Schema
	return &next, nil
}

// WithRule returns the corpus under a visibility rule or, for the zero Filter, under none.
func (c *Corpus) WithRule(rule Filter) (*Corpus, error) {
	next := *c
	next.Rule = rule
	if rule.Op == "" {
		return next.With("visibility", nil)
	}
	return next.With("visibility", rule.String())
}

// Partition makes up that part of a schema.
func (g Generator) Partition() any {
	return pick(g, object{"by": "region"}, object{"by": "active"}, object{"by": "age"}, object{"by": "seen", "every": "year"}, object{"by": "seen", "every": "month"})
}
