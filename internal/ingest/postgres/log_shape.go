package postgres

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// sourceShape is the part of the catalog that matters here. The log says nothing of ALTER TABLE,
// so each position carries the shape. Comparing that with the catalog shows a change even if it
// was made while no follower was running.
type sourceShape struct {
	// Tables are by their names in the source.
	Tables map[string]tableShape `json:"tables"`
	// Ends are the columns of the edges, which may have been found by their places.
	Ends []string `json:"ends,omitempty"`
	// Definitions is a hash of the views, policies and functions that the queries use.
	Definitions uint64 `json:"definitions,string"`
}

type tableShape struct {
	OID     uint32                 `json:"oid"`
	File    uint32                 `json:"file"`
	Columns map[string]columnShape `json:"columns"`
	// Parts has the file of each partition or heir, by its OID.
	Parts map[uint32]uint32 `json:"parts,omitempty"`
	// Origins are those in the publication, of the table and of each heir.
	Origins []uint32 `json:"origins"`
}

// columnShape is a column's number, type and version. It is an array to keep positions short.
type columnShape [3]uint32

func (s sourceShape) String() string {
	text, _ := json.Marshal(s) // it has nothing that cannot be
	return string(text)
}

// parseShape returns a shape with no tables for a position that has none.
func parseShape(text string) (*sourceShape, error) {
	var s sourceShape
	if text != "" && json.Unmarshal([]byte(text), &s) != nil {
		return nil, cdc.ForeignPositionError(text)
	}
	return &s, nil
}

func (found *inspection) presentShape() sourceShape {
	s := sourceShape{Tables: map[string]tableShape{}, Ends: found.plan.Edges.Columns, Definitions: xxh3.HashString(found.reads.definitions())}
	for _, t := range found.tables {
		root := t.family[0]
		shape := tableShape{OID: root.OID, File: root.File, Columns: map[string]columnShape{}, Parts: map[uint32]uint32{}}
		for _, c := range root.Columns {
			shape.Columns[c.Name] = columnShape{c.Number, c.Type, c.Version}
		}
		for _, part := range t.family[1:].leaves() {
			shape.Parts[part.OID] = part.File
		}
		for _, f := range t.family.published() {
			shape.Origins = append(shape.Origins, found.publication.origin(f[0].OID))
		}
		s.Tables[t.name] = shape
	}
	return s
}

// checkSince fails if what the queries give may have changed, since an earlier shape, in a way that the log lacks.
func (found *inspection) checkSince(ctx context.Context, s *session, earlier sourceShape) error {
	isKnown := earlier.Tables != nil
	for _, t := range found.tables {
		if isKnown {
			if err := found.checkTableSince(ctx, s, t, earlier.Tables[t.name]); err != nil {
				return err
			}
		}
		for _, f := range t.family.published() {
			if !found.publication.gives(f[0], t.columns) {
				return found.errUnpublished(t)
			}
		}
	}
	switch {
	case isKnown && !slices.Equal(earlier.Ends, found.shape.Ends):
		return cdc.UnloggedChangeError(found.plan.Edges.Table, "given other columns for its ends")
	case isKnown && earlier.Definitions != found.shape.Definitions:
		return cdc.UnloggedChangeError("a view, a policy or a function that the source uses", "changed")
	}
	return nil
}

func (found *inspection) errUnpublished(t *watchedTable) error {
	return cdc.UnloggedChangeError(t.name, "left out of the publication "+found.publication.name)
}

func (found *inspection) checkTableSince(ctx context.Context, s *session, t *watchedTable, before tableShape) error {
	now := found.shape.Tables[t.name]
	switch {
	case before.OID == 0:
		return cdc.UnloggedChangeError(t.name, "not followed until now")
	case before.OID != now.OID:
		return cdc.UnloggedChangeError(t.name, "replaced by another table")
	}
	for _, name := range union(slices.Sorted(maps.Keys(before.Columns)), t.family[0].allNames()) {
		if verb := columnChange(before.Columns[name], now.Columns[name], before.File != now.File); verb != "" && found.readsColumn(t, name) {
			return cdc.UnloggedChangeError(t.name+"."+name, verb)
		}
	}
	if err := found.checkPartsSince(ctx, s, t, before); err != nil {
		return err
	}
	if !slices.Equal(before.Origins, now.Origins) {
		return found.errUnpublished(t)
	}
	return nil
}

// columnChange says what has been done to the column of some name, if that may have changed its values.
func columnChange(before, now columnShape, wasTableRewritten bool) string {
	const number, dataType, version = 0, 1, 2
	switch {
	case before[number] == 0:
		return "added"
	case now[number] == 0:
		return "dropped or renamed"
	case before[number] != now[number]:
		return "replaced"
	case before[dataType] != now[dataType]:
		return "given another type"
	case before[version] != now[version] && wasTableRewritten: // as by ALTER COLUMN with USING
		return "rewritten"
	}
	return ""
}

func (found *inspection) readsColumn(t *watchedTable, name string) bool {
	return cdc.Mentions(found.reads.definitions(), name) ||
		slices.ContainsFunc(t.watches, func(watch int) bool { return found.plan.Reads(found.plan.Watches[watch], name) })
}

// checkPartsSince fails if a partition or an heir has lost its rows, or a new one may have brought
// some. The log has no TRUNCATE of a single partition, but that gives it another file.
func (found *inspection) checkPartsSince(ctx context.Context, s *session, t *watchedTable, before tableShape) error {
	for oid, file := range before.Parts {
		if found.shape.Tables[t.name].Parts[oid] != file {
			return cdc.UnloggedChangeError("a partition or an heir of "+t.name, "detached, dropped, truncated or rewritten")
		}
	}
	wasTreeAttached := slices.ContainsFunc(t.family[1:], func(r relation) bool { return r.IsPartitioned && r.WasAttached })
	for _, part := range t.family[1:].leaves() {
		switch {
		case before.Parts[part.OID] != 0:
		case !t.family[0].IsPartitioned:
			return cdc.UnloggedChangeError(t.name, "given an heir")
		case part.WasAttached || wasTreeAttached:
			size, err := queryOne[struct{ Bytes int64 }](ctx, s, "SELECT pg_relation_size($1::regclass) AS bytes", part.Name)
			if err != nil {
				return err
			}
			if size.Bytes > 0 {
				return cdc.UnloggedChangeError(t.name, "given a partition that has rows")
			}
		}
	}
	return nil
}
