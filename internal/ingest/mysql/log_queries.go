package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// This file finds the tables that a query reads. EXPLAIN does not tell: it has aliases in place of
// names, and leaves out tables that the optimiser has dropped or read ahead. So each word that
// could name a table is replaced by absentTable, and the server says whether it misses that.

const absentTable = "tsute_no_such_table"

// checkQueries refuses a source that reads a table whose changes it would miss. The connection
// must have the sql_mode in which the queries run.
func (c *catalog) checkQueries(ctx context.Context, queries conn) error {
	f := tableFinder{conn: queries, catalog: c, listed: map[string][][]string{}, views: map[tableName]string{}}
	read, err := f.tablesOf(ctx, c.plan.Docs.Query)
	if err != nil {
		return err
	}
	for _, name := range read {
		if !c.watchesDocuments(name) {
			return cdc.UnwatchedError(c.shortName(name))
		}
	}
	c.views = f.views
	_, edges, blocks := cdc.Queries(database.MySQL, c.plan.Source)
	for part, query := range map[cdc.Part]string{cdc.Edges: edges, cdc.Blocks: blocks} {
		pairs := c.plan.Pairs(part)
		if pairs.Where == "" {
			continue
		}
		if read, err = f.tablesOf(ctx, query); err != nil {
			return err
		}
		// The first is the table itself. Its other rows are no more allowed than another table's.
		if len(read) > 1 {
			return cdc.ForeignConditionError(pairs.Table, c.shortName(read[1]))
		}
	}
	return nil
}

// watchesDocuments reports whether a table has a watch that gives documents.
func (c *catalog) watchesDocuments(name tableName) bool {
	return slices.ContainsFunc(c.plan.Watches, func(w cdc.Watch) bool {
		return w.Part == cdc.Documents && c.sameTable(c.fullName(w.Table), name)
	})
}

// shortName is a table's name as a source would have it.
func (c *catalog) shortName(name tableName) string {
	if c.server.same(name.database, c.database) {
		return name.table
	}
	return name.database + "." + name.table
}

type tableFinder struct {
	conn    conn
	catalog *catalog
	// listed has the name and the type of each table, by its database.
	listed map[string][][]string
	// views has the query of each view that has been met.
	views map[tableName]string
}

// word is a token of a query, and where it is.
type word struct {
	text       string
	start, end int
}

func wordsOf(sql string) (words []word) {
	for _, match := range tokenPattern.FindAllStringSubmatchIndex(sql, -1) {
		if start, end := match[2], match[3]; start >= 0 {
			words = append(words, word{sql[start:end], start, end})
		}
	}
	return words
}

// tablesOf returns a table for each time that a query names one, also through views.
func (f *tableFinder) tablesOf(ctx context.Context, sql string) (tables []tableName, err error) {
	words := wordsOf(sql)
	for i, w := range words {
		name := tableName{f.catalog.database, unquote(w.text)}
		if i >= 2 && words[i-1].text == "." {
			name.database = unquote(words[i-2].text)
		}
		kind, err := f.kindOf(ctx, name)
		if err != nil {
			return nil, err
		}
		if kind == "" {
			continue
		}
		isRead, err := f.namesTable(ctx, sql, words, w)
		switch {
		case err != nil:
			return nil, err
		case !isRead:
		case kind == "VIEW":
			under, err := f.tablesOfView(ctx, name)
			if err != nil {
				return nil, err
			}
			tables = append(tables, under...)
		default:
			tables = append(tables, name)
		}
	}
	return tables, nil
}

// kindOf returns a table's TABLE_TYPE, or "" if there is no such table.
func (f *tableFinder) kindOf(ctx context.Context, name tableName) (_ string, err error) {
	rows, ok := f.listed[name.database]
	if !ok {
		rows, err = f.conn.rows(ctx, "SELECT TABLE_NAME, TABLE_TYPE FROM information_schema.TABLES WHERE TABLE_SCHEMA = "+textLiteral(name.database))
		f.listed[name.database] = rows
	}
	for _, row := range rows {
		if f.catalog.server.same(row[0], name.table) {
			return row[1], nil
		}
	}
	return "", err
}

// namesTable reports whether one of a query's words is where it reads a table.
func (f *tableFinder) namesTable(ctx context.Context, sql string, words []word, w word) (bool, error) {
	err := f.conn.check(ctx, withAbsentTable(sql, []word{w}))
	code := codeOf(err)
	if err != nil && (code == 0 || slices.Contains(passingErrors, code)) {
		return false, err
	}
	isMissed := code == mysql.ER_NO_SUCH_TABLE || code == mysql.ER_TABLEACCESS_DENIED_ERROR
	if !isMissed || !strings.Contains(err.Error(), absentTable) {
		return false, nil
	}
	// A query that works with the name changed everywhere defines that name itself, in a WITH.
	namesakes := slices.DeleteFunc(slices.Clone(words), func(other word) bool { return unquote(other.text) != unquote(w.text) })
	return f.conn.check(ctx, withAbsentTable(sql, namesakes)) != nil, nil
}

func withAbsentTable(sql string, replaced []word) string {
	for _, w := range slices.Backward(replaced) {
		sql = sql[:w.start] + Quote(absentTable) + sql[w.end:]
	}
	return sql
}

func (f *tableFinder) tablesOfView(ctx context.Context, name tableName) ([]tableName, error) {
	query, err := f.conn.value(ctx, "SELECT VIEW_DEFINITION FROM information_schema.VIEWS"+whereTable(name))
	if err != nil {
		return nil, err
	}
	if query == "" {
		return nil, changelog.Fatalf("the user needs SHOW VIEW on %s, to find out which tables that view reads", name.table)
	}
	// A view may read tables that the user may not, and which would not be listed.
	if err := f.conn.check(ctx, query); err != nil {
		return nil, fmt.Errorf("the view %s: %w", name.table, err)
	}
	f.views[name] = query
	return f.tablesOf(ctx, query)
}
