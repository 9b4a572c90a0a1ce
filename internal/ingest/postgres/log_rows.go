package postgres

import (
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

// rowDecoder takes the watched values from the messages within a transaction.
type rowDecoder struct {
	pending []cdc.Row
	// layouts are by OID.
	layouts map[uint32]layout
	// partitioned is the table that has just been described, if it is one. The description of
	// the partition that has the next row follows it.
	partitioned *watchedTable
}

// layout is a watched relation as the stream last described it.
type layout struct {
	table *watchedTable
	// places has the places of the columns of each of the table's watches.
	places   [][]int
	encoders []rowjson.Encoder
	// isRequired is set for the NOT NULL columns of a partitioned table. A partition's description may
	// have the wrong columns under a column list, so only a NULL shows that its identity lacked one.
	isRequired []bool
}

func (d *rowDecoder) decode(found *inspection, message pglogrepl.Message) error {
	switch m := message.(type) {
	case *pglogrepl.RelationMessage:
		return d.describe(found, m)
	case *pglogrepl.InsertMessage:
		return d.add(m.RelationID, nil, m.Tuple)
	case *pglogrepl.UpdateMessage:
		return d.add(m.RelationID, m.OldTuple, m.NewTuple) // no old row means the same identity
	case *pglogrepl.DeleteMessage:
		return d.add(m.RelationID, m.OldTuple, nil)
	case *pglogrepl.TruncateMessage:
		for _, oid := range m.RelationIDs {
			if t := found.tableOf(oid); t != nil {
				return cdc.UnloggedChangeError(t.name, "truncated")
			}
		}
	}
	return nil
}

// describe takes the message that lists a relation's columns, as they were for the rows that follow.
func (d *rowDecoder) describe(found *inspection, m *pglogrepl.RelationMessage) error {
	if root := d.partitioned; root != nil && m.RelationID != root.family[0].OID {
		d.partitioned = nil
		return checkLoggedIdentity(root, m)
	}
	t := found.tableOf(m.RelationID)
	if t == nil {
		return nil
	}
	l := layout{table: t}
	var names []string
	required := t.family[0].names(func(c column) bool { return c.IsNotNull && t.family[0].IsPartitioned })
	for _, column := range m.Columns {
		l.isRequired = append(l.isRequired, slices.Contains(required, column.Name))
		names = append(names, column.Name)
		l.encoders = append(l.encoders, found.types.encoder(column.DataType))
	}
	for _, watch := range t.watches {
		places, err := found.plan.Watches[watch].FindColumns(names)
		if err != nil {
			return errKeyUnlogged(t)
		}
		l.places = append(l.places, places)
	}
	d.layouts[m.RelationID] = l
	if t.family[0].IsPartitioned {
		d.partitioned = t
		return nil
	}
	return checkLoggedIdentity(t, m)
}

func checkLoggedIdentity(t *watchedTable, m *pglogrepl.RelationMessage) error {
	const inIdentity = 1 // the flag of a column whose old value is logged
	for _, column := range m.Columns {
		if column.Flags&inIdentity == 0 && slices.Contains(t.columns, column.Name) {
			return errKeyUnlogged(t)
		}
	}
	return nil
}

func errKeyUnlogged(t *watchedTable) error {
	return cdc.UnloggedChangeError(t.name, "written to while its replica identity or its publication lacked a watched column")
}

// add takes the versions of a row, of which either may be nil.
func (d *rowDecoder) add(oid uint32, before, after *pglogrepl.TupleData) error {
	d.partitioned = nil
	l := d.layouts[oid]
	for i, places := range l.places {
		for _, version := range []*pglogrepl.TupleData{before, after} {
			if version == nil {
				continue
			}
			values, err := l.values(places, version, before)
			if err != nil {
				return err
			}
			d.pending = append(d.pending, cdc.Row{Watch: l.table.watches[i], Values: values})
		}
	}
	return nil
}

// values reads some columns. An update leaves out the long (TOASTed) values that it did not
// change, but if one is in the identity it comes with an old row that has it.
func (l layout) values(places []int, version, before *pglogrepl.TupleData) ([]cdc.Value, error) {
	values := make([]cdc.Value, len(places))
	for i, place := range places {
		value := version.Columns[place]
		if value.DataType == pglogrepl.TupleDataTypeToast && before != nil {
			value = before.Columns[place]
		}
		switch {
		case value.DataType == pglogrepl.TupleDataTypeNull && !l.isRequired[place]:
		case value.DataType == pglogrepl.TupleDataTypeText:
			values[i] = cdc.NewValue(l.encoders[place](nil, value.Data), database.TextBound+string(value.Data))
		default:
			return nil, errKeyUnlogged(l.table)
		}
	}
	return values, nil
}
