package mysql

import (
	"context"
	"slices"
	"strings"

	driver "github.com/go-sql-driver/mysql"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// tableName is a table's name and that of its database.
type tableName struct{ database, table string }

func (n tableName) quoted() string { return Quote(n.database) + "." + Quote(n.table) }

// table is one that is watched, or from which a foreign key cascades to one that is.
type table struct {
	name    tableName
	columns []column
	keys    []foreignKey
	// generated has the definition of each generated column, by its name.
	generated map[string]string
	// watches are those of the plan that name this table.
	watches []cdc.Watch
	rules   []rule
}

func (t *table) columnNames() []string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	return names
}

// catalog knows, or asks the server, what the binlog does not say. It has the tables as they
// were when it was loaded, which may be later than the event that is being read.
type catalog struct {
	conn   conn
	server *server
	plan   *cdc.Plan
	// database is the URL's.
	database string
	// views are those that the query of the documents reads, with their queries.
	views  map[tableName]string
	tables []*table
	// loaded is the binlog as it was just after loading.
	loaded logStatus
}

func (c *catalog) connect(ctx context.Context, config *driver.Config) (err error) {
	// These make SHOW CREATE TABLE complete, and always quoted in the same way.
	const wholeDefinitions = "SET sql_mode = '', sql_quote_show_create = 1 /*!80030 , show_gipk_in_create_table_and_information_schema = ON */"
	config = config.Clone()
	config.ReadTimeout = cdc.SilenceLimit
	if c.conn, err = connect(ctx, config, wholeDefinitions); err != nil {
		return err
	}
	identity, err := c.conn.value(ctx, identityQuery)
	if err != nil {
		return err
	}
	return c.server.checkIdentity(identity)
}

// fullName takes a table's name as a source has it.
func (c *catalog) fullName(name string) tableName {
	if database, rest, ok := strings.Cut(name, "."); ok {
		return tableName{database, rest}
	}
	return tableName{c.database, name}
}

func (c *catalog) sameTable(a, b tableName) bool {
	return c.server.same(a.table, b.table) && c.server.same(a.database, b.database)
}

// find returns nil for a table whose rows do not matter.
func (c *catalog) find(name tableName) *table {
	for _, t := range c.tables {
		if c.sameTable(t.name, name) {
			return t
		}
	}
	return nil
}

// load reads the tables afresh, and works out their rules.
func (c *catalog) load(ctx context.Context) (err error) {
	c.tables = nil
	rules := make([]rule, len(c.plan.Watches))
	for i, w := range c.plan.Watches {
		if rules[i], err = c.addWatch(ctx, i, w); err != nil {
			return err
		}
	}
	for i, w := range c.plan.Watches {
		if err := c.addCascades(ctx, c.find(c.fullName(w.Table)), rules[i]); err != nil {
			return err
		}
	}
	if c.loaded, err = c.server.logStatus(ctx, c.conn); err != nil {
		return err
	}
	for _, t := range c.tables {
		if err := c.server.checkLogged(c.loaded, t.name.database); err != nil {
			return err
		}
	}
	return nil
}

// addWatch gives a watch's table the rule that reports all its rows.
func (c *catalog) addWatch(ctx context.Context, index int, w cdc.Watch) (rule, error) {
	t, err := c.add(ctx, c.fullName(w.Table))
	if err != nil {
		return rule{}, err
	}
	places, err := w.FindColumns(t.columnNames())
	if err != nil {
		return rule{}, err
	}
	r := rule{watch: index, onDelete: true}
	for _, i := range places {
		if t.columns[i].isCompressed() {
			return rule{}, changelog.Fatalf("%s.%s cannot be watched, since it is compressed", w.Table, t.columns[i].name)
		}
		r.gives = append(r.gives, t.columns[i].name)
	}
	for _, name := range t.columnNames() {
		if slices.Contains(r.gives, name) || c.reads(t, w, name) {
			r.onChange = append(r.onChange, name)
		}
	}
	t.watches = append(t.watches, w)
	t.rules = append(t.rules, r)
	return r, nil
}

// reads extends Plan.Reads to the columns that are read through a view or a generated column.
func (c *catalog) reads(t *table, w cdc.Watch, column string) bool {
	if c.plan.Reads(w, column) {
		return true
	}
	for _, query := range c.views {
		if w.Part == cdc.Documents && cdc.Mentions(query, column) {
			return true
		}
	}
	for name, definition := range t.generated {
		if strings.Contains(strings.ToLower(definition), strings.ToLower(Quote(column))) && c.reads(t, w, name) {
			return true
		}
	}
	return false
}

// add returns a table, and reads its definition if it is new.
func (c *catalog) add(ctx context.Context, name tableName) (*table, error) {
	if t := c.find(name); t != nil {
		return t, nil
	}
	if name.database == "" {
		return nil, changelog.Fatalf("the URL names no database, as mysql://host/app does")
	}
	const viewError = "%s cannot be followed, since it is a view or a system-versioned table"
	if isView, err := c.conn.value(ctx, "SELECT 1 FROM information_schema.VIEWS"+whereTable(name)); err != nil {
		return nil, err
	} else if isView != "" {
		return nil, changelog.Fatalf(viewError, name.table)
	}
	rows, err := c.conn.rows(ctx, "SHOW CREATE TABLE "+name.quoted())
	if err != nil {
		return nil, err
	}
	definition := rows[0][1]
	if options := definition[max(0, strings.LastIndex(definition, "\n)")):]; strings.Contains(options, "WITH SYSTEM VERSIONING") {
		return nil, changelog.Fatalf(viewError, name.table)
	}
	t := &table{name: name, generated: generatedIn(definition)}
	if !c.server.logsCascades {
		t.keys = cascadesIn(definition, name.database)
	}
	if rows, err = c.conn.rows(ctx, "SHOW FULL COLUMNS FROM "+name.quoted()); err != nil {
		return nil, err
	}
	for _, row := range rows {
		t.columns = append(t.columns, newColumn(row[0], row[1], row[2]))
	}
	c.tables = append(c.tables, t)
	return t, nil
}

// whereTable is the condition for a table's row in information_schema.
func whereTable(name tableName) string {
	return " WHERE TABLE_SCHEMA = " + textLiteral(name.database) + " AND TABLE_NAME = " + textLiteral(name.table)
}

// generatedIn takes what SHOW CREATE TABLE gives, which has a line for each column.
func generatedIn(definition string) map[string]string {
	generated := map[string]string{}
	for line := range strings.Lines(definition) {
		before, expression, ok := strings.Cut(line, " GENERATED ALWAYS AS ")
		if names := namesIn(before); ok && len(names) > 0 {
			// A column that seemed to be made of itself would send reads round in a circle.
			generated[names[0]] = strings.ReplaceAll(expression, Quote(names[0]), "")
		}
	}
	return generated
}
