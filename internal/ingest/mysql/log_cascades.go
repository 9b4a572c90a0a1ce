package mysql

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// The binlog leaves out the rows that a foreign key deletes or changes, but has the parent's row
// that set it off. So each rule of a table leads to rules for the parents of its keys.

// rule says what the logged rows of a table mean for a watch.
type rule struct {
	// watch is an index into Plan.Watches.
	watch int
	// The rule applies to a row that is deleted, if onDelete is set, and to one in which any
	// column of onChange gets another value. A watch's own rule applies to every row.
	onDelete bool
	onChange []string
	outcome  outcome
	// gives are the columns whose values are reported.
	gives []string
	// key describes the foreign key of the watched table. It is empty in a watch's own rule.
	key string
}

type outcome int

const (
	// givesRow is a cdc.Row of the watch. A parent has its values if they are all in the key.
	givesRow outcome = iota
	// givesEnd is one end of the edges or blocks that have changed, for Transaction.Cascades.
	givesEnd
	// givesNothing calls for a snapshot.
	givesNothing
)

func (r rule) isOwn() bool { return r.key == "" }

// foreignKey is a key with CASCADE or SET NULL.
type foreignKey struct {
	columns []string
	parent  tableName
	// references are the parent's columns.
	references []string
	// actions are such as " ON DELETE CASCADE ON UPDATE SET NULL".
	actions string
}

func (k foreignKey) has(action string) bool { return strings.Contains(k.actions, action) }

// inParent returns the parent's columns to which some of the child's refer, or nil unless all do.
func (k foreignKey) inParent(columns ...string) (references []string) {
	for _, name := range columns {
		i := indexOfColumn(k.columns, name)
		if i < 0 {
			return nil
		}
		references = append(references, k.references[i])
	}
	return references
}

func indexOfColumn(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

var (
	namePattern = regexp.MustCompile("`(?:[^`]|``)+`")
	// cascadePattern finds a foreign key's columns, parent, references and actions in SHOW CREATE TABLE.
	cascadePattern = regexp.MustCompile(`(?m)^ +CONSTRAINT .* FOREIGN KEY \((.*)\) REFERENCES (.*) \((.*)\)(.* (?:CASCADE|SET NULL).*?),?$`)
)

func cascadesIn(definition, database string) []foreignKey {
	var keys []foreignKey
	for _, match := range cascadePattern.FindAllStringSubmatch(definition, -1) {
		key := foreignKey{columns: namesIn(match[1]), references: namesIn(match[3]), actions: match[4]}
		parent := append([]string{database}, namesIn(match[2])...)
		key.parent = tableName{parent[max(0, len(parent)-2)], parent[len(parent)-1]}
		keys = append(keys, key)
	}
	return keys
}

func namesIn(text string) []string { return tokens(namePattern.FindAllString(text, -1)).unquoted() }

// addCascades gives rules to the tables from which a change can cascade to a rule's rows.
func (c *catalog) addCascades(ctx context.Context, child *table, r rule) error {
	for _, key := range child.keys {
		inherited := c.parentRule(child, r, key)
		if !inherited.onDelete && inherited.onChange == nil {
			continue
		}
		parent, err := c.add(ctx, key.parent)
		if err != nil {
			return err
		}
		// Keys may go round in a circle.
		if slices.ContainsFunc(parent.rules, func(known rule) bool { return reflect.DeepEqual(known, inherited) }) {
			continue
		}
		parent.rules = append(parent.rules, inherited)
		if err := c.addCascades(ctx, parent, inherited); err != nil {
			return err
		}
	}
	return nil
}

func (c *catalog) parentRule(child *table, r rule, key foreignKey) rule {
	inherited := rule{watch: r.watch, outcome: r.outcome, gives: key.inParent(r.gives...), key: r.key}
	keyMatters := slices.ContainsFunc(key.columns, func(name string) bool { return indexOfColumn(r.onChange, name) >= 0 })
	inherited.onDelete = r.onDelete && key.has("ON DELETE CASCADE") || keyMatters && key.has("ON DELETE SET NULL")
	if keyMatters && (key.has("ON UPDATE CASCADE") || key.has("ON UPDATE SET NULL")) {
		inherited.onChange = key.references
	}
	if len(inherited.gives) < len(r.gives) {
		inherited.outcome = givesNothing
	}
	if !r.isOwn() {
		return inherited
	}
	inherited.key = fmt.Sprintf("%s (%s)", child.name.table, strings.Join(key.columns, ", "))
	w := c.plan.Watches[r.watch]
	for _, name := range r.gives {
		reference := key.inParent(name)
		switch {
		case reference == nil:
		case w.Part != cdc.Documents && inherited.outcome == givesNothing:
			inherited.outcome = givesEnd
			inherited.gives = reference
		case c.watchesDocuments(key.parent) && looksUp(w.Query, key.parent.table, reference[0], name):
			inherited.onDelete = false // the query would find nothing, and the parent's own watch has the documents
		}
	}
	return inherited
}

// lookUpPattern matches "SELECT user_id FROM jobs WHERE id = :job_id". Its groups are the last three names.
var lookUpPattern = regexp.MustCompile(`(?i)^\s*SELECT\s+(?:DISTINCT\s+)?[\w.]+\s+FROM\s+(\w+)(?:\s+(?:AS\s+)?\w+)?\s+WHERE\s+(?:\w+\.)?(\w+)\s*=\s*:(\w+)[\s;]*$`)

// looksUp reports whether a watch's query does no more than look up a table's row by a parameter.
func looksUp(query, table, column, parameter string) bool {
	match := lookUpPattern.FindStringSubmatch(strings.ReplaceAll(query, "`", ""))
	return match != nil && match[1] == table && strings.EqualFold(match[2], column) && strings.EqualFold(match[3], parameter)
}

// cascadeWarnings say which changes will call for a snapshot.
func (c *catalog) cascadeWarnings() (warnings []string) {
	for _, t := range c.tables {
		for _, r := range t.rules {
			if r.outcome != givesNothing {
				continue
			}
			var causes []string
			if r.onDelete {
				causes = append(causes, "is deleted")
			}
			if r.onChange != nil {
				causes = append(causes, "gets another "+strings.Join(r.onChange, " or "))
			}
			warnings = append(warnings, fmt.Sprintf("warning: a new snapshot is needed whenever a row of %s %s, since the binlog leaves out what cascades to %s",
				t.name.table, strings.Join(causes, " or "), r.key))
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}
