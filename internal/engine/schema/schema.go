// Package schema describes an index: its fields, their typed values, and how
// its documents are ranked. It loads and checks the schema file (load.go), encodes
// values so that they sort as bytes (value.go), and parses them from text, both in their
// plain forms (parse.go) and as people write them in input files (format.go).
package schema

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Type is the type of a field.
type Type string

// The field types.
const (
	Name    Type = "name"
	Text    Type = "text"
	Keyword Type = "keyword"
	Int     Type = "int"
	Float   Type = "float"
	Bool    Type = "bool"
	Time    Type = "time"
	Place   Type = "place"
)

// IsText reports whether values of the type are searched and never compared. A name is
// text that forgives.
func (t Type) IsText() bool { return t == Text || t == Name }

// DegreeField is the name by which a signal refers to a person's number of friends.
const DegreeField = "_degree"

// Schema is a validated schema with every default filled in. Its JSON form is
// what a manifest stores.
type Schema struct {
	Name string `json:"name"`
	// ID is the input column that identifies a document.
	ID string `json:"id"`
	// AsOf is "now" for recency. Zero means the time of each build.
	AsOf time.Time `json:"as_of,omitzero"`
	// Fields are in the order of the schema file.
	Fields []Field `json:"fields"`
	// Synonyms has groups of folded phrases. In name fields, each finds the others of its group.
	Synonyms [][]string `json:"synonyms,omitempty"`
	Ranking  Ranking    `json:"ranking"`
	Graph    Graph      `json:"graph"`
	// Visibility is the filter that every search must pass, if any. The query
	// package reads and checks it.
	Visibility string `json:"visibility,omitempty"`
	// Partition is nil if documents are placed by their ids alone.
	Partition *Partition `json:"partition,omitempty"`
	// Retention is nil if documents are kept for ever.
	Retention *Retention `json:"retention,omitempty"`
}

// Retention has compaction drop the documents whose time is further back than Keep.
type Retention struct {
	Field string        `json:"field"`
	Keep  time.Duration `json:"keep"`
}

// Field is one column of the documents.
type Field struct {
	Name      string  `json:"name"`
	Type      Type    `json:"type"`
	Weight    float64 `json:"weight,omitempty"`
	Many      bool    `json:"many,omitempty"`
	Separator string  `json:"separator,omitempty"`
	Hidden    bool    `json:"hidden,omitempty"`
	// Searchable says that a query also finds the values of a keyword field.
	Searchable bool `json:"searchable,omitempty"`
	// From and Format describe the input, of a build and of later changes.
	From   Columns `json:"from,omitempty"`
	Format Format  `json:"format,omitempty"`
}

// IsSearched reports whether a query looks in the field.
func (f *Field) IsSearched() bool { return f.Type.IsText() || f.Searchable }

// Ranking says how a hit is scored.
type Ranking struct {
	Weights Weights  `json:"weights"`
	Signals []Signal `json:"signals,omitempty"`
	Boosts  []Boost  `json:"boosts,omitempty"`
}

// Weights balance the parts of a score.
type Weights struct {
	Static float64 `json:"static"`
	Graph  float64 `json:"graph"`
	Text   float64 `json:"text"`
	Exact  float64 `json:"exact"`
}

// Signal is one part of the static score. Exactly one of Half, HalfLife and
// Values is set.
type Signal struct {
	Field    string        `json:"field"`
	Weight   float64       `json:"weight"`
	Half     float64       `json:"half,omitempty"`
	HalfLife time.Duration `json:"half_life,omitempty"`
	// Values is keyed by text that the field's Type.Parse accepts.
	Values map[string]float64 `json:"values,omitempty"`
}

// Boost rewards a hit for being like the viewer. Exactly one of Same and Near is set.
type Boost struct {
	// Same names a field in which the two must share a value.
	Same string `json:"same,omitempty"`
	// Near names a place. A hit that is Half metres from the viewer's earns half of the weight.
	Near   string  `json:"near,omitempty"`
	Half   float64 `json:"half,omitempty"`
	Weight float64 `json:"weight"`
}

// Field names the field in which the boost compares a hit with the viewer.
func (b *Boost) Field() string { return cmp.Or(b.Same, b.Near) }

// Graph holds the parameters of the closeness scorer.
type Graph struct {
	Directed  bool     `json:"directed"`
	Alpha     uint32   `json:"alpha"`
	Keep      []uint32 `json:"keep"`
	MaxFanout uint32   `json:"max_fanout"`
	// Scorer is the path of a plug-in, from the schema file's folder. It means
	// nothing on another machine, so a manifest holds the module instead.
	Scorer string `json:"-"`
}

// Document is one row that fits a schema.
type Document struct {
	ID string
	// Values has an entry per field of the schema: empty when the value is
	// missing, and longer than one only for a many field.
	Values [][]Value
}

// FieldIndex returns the position of the named field, or -1.
func (s *Schema) FieldIndex(name string) int {
	for i := range s.Fields {
		if s.Fields[i].Name == name {
			return i
		}
	}
	return -1
}

// AllSearchedFields stands for all of them, where each of the SearchedFields has a bit.
const AllSearchedFields = ^uint64(0)

// SearchedFields returns the positions of the fields that a query looks in. The text index
// numbers those fields by their places in this list.
func (s *Schema) SearchedFields() (positions []int) {
	for i := range s.Fields {
		if s.Fields[i].IsSearched() {
			positions = append(positions, i)
		}
	}
	return positions
}

// NameFields has a bit for each of the SearchedFields that is a name.
func (s *Schema) NameFields() uint64 {
	return s.searchedBits(func(f *Field) bool { return f.Type == Name })
}

// ManyFields has a bit for each of the SearchedFields that has many values.
func (s *Schema) ManyFields() uint64 {
	return s.searchedBits(func(f *Field) bool { return f.Many })
}

func (s *Schema) searchedBits(wanted func(*Field) bool) (bits uint64) {
	bit := uint64(1)
	for i := range s.Fields {
		f := &s.Fields[i]
		if !f.IsSearched() {
			continue
		}
		if wanted(f) {
			bits |= bit
		}
		bit <<= 1
	}
	return bits
}

// Equal reports whether a manifest would store two schemas alike.
func Equal(a, b *Schema) bool {
	x, _ := json.Marshal(a) // a schema holds nothing that can fail
	y, _ := json.Marshal(b)
	return bytes.Equal(x, y)
}

// Digest is the same for schemas that are Equal. Stores keep it, so a release that changes it
// makes every follower take its schema file for edited.
func (s *Schema) Digest() string {
	encoded, _ := json.Marshal(s) // a schema holds nothing that can fail
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

// SameValues reports whether two schemas have the same fields, of the same types and in
// the same order, so that a Document of one is also a Document of the other.
func SameValues(a, b *Schema) bool {
	return slices.EqualFunc(a.Fields, b.Fields, func(f, g Field) bool { return f.Name == g.Name && f.Type == g.Type && f.Many == g.Many })
}

// ReadAlike reports whether two schemas make the same document of any row.
func ReadAlike(a, b *Schema) bool {
	return a.ID == b.ID && SameValues(a, b) && slices.EqualFunc(a.Fields, b.Fields, func(f, g Field) bool {
		return slices.Equal(f.Columns(), g.Columns()) && f.Format == g.Format && f.Separator == g.Separator
	})
}

// CheckReferences is for a schema that was read from a manifest, and so has not been
// through Parse. It checks that each signal, boost, partition and retention names a field
// that exists and has a fitting type, since the code that uses them would otherwise panic.
func (s *Schema) CheckReferences() (err error) {
	need := func(name string, types ...Type) {
		if i := s.FieldIndex(name); i < 0 || !slices.Contains(types, s.Fields[i].Type) {
			err = fmt.Errorf("its schema has no field %.80q of a type among %v", name, types)
		}
	}
	columns := []Type{Keyword, Int, Float, Bool, Time}
	for _, signal := range s.Ranking.Signals {
		switch {
		case signal.HalfLife > 0:
			need(signal.Field, Time)
		case signal.Field == DegreeField:
		case signal.Half > 0:
			need(signal.Field, Int, Float)
		default:
			need(signal.Field, columns...)
		}
	}
	for _, boost := range s.Ranking.Boosts {
		if boost.Near != "" {
			need(boost.Field(), Place)
		} else {
			need(boost.Field(), columns...)
		}
	}
	if p := s.Partition; p != nil && p.Every != "" {
		need(p.By, Time)
	} else if p != nil {
		need(p.By, columns...)
	}
	if s.Retention != nil {
		need(s.Retention.Field, Time)
	}
	return err
}
