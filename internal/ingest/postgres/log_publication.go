package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// publication says which tables, and which of their columns, the slot gives.
//
// The server refuses every update and delete of a published table that has no replica identity, or
// whose identity has a column that is not published. So a table is checked before it is added
// (log_identity.go), and mend puts right what the user's later changes have broken.
//
// The server also refuses SET EXPRESSION on a virtual column of a published table, with or
// without a column list. The user has to drop the table from the publication first.
type publication struct {
	session *session
	name    string
	publicationState
	// entries are by the OID of their table.
	entries map[uint32]entry
	// origins has a key for each entry that a follower made. Changing a column list replaces an entry,
	// so the value is the first in that line. It is kept as the publication's comment.
	origins map[uint32]uint32
}

// publicationState is zero if there is no publication.
type publicationState struct {
	OID                                     uint32
	HasEveryAction, IsViaRoot, HasGenerated bool
	Comment                                 string
}

// entry is a table's place in a publication.
type entry struct {
	OID, Table uint32
	TableName  string
	// Columns is nil without a column list.
	Columns    []string
	IsFiltered bool
	// KeptIndex is the one that a filter of keepIndex names. That does not count as IsFiltered.
	KeptIndex string
}

// These go through JSON to ask about columns that only later versions have.
const (
	publicationQuery = `SELECT oid::int8, pubinsert AND pubupdate AND pubdelete AND pubtruncate AS hasEveryAction, pubviaroot AS isViaRoot,
			to_jsonb(p) @> '{"pubgencols": "s"}' AS hasGenerated, obj_description(oid, 'pg_publication') AS comment
		FROM pg_publication p WHERE pubname = $1`
	listedColumns = `(SELECT array_agg(attname ORDER BY attnum) FROM pg_attribute WHERE attrelid = prrelid AND to_jsonb(r)->'prattrs' @> to_jsonb(attnum))`
	entriesQuery  = `SELECT r.oid::int8, prrelid::int8 AS table, ` + qualifiedName + ` AS tableName, ` + listedColumns + ` AS columns,
			to_jsonb(r)->>'prqual' NOT LIKE '{NULLTEST :arg {CONST %:constisnull false %:nulltesttype 1 %' AS isFiltered,
			(SELECT min(` + indexName + `) FROM pg_depend JOIN pg_index ON indexrelid = refobjid
				WHERE classid = 'pg_publication_rel'::regclass AND objid = r.oid AND refclassid = 'pg_class'::regclass) AS keptIndex
		FROM pg_publication_rel r JOIN pg_class c ON c.oid = prrelid WHERE prpubid = $1`
)

const originsPrefix = "Kept by tsute: "

func (p *logServer) readPublication(ctx context.Context, s *session) (*publication, error) {
	pub := &publication{session: s, name: p.name, entries: map[uint32]entry{}, origins: map[uint32]uint32{}}
	states, err := queryAll[publicationState](ctx, s, publicationQuery, p.name)
	if err != nil || len(states) == 0 {
		return pub, err
	}
	pub.publicationState = states[0]
	var origins map[uint32]uint32
	_ = json.Unmarshal([]byte(strings.TrimPrefix(pub.Comment, originsPrefix)), &origins) // any other comment means none
	entries, err := queryAll[entry](ctx, s, entriesQuery, fmt.Sprint(pub.OID))
	for _, e := range entries {
		pub.entries[e.Table] = e
		if origin, ok := origins[e.OID]; ok {
			pub.origins[e.OID] = origin
		}
	}
	return pub, err
}

// origin stays the same for as long as a table has been published without a break.
func (p *publication) origin(table uint32) uint32 {
	e := p.entries[table]
	return cmp.Or(p.origins[e.OID], e.OID)
}

// checkUnfiltered refuses a publication that someone has made to leave out changes. It also
// notes the tables that one has as a part of a schema, or of the whole database.
func (p *publication) checkUnfiltered(ctx context.Context, tables []*watchedTable) error {
	if p.OID == 0 {
		return nil
	}
	for _, t := range tables {
		for _, f := range t.family.published() {
			e, isListed := p.entries[f[0].OID]
			if !p.HasEveryAction || e.IsFiltered || f[0].IsPartitioned && !p.IsViaRoot {
				return changelog.Fatalf("the publication %s leaves out changes to %s; drop it, or name another with ?slot=NAME, and take a new snapshot", p.name, t.name)
			}
			if isListed {
				continue
			}
			rows, err := queryText(ctx, p.session.conn, `SELECT FROM pg_publication_tables WHERE pubname = $1 AND format('%I.%I', schemaname, tablename) = $2`, p.name, f[0].Name)
			if err != nil {
				return err
			}
			if len(rows) > 0 {
				p.entries[f[0].OID] = entry{OID: p.OID}
			}
		}
	}
	return nil
}

// gives reports whether a table is published with some columns.
func (p *publication) gives(root relation, columns []string) bool {
	e, isPublished := p.entries[root.OID]
	return isPublished && (e.Columns == nil || containsAll(e.Columns, columns))
}

var secretPattern = regexp.MustCompile(`(?i)pass|pwd|pw$|secret|token|hash|digest|salt|credential|crypt|otp|(api|private|access)_?key`)

// columnList returns the shortest list that has some columns and lets a family be written to.
// Under a list a later change of identity makes writes fail, so only a table with a secret to
// leave out gets one. It is nil for any other, and where the server takes none.
func (p *publication) columnList(f family, wanted []string) []string {
	version := p.session.server.Version
	for _, leaf := range f.leaves() {
		wanted = union(wanted, leaf.identity())
		if _, hasGenerated := leaf.generatedAmong(wanted); leaf.IsFull || hasGenerated && version < generatedInLogSince {
			return nil
		}
	}
	// A partitioned table passes its primary key on to the partitions that are still to come.
	wanted = union(wanted, f[0].identity())
	list := f[0].names(func(c column) bool { return slices.Contains(wanted, c.Name) })
	secrets := f[0].names(func(c column) bool { return secretPattern.MatchString(c.Name) })
	if version < columnListsSince || containsAll(list, secrets) {
		return nil
	}
	return list
}

// change publishes a table with a column list, or else removes it.
type change struct {
	table     relation
	columns   []string
	isRemoval bool
}

// extend creates the publication, or adds what it lacks. It takes nothing away.
func (p *publication) extend(ctx context.Context, tables []*watchedTable) error {
	var changes []change
	for _, t := range tables {
		for _, f := range t.family.published() {
			if !p.gives(f[0], t.columns) {
				changes = append(changes, change{table: f[0], columns: p.columnList(f, union(t.columns, p.entries[f[0].OID].Columns))})
			}
		}
	}
	return p.applyAll(ctx, changes)
}

// trim takes away the tables and columns that a follower added for an earlier source.
// That can wait for another start, if it takes a lock or a right that is not to be had.
func (p *publication) trim(ctx context.Context, tables []*watchedTable) error {
	unneeded := maps.Clone(p.entries)
	var changes []change
	for _, t := range tables {
		for _, f := range t.family.published() {
			delete(unneeded, f[0].OID)
			e := p.entries[f[0].OID]
			if list := p.columnList(f, t.columns); !slices.Equal(list, e.Columns) || e.KeptIndex != p.indexToKeep(f[0]) {
				changes = append(changes, change{table: f[0], columns: list})
			}
		}
	}
	for _, e := range unneeded {
		changes = append(changes, change{table: relation{OID: e.Table, Name: e.TableName}, isRemoval: true})
	}
	for _, c := range changes {
		if _, isOurs := p.origins[p.entries[c.table.OID].OID]; !isOurs {
			continue
		}
		if err := p.apply(ctx, c); err != nil && !hasCode(err, lockTimeout) && !isForbidden(err) {
			return err
		}
	}
	return nil
}

// mend changes the publication wherever it makes the user's writes fail.
func (p *logServer) mend(ctx context.Context, s *session) error {
	var pub *publication
	var families []family
	err := s.read(ctx, func() (err error) {
		if pub, err = p.readPublication(ctx, s); err != nil {
			return err
		}
		for _, e := range pub.entries {
			f, err := readFamily(ctx, s, e.TableName)
			if err != nil {
				return err
			}
			if len(f) > 0 {
				families = append(families, f.published()[0])
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, f := range families {
		c, isNeeded := pub.repair(f)
		if !isNeeded {
			continue
		}
		if err := pub.applyAll(ctx, []change{c}); err != nil {
			return fmt.Errorf("the publication %s makes updates and deletes of %s fail: %w", p.name, f[0].Name, err)
		}
		p.plan.Notice(fmt.Sprintf("changed the publication %s, under which the present replica identity of %s made its updates and deletes fail", p.name, f[0].Name))
	}
	return nil
}

// repair returns the change that lets a published family be written to, if it needs one.
func (p *publication) repair(f family) (c change, isNeeded bool) {
	list := p.entries[f[0].OID].Columns
	for _, leaf := range f.leaves() {
		identity := leaf.identity()
		generated, hasGenerated := leaf.generatedAmong(identity)
		switch {
		case len(identity) == 0 || generated.IsVirtual:
			return change{table: f[0], isRemoval: true}, p.HasEveryAction
		case list != nil:
			isNeeded = isNeeded || leaf.IsFull || !containsAll(list, identity)
		default:
			isNeeded = isNeeded || hasGenerated && p.lacksGenerated()
		}
	}
	if list != nil {
		list = p.columnList(f, list)
	}
	return change{table: f[0], columns: list}, isNeeded && p.HasEveryAction
}

// lacksGenerated reports whether the publication could have stored generated columns, and does not.
func (p *publication) lacksGenerated() bool {
	return p.session.server.Version >= generatedInLogSince && !p.HasGenerated
}
