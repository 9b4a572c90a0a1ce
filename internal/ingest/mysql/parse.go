package mysql

import (
	"regexp"
	"slices"
	"strings"
)

// This file finds out which tables and columns a logged statement may have changed.
//
// It scans tokens instead of using a library's parser, because the binlog holds whatever the
// server has accepted, and neither TiDB's parser (of April 2025) nor Vitess's (v0.24) knows
// all of that. Both reject
//
//	XA START X'61',X'',1
//	RENAME TABLES a TO people
//	SET STATEMENT lock_wait_timeout=1 FOR TRUNCATE people
//	CREATE OR REPLACE TABLE people (id int)
//	ALTER ONLINE TABLE people ADD a int
//	ALTER TABLE people ADD u uuid
//	ALTER TABLE people CONVERT PARTITION p TO TABLE old
//
// and CREATE TRIGGER. TiDB's also rejects a spatial or INVISIBLE column and the character
// set sjis, and Vitess's rejects ALTER IGNORE TABLE and ADD COLUMN IF NOT EXISTS. Worse, both
// take /*M!100100 TRUNCATE people */, which MariaDB runs, for a comment. Stopping at whatever a
// parser rejects would stop at harmless statements, and telling those apart takes this scan.
//
// The scan skips what it does not know, and errs towards naming too many tables and
// columns, which can only cost a snapshot.

type statementKind int

const (
	harmless statementKind = iota
	begins
	// ends is COMMIT, or the ROLLBACK of a transaction that also wrote what cannot be undone.
	ends
	// These are XA END, XA COMMIT and XA ROLLBACK.
	endsXA
	commitsXA
	rollsBackXA
	// writes changes rows. With binlog_format = ROW those would have been logged instead.
	writes
	// replaces changes rows wholesale, and is logged as a statement in every format.
	replaces
	// alters is any other ALTER TABLE.
	alters
)

// statement is as much of the meaning of logged SQL as following needs.
type statement struct {
	kind statementKind
	// xid names an XA transaction, as in X'61',X'62',1.
	xid string
	// targets are the tables that it changes, and perhaps words that are not
	// tables. One with no table stands for all those of a database.
	targets []tableName
	// effect completes "the table was".
	effect     string
	alteration alteration
}

func (s statement) affects(name tableName, same func(a, b string) bool) bool {
	return slices.ContainsFunc(s.targets, func(target tableName) bool {
		return same(target.database, name.database) && (target.table == "" || same(target.table, name.table))
	})
}

// tokenPattern matches a comment or, as its group, a token: a string, a name or one of . , (
// The server runs what is inside /*!80000 … */, so only the opening of that is a comment.
var tokenPattern = regexp.MustCompile(`(?s)/\*M?!\d*|/\*.*?\*/|(?:--\s|#)[^\n]*|` +
	`('(?:[^'\\]|\\.)*'|"(?:[^"]|"")*"|` + "`(?:[^`]|``)*`" + `|[\w$\x{80}-\x{10ffff}]+|[.,(])`)

// tokens are the words of a statement, with their quotes.
type tokens []string

// after returns what follows the first run of some keywords, or nil if there is none.
func (t tokens) after(keywords string) tokens {
	for i := range t {
		if rest, ok := t[i:].cutPrefix(keywords); ok {
			return rest
		}
	}
	return nil
}

func (t tokens) cutPrefix(keywords string) (tokens, bool) {
	words := strings.Fields(keywords)
	if len(t) < len(words) || !slices.EqualFunc(t[:len(words)], words, strings.EqualFold) {
		return t, false
	}
	return t[len(words):], true
}

// until returns what precedes the first of some keywords.
func (t tokens) until(keywords ...string) tokens {
	if i := slices.IndexFunc(t, func(word string) bool { return slices.Contains(keywords, strings.ToUpper(word)) }); i >= 0 {
		return t[:i]
	}
	return t
}

// names reads every word as the name of a table.
func (t tokens) names(database string) (names []tableName) {
	for ; len(t) > 0; t = t[1:] {
		name := tableName{database, unquote(t[0])}
		if len(t) > 2 && t[1] == "." {
			name = tableName{name.table, unquote(t[2])}
			t = t[2:]
		}
		if name.table != "" {
			names = append(names, name)
		}
	}
	return names
}

// name returns the table that comes next, if any.
func (t tokens) name(database string) []tableName {
	t, _ = t.cutPrefix("IF EXISTS")
	names := t.names(database)
	return slices.Clip(names[:min(1, len(names))])
}

func (t tokens) unquoted() []string {
	words := make([]string, len(t))
	for i, word := range t {
		words[i] = unquote(word)
	}
	return words
}

func unquote(word string) string {
	if quote := word[:1]; quote == "`" || quote == `"` {
		return strings.ReplaceAll(word[1:len(word)-1], quote+quote, quote)
	}
	return word
}

// parseStatement takes SQL that a server has run, with a default database.
func parseStatement(database, sql string) statement {
	const enough = 10_000 // tokens; the rest of a long statement is its values
	var t tokens
	for _, match := range tokenPattern.FindAllStringSubmatch(sql, enough) {
		if match[1] != "" {
			t = append(t, match[1])
		}
	}
	if settings, ok := t.cutPrefix("SET STATEMENT"); ok {
		t = settings.after("FOR")
	}
	// startsWith leaves in rest what follows the keywords that matched.
	var rest tokens
	startsWith := func(choices ...string) bool {
		return slices.ContainsFunc(choices, func(keywords string) (ok bool) {
			rest, ok = t.cutPrefix(keywords)
			return ok
		})
	}
	replacing := func(effect string, targets []tableName) statement {
		return statement{kind: replaces, effect: effect, targets: targets}
	}
	switch {
	case startsWith("BEGIN", "XA START", "START TRANSACTION"):
		return statement{kind: begins}
	case startsWith("COMMIT", "ROLLBACK") && len(rest) == 0:
		return statement{kind: ends}
	case startsWith("XA END"):
		return statement{kind: endsXA, xid: strings.Join(rest, "")}
	case startsWith("XA COMMIT"):
		return statement{kind: commitsXA, xid: strings.Join(rest, "")}
	case startsWith("XA ROLLBACK"):
		return statement{kind: rollsBackXA, xid: strings.Join(rest, "")}
	case startsWith("INSERT", "REPLACE"):
		return statement{kind: writes, targets: rest.until("(", "VALUES", "VALUE", "SET", "SELECT").names(database)}
	case startsWith("UPDATE", "DELETE", "WITH"):
		tables := rest.until("SET", "WHERE")
		if slices.Contains(tables, "(") {
			tables = rest // that keyword may be a subquery's, with more tables to come
		}
		return statement{kind: writes, targets: tables.names(database)}
	case startsWith("TRUNCATE TABLE", "TRUNCATE"):
		return replacing("truncated", rest.name(database))
	case startsWith("DROP TABLE", "DROP TABLES"):
		return replacing("dropped", rest.names(database))
	case startsWith("CREATE OR REPLACE TABLE"):
		return replacing("replaced", rest.name(database))
	case startsWith("RENAME TABLE", "RENAME TABLES"):
		return replacing("renamed", rest.names(database))
	case startsWith("DROP DATABASE", "DROP SCHEMA", "CREATE OR REPLACE DATABASE", "CREATE OR REPLACE SCHEMA") && len(rest) > 0:
		return replacing("dropped", []tableName{{database: rest.name("")[0].table}})
	case startsWith("LOAD"):
		return statement{kind: writes, targets: rest.after("INTO TABLE").name(database)}
	case startsWith("ALTER IGNORE TABLE", "ALTER ONLINE IGNORE TABLE"):
		return replacing("altered with IGNORE, which may delete rows", append(rest.name(database), altered(database, rest)...))
	case startsWith("ALTER TABLE", "ALTER ONLINE TABLE"):
		if targets := altered(database, rest); targets != nil {
			return replacing("renamed, or had a partition or tablespace replaced", targets)
		}
		return statement{kind: alters, targets: rest.name(database), alteration: parseAlteration(rest)}
	case startsWith("DROP VIEW"):
		return replacing("dropped", rest.names(database))
	case startsWith("ALTER", "CREATE OR REPLACE"):
		return replacing("redefined", rest.until("AS", "(").after("VIEW").name(database))
	}
	return statement{}
}

// altered returns the tables whose rows an ALTER TABLE changes wholesale.
func altered(database string, t tokens) []tableName {
	for _, action := range []string{
		"TRUNCATE PARTITION", "DROP PARTITION", "EXCHANGE PARTITION", "CONVERT PARTITION", "IMPORT PARTITION", "CONVERT TABLE", "IMPORT TABLESPACE",
	} {
		if t.after(action) != nil {
			return append(t.name(database), t.after("TABLE").name(database)...)
		}
	}
	for rest := t.after("RENAME"); len(rest) > 0; rest = rest.after("RENAME") {
		if len(rest[:1].until("COLUMN", "INDEX", "KEY")) > 0 {
			rest, _ = rest.cutPrefix("TO")
			rest, _ = rest.cutPrefix("AS")
			return append(t.name(database), rest.name(database)...)
		}
	}
	return nil
}

// alteration is what an ALTER TABLE does to columns.
type alteration struct {
	// redefined are the columns that it adds, drops, modifies or renames, by their old and new names.
	redefined []string
	// reorders is set if it may move a column to another place, as by dropping one before it.
	reorders bool
	// recodes is set if it changes the character set or the collation of every column of text.
	recodes bool
	// dropsKey is set if it may drop a foreign key.
	dropsKey bool
}

// notColumns are the words after ADD or DROP that begin something other than a column.
var notColumns = []string{"INDEX", "KEY", "CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "FULLTEXT", "SPATIAL", "CHECK", "PARTITION", "DEFAULT"}

// parseAlteration takes what follows ALTER TABLE.
func parseAlteration(t tokens) alteration {
	a := alteration{recodes: t.after("CONVERT TO") != nil, dropsKey: t.after("DROP FOREIGN") != nil || t.after("DROP CONSTRAINT") != nil}
	for i, word := range t {
		verb := strings.ToUpper(word)
		rest, isColumn := t[i+1:].cutPrefix("COLUMN")
		rest, _ = rest.cutPrefix("IF EXISTS")
		rest, _ = rest.cutPrefix("IF NOT EXISTS")
		switch {
		case verb == "FIRST" || verb == "AFTER":
			a.reorders = true
		case len(rest) == 0 || slices.Contains(notColumns, strings.ToUpper(rest[0])):
		case verb == "RENAME" && isColumn && len(rest) > 2:
			a.redefined = append(a.redefined, unquote(rest[0]), unquote(rest[2]))
		case verb == "ALTER" && len(rest) > 2 && len(rest[2:3].until("VISIBLE", "INVISIBLE")) == 0:
			a.redefined = append(a.redefined, unquote(rest[0])) // which adds it to SELECT *, or takes it out
		case verb == "ADD" && rest[0] == "(":
			// Any later word may be the name of a column in the list.
			a.redefined = append(a.redefined, rest.unquoted()...)
		case verb == "ADD" || verb == "MODIFY":
			a.redefined = append(a.redefined, rest[:1].unquoted()...)
		case verb == "DROP":
			a.redefined = append(a.redefined, rest[:1].unquoted()...)
			a.reorders = true
		case verb == "CHANGE" && len(rest) > 1:
			a.redefined = append(a.redefined, rest[:2].unquoted()...)
		}
	}
	return a
}
