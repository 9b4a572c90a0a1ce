package postgres

import (
	"context"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// checkPolicies notes where row-level security applies. Documents and edges go through
// it as in a build, but a block that it hid would show someone who should be hidden.
func (found *inspection) checkPolicies(ctx context.Context, s *session, part cdc.Part, relations []readRelation) error {
	if err := s.exec(ctx, "SET LOCAL row_security = off"); err != nil {
		return err
	}
	_, refusal := s.conn.Prepare(ctx, "", "SELECT FROM "+database.Subquery(found.queries()[part]), nil)
	switch {
	case refusal == nil:
	case !hasCode(refusal, insufficientPrivilege):
		return refusal
	case part == cdc.Blocks:
		return changelog.Fatalf("row-level security on %s could hide blocks; %s", found.plan.Blocks.Table, bypassAdvice(s))
	default:
		for _, r := range relations {
			if r.IsSecured && !slices.Contains(found.reads.filtered, r) {
				found.reads.filtered = append(found.reads.filtered, r)
				found.warnings = append(found.warnings, "row-level security applies to "+r.Name+", so the index gets only the rows that this user may see")
			}
		}
	}
	return s.undo(ctx)
}

func bypassAdvice(s *session) string {
	return "run ALTER ROLE " + Quote(s.config.User) + " BYPASSRLS, and say who may see whom in the schema's visibility rule"
}

// checkRowsShown refuses to start from a table whose policies hide all its rows, as those that
// were written for a site's visitors do.
func (found *inspection) checkRowsShown(ctx context.Context, s *session) error {
	defer s.end()
	if err := s.begin(ctx); err != nil {
		return err
	}
	for _, r := range found.reads.filtered {
		table, err := queryOne[struct{ IsHidden bool }](ctx, s, `SELECT NOT EXISTS (SELECT FROM `+r.Name+`) AND EXISTS (
			SELECT FROM (SELECT $1::regclass UNION SELECT relid FROM pg_partition_tree($1::regclass)) AS parts (part) WHERE pg_relation_size(part) > 0) AS isHidden`, r.Name)
		if err != nil {
			return err
		}
		if table.IsHidden {
			return changelog.Fatalf("row-level security shows this user no row of %s; give the user a policy, or %s", r.Name, bypassAdvice(s))
		}
	}
	return nil
}
