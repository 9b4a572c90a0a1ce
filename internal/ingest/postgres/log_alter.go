package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// isForbidden reports whether this user may not change the publication, or nobody may, as on a standby.
func isForbidden(err error) bool { return hasCode(err, insufficientPrivilege, readOnly, notSupported) }

// applyAll makes some changes, or else says what the tables' owner must run.
func (p *publication) applyAll(ctx context.Context, changes []change) error {
	// A publication that this user made would not be the owner's to alter.
	isAllowed := !slices.ContainsFunc(changes, func(c change) bool { return !c.table.IsOwned && !c.isRemoval })
	for isAllowed && len(changes) > 0 {
		err := whileLocked(ctx, func() error { return p.apply(ctx, changes[0]) })
		switch {
		case err == nil:
			changes = changes[1:]
		case isForbidden(err):
			isAllowed = false
		default:
			return err
		}
	}
	if isAllowed {
		return nil
	}
	statements := p.setUpStatements()
	for _, c := range changes {
		statements = append(statements, p.statements(c)...)
	}
	return changelog.Fatalf("this user cannot publish the tables here; on the primary, have their owner run: BEGIN; %s; COMMIT;", strings.Join(statements, "; "))
}

// apply makes one change. With a transaction for each table it never holds one lock while it waits
// for another. Reads and writes do not queue behind its lock, but a migration would, so it gives up
// soon after the second in which the server cancels an autovacuum for it.
func (p *publication) apply(ctx context.Context, c change) error {
	s := p.session
	defer s.end()
	statements := slices.Concat([]string{"BEGIN READ WRITE", "SET LOCAL lock_timeout = '1500ms'"}, p.setUpStatements(), p.statements(c))
	if err := s.exec(ctx, strings.Join(statements, "; ")); err != nil {
		return err
	}
	now, err := queryOne[struct{ Publication, Entry uint32 }](ctx, s, `SELECT p.oid::int8 AS publication, r.oid::int8 AS entry
		FROM pg_publication p LEFT JOIN pg_publication_rel r ON prpubid = p.oid AND prrelid = $2 WHERE pubname = $1`, p.name, fmt.Sprint(c.table.OID))
	if err != nil {
		return err
	}
	origins := maps.Clone(p.origins)
	if !c.isRemoval {
		origins[now.Entry] = cmp.Or(p.origin(c.table.OID), now.Entry)
	}
	comment, _ := json.Marshal(origins) // numbers always can be
	if err := s.exec(ctx, "COMMENT ON PUBLICATION "+Quote(p.name)+" IS "+literal(originsPrefix+string(comment))+"; COMMIT"); err != nil {
		return err
	}
	p.OID, p.HasGenerated, p.origins = now.Publication, true, origins
	return nil
}

// setUpStatements create the publication, or bring one from before version 18 up to date.
func (p *publication) setUpStatements() (statements []string) {
	if p.OID == 0 {
		statements = append(statements, "CREATE PUBLICATION "+Quote(p.name)+" WITH (publish_via_partition_root)")
	}
	if p.lacksGenerated() {
		statements = append(statements, "ALTER PUBLICATION "+Quote(p.name)+" SET (publish_generated_columns = stored)")
	}
	return statements
}

func (p *publication) statements(c change) (statements []string) {
	if _, isPublished := p.entries[c.table.OID]; isPublished {
		statements = append(statements, p.dropStatement(c.table))
	}
	if c.isRemoval {
		return statements
	}
	add := "ALTER PUBLICATION " + Quote(p.name) + " ADD TABLE ONLY " + c.table.Name
	if c.columns != nil {
		add += " (" + quoteAll(c.columns) + ")"
	}
	if index := p.indexToKeep(c.table); index != "" {
		add += keepIndex(index)
	}
	return append(statements, add)
}

// keepIndex returns a row filter that every row passes, and that makes the publication depend on an
// index. The server would otherwise let a migration drop the index of a replica identity, and then
// refuse the table's updates and deletes. It is better that the migration fails.
func keepIndex(name string) string { return " WHERE (" + literal(name) + "::regclass IS NOT NULL)" }

// indexToKeep returns "" if a table has none, or the server has no row filters, which came with column lists.
func (p *publication) indexToKeep(table relation) string {
	if p.session.server.Version < columnListsSince || table.IsPartitioned {
		return ""
	}
	return table.IdentityIndex
}

func (p *publication) dropStatement(table relation) string {
	return "ALTER PUBLICATION " + Quote(p.name) + " DROP TABLE ONLY " + table.Name
}
