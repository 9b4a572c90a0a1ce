package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// inspection is what inspect has found out. It does not change afterwards.
type inspection struct {
	// plan is resolved.
	plan *cdc.Plan
	// tables are those that are watched, each once.
	tables      []*watchedTable
	publication *publication
	reads       reads
	types       derivedTypes
	shape       sourceShape
	// fingerprint changes with any part of the catalog that the inspection depends on.
	fingerprint string
	// warnings are given once, and upgradeHazards at every start.
	warnings, upgradeHazards []string
}

// watchedTable is a table whose changes the log must give.
type watchedTable struct {
	// name is as the source has it.
	name   string
	family family
	// watches are indexes into Plan.Watches, and columns all that those need.
	watches []int
	columns []string
}

// inspectPatiently waits out a migration that has the tables locked.
func (p *logServer) inspectPatiently(ctx context.Context, s *session, earlier *sourceShape) (found *inspection, err error) {
	err = whileLocked(ctx, func() error {
		found, err = p.inspect(ctx, s, earlier)
		return err
	})
	return found, err
}

// inspect mends the publication, reads the catalog, and refuses a source that cannot be followed.
// Given the shape that a position has, it also checks that the log has had every change since.
func (p *logServer) inspect(ctx context.Context, s *session, earlier *sourceShape) (*inspection, error) {
	if err := p.mend(ctx, s); err != nil {
		return nil, err
	}
	found := &inspection{types: derivedTypes{}}
	if strings.Contains(s.server.Standbys, "*") {
		found.warnings = append(found.warnings, "the * in synchronous_standby_names matches the follower too, "+
			"so for an instant the server may take it for a standby; name the real standbys instead")
	}
	err := s.read(ctx, func() (err error) {
		if found.publication, err = p.readPublication(ctx, s); err != nil {
			return err
		}
		if err := found.readTables(ctx, s, p.plan, earlier != nil); err != nil {
			return err
		}
		if err := found.checkReads(ctx, s); err != nil {
			return err
		}
		if err := found.publication.checkUnfiltered(ctx, found.tables); err != nil {
			return err
		}
		if err := found.checkIdentities(ctx, s); err != nil {
			return err
		}
		found.shape = found.presentShape()
		if earlier != nil {
			if err := found.checkSince(ctx, s, *earlier); err != nil {
				return err
			}
		}
		found.fingerprint, err = found.readFingerprint(ctx, s)
		return err
	})
	// A table may have been altered since the first mend, and the fingerprint would not show that.
	if mendErr := p.mend(ctx, s); mendErr != nil && !s.conn.IsClosed() {
		return nil, mendErr
	}
	return found, err
}

// readTables finds the watched tables, and resolves the plan.
func (found *inspection) readTables(ctx context.Context, s *session, plan cdc.Plan, wereFollowed bool) (err error) {
	for i, w := range plan.Watches {
		f, err := readFamily(ctx, s, cdc.QuoteTable(database.Postgres, w.Table))
		switch {
		case err != nil:
			return err
		case len(f) == 0 && wereFollowed:
			return cdc.UnloggedChangeError(w.Table, "dropped or renamed")
		case len(f) == 0:
			return changelog.Fatalf("the source names the table %q, and there is none in the search path; mind the capitals, and write any other schema as schema.table", w.Table)
		}
		if err := found.addWatch(i, w.Table, f); err != nil {
			return err
		}
	}
	if err := found.types.read(ctx, s.conn); err != nil {
		return err
	}
	s.types = found.types
	// A column that is missing gets a plainer message here than from a query.
	if err := found.findColumns(plan.Watches); err != nil {
		return err
	}
	if found.plan, err = cdc.ResolveSQL(ctx, s, plan); err != nil {
		return err
	}
	return found.findColumns(found.plan.Watches)
}

func (found *inspection) addWatch(watch int, name string, f family) error {
	if i := slices.IndexFunc(f, func(r relation) bool { return !r.IsLogged }); i >= 0 {
		return errNoLog(f[i].Name)
	}
	for _, t := range found.tables {
		if t.family[0].OID == f[0].OID {
			t.watches = append(t.watches, watch)
			return nil
		}
		if t.family.has(f[0].OID) || f.has(t.family[0].OID) {
			return changelog.Fatalf("one of %s and %s is a part of the other; name only the whole table", t.name, name)
		}
	}
	found.tables = append(found.tables, &watchedTable{name: name, family: f, watches: []int{watch}})
	return nil
}

func errNoLog(table string) error {
	return changelog.Fatalf("%s has no change log, since it is a view, or an unlogged or foreign table; watch ordinary tables, such as those that a view reads", table)
}

// findColumns spells the watched columns as their tables do.
func (found *inspection) findColumns(watches []cdc.Watch) error {
	for _, t := range found.tables {
		names := t.family[0].allNames()
		for _, watch := range t.watches {
			places, err := watches[watch].FindColumns(names)
			if err != nil {
				return err
			}
			for _, place := range places {
				t.columns = union(t.columns, []string{names[place]})
			}
		}
	}
	return nil
}

// tableOf returns the watched table that a relation is, or is a part of, or else nil.
func (found *inspection) tableOf(oid uint32) *watchedTable {
	for _, t := range found.tables {
		if t.family.has(oid) {
			return t
		}
	}
	return nil
}

// serves reports whether the table is watched for a part of the source.
func (t *watchedTable) serves(plan *cdc.Plan, part cdc.Part) bool {
	return slices.ContainsFunc(t.watches, func(watch int) bool { return plan.Watches[watch].Part == part })
}
