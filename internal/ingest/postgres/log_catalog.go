package postgres

import (
	"context"
	"slices"
)

// relation is a table, or the like, as the catalog has it.
type relation struct {
	OID uint32
	// Name is as SQL writes it, with its schema.
	Name                             string
	IsLogged, IsPartitioned, IsOwned bool
	// File changes when the table is truncated or rewritten.
	File uint32
	// IsFull is set under REPLICA IDENTITY FULL.
	IsFull bool
	// IdentityIndex is the name of the index under REPLICA IDENTITY USING INDEX, as SQL writes it.
	IdentityIndex string
	// WasAttached is set for a partition that was a table of its own first, and so may have come with rows.
	WasAttached bool
	Columns     []column
}

type column struct {
	Name string
	// Version changes whenever the column is altered.
	Number, Type, Version uint32
	IsNotNull, InIdentity bool
	// A generated column is stored, unless it is virtual.
	IsGenerated, IsVirtual bool
}

// family is a table, and then its partitions or its heirs (the tables that inherit from it).
type family []relation

const (
	qualifiedName = `format('%s.%I', relnamespace::regnamespace, relname)`
	// indexName is that of a row of pg_index. It has its schema, whatever the search path is.
	indexName = `(SELECT ` + qualifiedName + ` FROM pg_class WHERE oid = indexrelid)`
	// keyColumns leaves out those that an index only includes.
	keyColumns = `(indkey::int2[])[0:indnkeyatts - 1]`

	// Attaching a table updates the catalog's row for each of its columns, but not for its system columns.
	familyQuery = `WITH RECURSIVE family (oid, depth) AS (
			SELECT to_regclass($1)::oid, 0
			UNION SELECT inhrelid, depth + 1 FROM pg_inherits, family WHERE inhparent = family.oid)
		SELECT oid::int8, ` + qualifiedName + ` AS name, relkind IN ('r', 'p') AND relpersistence = 'p' AS isLogged,
			relkind = 'p' AS isPartitioned, pg_has_role(relowner, 'USAGE') AS isOwned, relfilenode::int8 AS file, relreplident = 'f' AS isFull,
			(SELECT ` + indexName + ` FROM pg_index WHERE indrelid = oid AND indisreplident AND relreplident = 'i') AS identityIndex,
			relispartition AND NOT EXISTS (SELECT FROM pg_attribute a JOIN pg_attribute system USING (attrelid)
				WHERE attrelid = oid AND a.attnum > 0 AND system.attnum = -1 AND a.xmin = system.xmin AND a.cmin = system.cmin) AS wasAttached,
			(SELECT json_agg(c ORDER BY number) FROM (
				SELECT attname AS name, attnum AS number, atttypid::int8 AS type, xmin::text::int8 AS version, attnotnull AS isNotNull,
					attgenerated <> '' AS isGenerated, attgenerated = 'v' AS isVirtual,
					relreplident = 'f' OR EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indimmediate AND indisvalid AND attnum = ANY (` + keyColumns + `)
						AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END) AS inIdentity
				FROM pg_attribute WHERE attrelid = oid AND attnum > 0 AND NOT attisdropped) c) AS columns
		FROM family JOIN pg_class USING (oid) ORDER BY depth, oid`
)

// readFamily returns none if there is no such table. It takes no lock.
func readFamily(ctx context.Context, s *session, name string) (family, error) {
	return queryAll[relation](ctx, s, familyQuery, name)
}

// leaves returns the members that hold rows.
func (f family) leaves() family {
	return slices.DeleteFunc(slices.Clone(f), func(r relation) bool { return r.IsPartitioned })
}

func (f family) has(oid uint32) bool {
	return slices.ContainsFunc(f, func(r relation) bool { return r.OID == oid })
}

// published splits a family as a publication does: partitions go with their root, and each heir alone.
func (f family) published() []family {
	if f[0].IsPartitioned {
		return []family{f}
	}
	return slices.Collect(slices.Chunk(f, 1))
}

// names returns those of the columns that pass a test.
func (r relation) names(passes func(column) bool) (names []string) {
	for _, c := range r.Columns {
		if passes(c) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (r relation) allNames() []string { return r.names(func(column) bool { return true }) }

// identity returns the columns whose old values the log has for an update or a delete.
func (r relation) identity() []string { return r.names(func(c column) bool { return c.InIdentity }) }

// generatedAmong returns a generated column that has one of some names. A virtual one comes first.
func (r relation) generatedAmong(names []string) (found column, ok bool) {
	for _, c := range r.Columns {
		if c.IsGenerated && slices.Contains(names, c.Name) && (!ok || c.IsVirtual) {
			found, ok = c, true
		}
	}
	return found, ok
}

// containsAll reports whether a list has every wanted name.
func containsAll(list, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(list, name) })
}

// union returns the names of some lists in order, each once.
func union(lists ...[]string) (all []string) {
	for _, name := range slices.Concat(lists...) {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}
