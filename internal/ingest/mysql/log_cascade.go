package mysql

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/shardfmt"
)

// foreignKey is one that changes rows by itself, which the binlog leaves out.
type foreignKey struct {
	columns []string
	parent  tableName
	// references are the parent's columns.
	references []string
	// actions are such as " ON DELETE CASCADE ON UPDATE SET NULL".
	actions string
}

const quotedName = "`(?:[^`]|``)+`"

var (
	namePattern = regexp.MustCompile(quotedName)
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

func namesIn(text string) []string {
	var names []string
	for _, name := range namePattern.FindAllString(text, -1) {
		names = append(names, unquote(name))
	}
	return names
}

// checkCascade refuses a foreign key that could leave someone showing.
func (c *catalog) checkCascade(l cdc.Layout, key foreignKey) error {
	deletes := strings.Contains(key.actions, "ON DELETE CASCADE")
	isGuarded := func(name string) bool { return slices.Contains(l.GuardedColumns, slices.Index(l.Names, name)) }
	changesGuarded := slices.ContainsFunc(key.columns, isGuarded)
	switch {
	case !l.HoldsDocuments() && changesGuarded && c.refersToDocuments(key):
		// The document's own change is logged. A delete takes its edges and keeps its blocks anyway.
		if deletes && l.Add == shardfmt.Link {
			c.deletesCascade = true
		}
		if strings.Contains(key.actions, "ON UPDATE CASCADE") {
			c.idsCascade = true
		}
	case deletes || changesGuarded:
		return changelog.Fatalf("%s refers to %s with%s, and the binlog leaves out the rows that this changes; "+
			"make the key RESTRICT, and have the application change those rows", l.Name, key.parent.table, key.actions)
	case slices.ContainsFunc(key.columns, l.Reads):
		c.warnings = append(c.warnings, fmt.Sprintf("warning: %s refers to %s with%s; the binlog leaves out the values that this changes",
			l.Name, key.parent.table, key.actions))
	}
	return nil
}

func (c *catalog) refersToDocuments(key foreignKey) bool {
	return slices.ContainsFunc(c.uses(key.parent), func(t cdc.Table) bool {
		return t.HoldsDocuments() && slices.EqualFunc(t.Keys, key.references, strings.EqualFold)
	})
}
