package postgres

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// checkIdentities refuses tables whose deletes would not give the watched columns, or which
// could not be published without harm. It says which statements would put that right.
func (found *inspection) checkIdentities(ctx context.Context, s *session) error {
	var faults, statements []string
	for _, t := range found.tables {
		if c, ok := t.family[0].generatedAmong(t.columns); ok && (c.IsVirtual || s.server.Version < generatedInLogSince) {
			return changelog.Fatalf("%s.%s is a generated column, which this server leaves out of its log; "+
				"watch the table with a query on the columns that it is made from", t.name, c.Name)
		}
		for _, f := range t.family.published() {
			for _, leaf := range f.leaves() {
				fault := found.identityFault(s, t, f[0], leaf)
				if fault == "" {
					continue
				}
				remedy, err := found.adviseIdentity(ctx, s, t, f[0], leaf)
				if err != nil {
					return fmt.Errorf("%s: %w", fault, err)
				}
				faults = append(faults, fault)
				statements = union(statements, remedy)
			}
		}
	}
	if len(faults) > 0 {
		return changelog.Fatalf("%s. Run these one at a time:\n%s;", strings.Join(faults, ", and "), strings.Join(statements, ";\n"))
	}
	return nil
}

// identityFault says what is wrong with the replica identity of a leaf that is published as root, if anything.
func (found *inspection) identityFault(s *session, t *watchedTable, root, leaf relation) string {
	identity := leaf.identity()
	switch {
	case len(identity) == 0:
		return leaf.Name + " has no replica identity, so publishing it would make its updates and deletes fail"
	case !containsAll(identity, t.columns):
		missing := slices.DeleteFunc(slices.Clone(t.columns), func(name string) bool { return slices.Contains(identity, name) })
		return fmt.Sprintf("the replica identity of %s lacks %s, which a delete must tell", leaf.Name, strings.Join(missing, ", "))
	}
	hazard := generatedHazard(s, leaf, identity)
	if hazard == "" {
		return ""
	}
	// Refusing would not make a table that is published already any safer.
	if _, isPublished := found.publication.entries[root.OID]; isPublished {
		found.upgradeHazards = append(found.upgradeHazards, fmt.Sprintf("%s; drop the publication %s before the upgrade", hazard, found.publication.name))
		return ""
	}
	return hazard
}

// generatedHazard says why a generated column keeps some columns from being a published table's identity, if one does.
func generatedHazard(s *session, leaf relation, identity []string) string {
	const hazard = "with the %s column %s in its replica identity, a published %s cannot be updated%s"
	switch c, ok := leaf.generatedAmong(identity); {
	case ok && c.IsVirtual:
		return fmt.Sprintf(hazard, "virtual generated", c.Name, leaf.Name, "")
	case ok && s.server.Version < generatedInLogSince:
		return fmt.Sprintf(hazard, "generated", c.Name, leaf.Name, " after an upgrade to PostgreSQL 18")
	}
	return ""
}

// identityChoice is a replica identity that a table could be given.
type identityChoice struct {
	columns    []string
	isFull     bool
	statements []string
}

type uniqueIndex struct {
	Name      string
	IsPrimary bool
	Columns   []string
}

// otherPublication sends a table's updates or deletes to someone else.
type otherPublication struct {
	Name string
	// Columns is nil without a column list.
	Columns      []string
	HasGenerated bool
}

const (
	// indexesQuery lists the indexes that the server would take as an identity, given that their columns are NOT NULL.
	indexesQuery = `SELECT quote_ident(relname) AS name, indisprimary AS isPrimary,
			array(SELECT attname FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (` + keyColumns + `) ORDER BY attnum) AS columns
		FROM pg_index JOIN pg_class ON oid = indexrelid
		WHERE indrelid = $1 AND indisunique AND indimmediate AND indisvalid AND indpred IS NULL AND indexprs IS NULL
		ORDER BY indisprimary DESC, indnkeyatts, relname`
	othersQuery = `SELECT pubname AS name, ` + listedColumns + ` AS columns, to_jsonb(p) @> '{"pubgencols": "s"}' AS hasGenerated
		FROM pg_publication p JOIN pg_publication_tables USING (pubname)
		JOIN pg_class c ON relname = tablename AND relnamespace::regnamespace::text = quote_ident(schemaname)
		LEFT JOIN pg_publication_rel r ON prpubid = p.oid AND prrelid = c.oid
		WHERE pubname <> $2 AND (pubupdate OR pubdelete) AND (c.oid = $1 OR c.oid IN (SELECT pg_partition_ancestors($1::oid))) ORDER BY pubname`
)

// adviseIdentity returns the least harmful statements that give a leaf an identity with the
// watched columns, and under which no publication makes a write fail.
func (found *inspection) adviseIdentity(ctx context.Context, s *session, t *watchedTable, root, leaf relation) ([]string, error) {
	indexes, err := queryAll[uniqueIndex](ctx, s, indexesQuery, fmt.Sprint(leaf.OID))
	if err != nil {
		return nil, err
	}
	others, err := queryAll[otherPublication](ctx, s, othersQuery, fmt.Sprint(leaf.OID), found.publication.name)
	if err != nil {
		return nil, err
	}
	var objections []string
	choices := identityChoices(leaf, t.columns, indexes)
	for _, choice := range choices {
		objection := generatedHazard(s, leaf, choice.columns)
		for _, other := range others {
			objection = cmp.Or(objection, other.objection(leaf, choice))
		}
		if objection != "" {
			objections = union(objections, []string{objection})
			continue
		}
		// Our own column list is in the way too. The next snapshot publishes the table again.
		if own := found.publication.entries[root.OID]; own.Columns != nil && (choice.isFull || !containsAll(own.Columns, choice.columns)) {
			return append([]string{found.publication.dropStatement(root)}, choice.statements...), nil
		}
		return choice.statements, nil
	}
	if len(choices) == 1 {
		objections = append(objections, fmt.Sprintf("any identity but FULL needs a unique index, and %q to be NOT NULL", t.columns))
	}
	return nil, changelog.Fatalf("there is no safe way to give it another until one of these is changed: %s", strings.Join(objections, "; "))
}

// identityChoices lists the identities that have some columns, from the least harmful on. None adds
// a constraint: a new index extends one that is unique already, and no column is made NOT NULL.
func identityChoices(leaf relation, wanted []string, indexes []uniqueIndex) []identityChoice {
	alter := "ALTER TABLE " + leaf.Name + " REPLICA IDENTITY "
	notNull := leaf.names(func(c column) bool { return c.IsNotNull })
	var existing, added []identityChoice
	for _, index := range indexes {
		columns := union(wanted, index.Columns)
		switch {
		case !containsAll(notNull, columns):
		case len(columns) > len(index.Columns):
			name := fmt.Sprintf("tsute_identity_%08x", crc32.ChecksumIEEE(fmt.Append(nil, leaf.Name, columns)))
			create := fmt.Sprintf("CREATE UNIQUE INDEX CONCURRENTLY %s ON %s (%s)", name, leaf.Name, quoteAll(columns))
			added = append(added, identityChoice{columns: columns, statements: []string{create, alter + "USING INDEX " + name}})
		case index.IsPrimary:
			existing = append(existing, identityChoice{columns: columns, statements: []string{alter + "DEFAULT"}})
		default:
			existing = append(existing, identityChoice{columns: columns, statements: []string{alter + "USING INDEX " + index.Name}})
		}
	}
	return append(slices.Concat(existing, added), identityChoice{leaf.allNames(), true, []string{alter + "FULL"}})
}

// objection says how another identity would harm the publication, or the table's writes under it, if it would.
func (o otherPublication) objection(leaf relation, choice identityChoice) string {
	_, hasGenerated := leaf.generatedAmong(choice.columns)
	switch {
	case o.Columns != nil && choice.isFull:
		return fmt.Sprintf("the publication %s has a column list, under which FULL makes every update fail", o.Name)
	case o.Columns != nil && !containsAll(o.Columns, choice.columns):
		return fmt.Sprintf("updates would fail unless the column list of the publication %s had all of %q; ALTER PUBLICATION … SET TABLE sets its lists", o.Name, choice.columns)
	case o.Columns == nil && hasGenerated && !o.HasGenerated:
		return fmt.Sprintf("updates would fail unless the publication %s had publish_generated_columns = stored", o.Name)
	// A row filter may use any column of the present identity, and so may a subscriber.
	case !containsAll(choice.columns, leaf.identity()):
		return fmt.Sprintf("the publication %s may rely on the present identity", o.Name)
	}
	return ""
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return strings.Join(quoted, ", ")
}
