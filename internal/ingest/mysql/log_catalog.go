//go:build ignore

package mysql

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// catalog knows, or asks the server, what the binlog does not say.
type catalog struct {
	conn   *logConn
	tables []followedTable
	edges  edgeTable
	// end is where the binlog ended when the server was inspected.
	end binlogPosition
	// uuid is the server's. MariaDB has none.
	uuid        string
	ignoresCase bool
	// logsCascades is set if the server logs the rows that foreign keys change.
	logsCascades bool
	// deletesCascade is set if deleting a document deletes rows of the edges.
	deletesCascade bool
	// idsCascade is set if changing a document's id changes rows of the edges or blocks.
	idsCascade bool
	warnings   []string
	// charsets caches the character set of each collation, by its id.
	charsets map[uint64]string
}

// variables returns the first two columns of a SHOW, by the first in lower case.
func (c *catalog) variables(show string) (map[string]string, error) {
	rows, err := c.conn.query(show)
	values := map[string]string{}
	for _, row := range rows {
		values[strings.ToLower(row[0])] = row[1]
	}
	return values, err
}

// same compares the names of tables or databases as the server does.
func (c *catalog) same(a, b string) bool {
	return a == b || c.ignoresCase && strings.EqualFold(a, b)
}

// uses returns the roles in which a table is followed: as documents, edges or blocks.
func (c *catalog) uses(name tableName) (uses []cdc.Table) {
	for _, t := range c.tables {
		if c.same(name.table, t.full.table) && c.same(name.database, t.full.database) {
			uses = append(uses, t.Table)
		}
	}
	return uses
}

// The places in a row of SHOW COLUMNS, after the name.
const (
	columnType  = 1
	columnExtra = 5
)

// columns describes a table's columns as they are now.
func (c *catalog) columns(table tableName) ([][]string, error) {
	return c.conn.query("SHOW COLUMNS FROM " + table.quoted())
}

func (c *catalog) charset(collation uint64) (string, error) {
	if name, ok := c.charsets[collation]; ok {
		return name, nil
	}
	// MariaDB lists the ids of its newer collations in the second table only.
	for _, list := range []string{"COLLATIONS", "COLLATION_CHARACTER_SET_APPLICABILITY"} {
		rows, err := c.conn.query(fmt.Sprintf("SELECT CHARACTER_SET_NAME FROM information_schema.%s WHERE ID = %d", list, collation))
		if err != nil {
			return "", err
		}
		if len(rows) > 0 {
			c.charsets[collation] = rows[0][0]
			return rows[0][0], nil
		}
	}
	return "", changelog.Fatalf("the binlog names a collation, number %d, that the server does not know", collation)
}

// toUTF8 has the server convert text, as it does for a snapshot. Its tables differ
// from everyone else's in places, such as the wave dash of Shift JIS.
func (c *catalog) toUTF8(text []byte, charset string) ([]byte, error) {
	extendsASCII := !slices.Contains([]string{"ucs2", "utf16", "utf16le", "utf32", "swe7"}, charset)
	isBeyondASCII := func(r rune) bool { return r >= utf8.RuneSelf }
	if strings.HasPrefix(charset, "utf8") || charset == "binary" || extendsASCII && !bytes.ContainsFunc(text, isBeyondASCII) {
		return text, nil
	}
	rows, err := c.conn.query(fmt.Sprintf("SELECT CONVERT(_%s X'%x' USING utf8mb4)", charset, text))
	if err != nil {
		return nil, err
	}
	return []byte(rows[0][0]), nil
}
