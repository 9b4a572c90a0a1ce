package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

// Guess returns the commented YAML of a schema that fits the first rows of the
// documents. With no name, the index is named after the first location.
func Guess(ctx context.Context, locations []string, o source.Options, name string, rows int) ([]byte, error) {
	s, err := takeSample(ctx, locations, o, rows)
	if err != nil {
		return nil, err
	}
	if len(s.columns) > 0 && looksWhole.MatchString(s.columns[0].path) && o.Notice != nil {
		o.Notice("the first column is named by a number; if the file has no header, name its columns with the option Columns")
	}
	d := draft{sample: s, name: cmp.Or(name, indexName(locations[0]))}
	best := 0
	for _, c := range s.columns {
		if rank, doubt := s.rankAsID(c); rank > best {
			best, d.id, d.idNote = rank, c, doubt
		}
	}
	if d.id == nil {
		return nil, errors.New("no column can be the id, which needs a value in every row and a different one for each document")
	}
	s.pairParts()
	for _, c := range s.columns {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if c.nested && len(c.cells) == 0 {
			continue
		}
		g := guessField(c)
		// A handle or a name that serves as the id is still searched for.
		isName := g.isText() && (c.heading.kind != noName || c.looksLikeNames())
		if c != d.id || isName {
			d.fields = append(d.fields, g)
		}
	}
	d.joinParts()
	d.joinPlaces()
	d.chooseMainName()
	d.ensureSearched()
	d.nameFields()
	d.keepLimits()
	return d.yaml(), nil
}

// draft is a guessed schema.
type draft struct {
	*sample
	name   string
	id     *column
	idNote string
	fields []*guess
}

var notInIndexName = regexp.MustCompile(`[^a-z0-9]+`)

func indexName(location string) string {
	base, _, _ := strings.Cut(filepath.Base(location), ".")
	name := strings.Trim(notInIndexName.ReplaceAllString(strings.ToLower(base), "-"), "-")
	// A database's URL may hold a password.
	if database.Is(location) || schema.CheckName(name) != nil {
		return "people"
	}
	return name
}

// rankAsID rates a column as the id, from 0 for one that cannot be it. A name such as id
// or user_id counts for most, and then having a different value in every row.
func (s *sample) rankAsID(c *column) (rank int, doubt string) {
	// The JSON of an array or of a bool starts with one of these bytes.
	unfit := func(cell []byte) bool {
		return len(cell) > schema.MaxIDBytes || strings.IndexByte("[tf", cell[0]) >= 0
	}
	different := distinct(c.texts)
	if c.nested || strings.TrimSpace(c.path) == "" || 2*different <= s.rows || slices.ContainsFunc(c.cells, unfit) || c.secret() {
		return 0, ""
	}
	missing := s.rows - len(c.cells)
	repeated := len(c.cells) - different
	perfect := missing <= 0 && repeated == 0
	switch {
	case missing > 0:
		doubt = fmt.Sprintf("missing in %d of the rows, which a build will refuse", missing)
	case repeated > 0:
		doubt = fmt.Sprintf("repeated in %d of the rows; the last row with an id is the one kept", repeated)
	}
	// The ids of other things, such as company.id, are unique only by chance.
	topLevel := c.name.leaf == c.name.path
	switch n := c.name; {
	case topLevel && n.is(namedID) && perfect:
		return 9, ""
	case namedPersonID.MatchString(n.path) && perfect:
		return 8, ""
	case topLevel && n.is(namedID), namedPersonID.MatchString(n.path):
		return 7, doubt
	case c.contact() && perfect:
		return 1, "looks like contact details, and whoever searches sees the id"
	case c.contact():
		return 0, ""
	case n.is(namedCode) && !n.is(namedPostcode) && perfect:
		return 6, ""
	case n.is(namedHandle) && perfect:
		return 5, ""
	case n.is(namedCode) && !n.is(namedPostcode), n.is(namedHandle):
		return 4, doubt
	case perfect:
		return 2, "unique in the sample, but is it what the edges call a document?"
	}
	return 0, ""
}

// plainName needs no quotes in a filter, a URL or a list of facets.
var plainName = regexp.MustCompile(`^\pL[\pL\pM\pN_]*$`)

// nameFields gives each field its column's name or, failing that, a plain one like it.
func (d *draft) nameFields() {
	// In a request, id stands for the id column, and the others are operators.
	taken := map[string]bool{"id": true, "and": true, "or": true, "not": true, "in": true, "to": true}
	for _, g := range d.fields {
		if path := g.column.path; g.parts == nil && plainName.MatchString(path) && !taken[strings.ToLower(path)] {
			g.field.Name = path
			taken[strings.ToLower(path)] = true
		}
	}
	taken[d.id.path] = true
	for _, g := range d.fields {
		if g.field.Name != "" {
			continue
		}
		base := strings.Join(words(g.column.path), "_")
		switch {
		case g.parts != nil && g.field.Type == schema.Place:
			base = cmp.Or(g.column.placeName(), "place")
		case g.parts != nil:
			base = joinedName(g.column.heading, taken)
		}
		if !plainName.MatchString(base) {
			base = strings.TrimSuffix("column_"+base, "_")
		}
		name := base
		for n := 2; taken[name]; n++ {
			name = base + "_" + strconv.Itoa(n)
		}
		g.field.Name = name
		taken[name] = true
	}
}

// joinedName is what to call the field that joins the parts of a name.
func joinedName(h heading, taken map[string]bool) string {
	name := [...]string{written: "name", kana: "reading", romaji: "romaji"}[h.script]
	switch {
	case h.owner != "" && (h.kind == relative || taken[name]):
		return strings.Join(append(words(h.owner), name), "_")
	case taken[name]:
		return "joined_" + name
	}
	return name
}

// keepLimits comments out the fields that a schema has no room for.
func (d *draft) keepLimits() {
	fields, searched := 0, 0
	for _, g := range d.fields {
		switch {
		case g.omitted:
		case fields == schema.MaxFields:
			g.omit(fmt.Sprintf("past the limit of %d fields", schema.MaxFields))
		case g.field.IsSearched() && searched == schema.MaxSearchedFields:
			g.omit(fmt.Sprintf("past the limit of %d searched fields", schema.MaxSearchedFields))
		case g.field.IsSearched():
			fields++
			searched++
		default:
			fields++
		}
	}
}
