//go:build ignore

package mysql

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"reflect"
	"slices"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// relation is a table as the binlog last described it.
type relation struct {
	description []byte
	layouts     []cdc.Layout
	encoders    []valueEncoder
}

func nameOf(m *replication.TableMapEvent) tableName {
	return tableName{string(m.Schema), string(m.Table)}
}

// describe takes the table map event that precedes the rows of each statement, and names
// the columns as they were then.
func (l *logReader) describe(m *replication.TableMapEvent, event []byte) error {
	name, description := nameOf(m), event[replication.EventHeaderSize:]
	if l.checksums {
		description = description[:len(description)-replication.BinlogChecksumLength]
	}
	uses := l.catalog.uses(name)
	if known := l.relations[name]; len(uses) == 0 || known != nil && bytes.Equal(known.description, description) {
		return nil
	}
	if len(m.ColumnName) == 0 {
		return changelog.Fatalf("%s was written to while binlog_row_metadata was not FULL; start again from a snapshot", uses[0].Name)
	}
	present, err := l.catalog.columns(name)
	if err != nil {
		return err
	}
	r := &relation{description: description}
	for _, t := range uses {
		columns, err := cdc.LoggedLayout(t, m.ColumnNameString(), cdc.Column(present, 0))
		if err != nil {
			return err
		}
		r.layouts = append(r.layouts, columns)
	}
	r.encoders, err = l.catalog.encoders(m, present)
	l.relations[name] = r
	return err
}

// decodeRows saves the work of decoding the rows of tables that are not followed.
func (l *logReader) decodeRows(e *replication.RowsEvent, data []byte) error {
	start, err := e.DecodeHeader(data)
	if err != nil || l.relations[nameOf(e.Table)] == nil {
		return err
	}
	return e.DecodeData(start, data)
}

func (l *logReader) write(e *replication.RowsEvent) error {
	r := l.relations[nameOf(e.Table)]
	if r == nil {
		return nil
	}
	l.noRowsYet = false
	// An update logs each row twice, as it was before and after.
	versions := map[replication.EnumRowsEventType]int{
		replication.EnumRowsEventTypeInsert: 1, replication.EnumRowsEventTypeUpdate: 2, replication.EnumRowsEventTypeDelete: 1,
	}[e.Type()]
	if versions == 0 || slices.ContainsFunc(e.SkippedColumns, func(columns []int) bool { return len(columns) > 0 }) {
		return changelog.Fatalf("a session wrote to %s with a binlog_row_image other than FULL, or with binlog_row_value_options; "+
			"start again from a snapshot", r.layouts[0].Name)
	}
	for rows := range slices.Chunk(e.Rows, versions) {
		var before, after cdc.RowVersion
		if e.Type() != replication.EnumRowsEventTypeInsert {
			before = r.version(rows[0])
		}
		if e.Type() != replication.EnumRowsEventTypeDelete {
			after = r.version(rows[versions-1])
		}
		for _, columns := range r.layouts {
			if l.catalog.idsCascade && columns.HoldsDocuments() && versions == 2 {
				if id := columns.KeyColumns[0]; !reflect.DeepEqual(rows[0][id], rows[1][id]) {
					return cdc.UnloggedChangeError("an id in "+columns.Name, "changed under ON UPDATE CASCADE")
				}
			}
			if err := columns.Write(&l.pending, before, after); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *relation) version(values []any) cdc.RowVersion {
	return func(dst []byte, column int) ([]byte, error) {
		if values[column] == nil {
			return append(dst, "null"...), nil
		}
		return r.encoders[column](dst, values[column])
	}
}

// repack makes an event from inside a compressed transaction look like any other,
// to be parsed again: the library parses it first with no regard to the time zone.
func repack(event []byte, checksum bool) []byte {
	const sizeField = 9
	if !checksum {
		return event
	}
	event = slices.Clone(event)
	binary.LittleEndian.PutUint32(event[sizeField:], uint32(len(event)+replication.BinlogChecksumLength))
	return binary.LittleEndian.AppendUint32(event, crc32.ChecksumIEEE(event))
}
