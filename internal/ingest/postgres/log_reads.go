package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// reads is what some queries depend on.
type reads struct {
	relations []readRelation
	functions []readFunction
	// filtered are the tables in which row-level security hides rows from the queries.
	filtered []readRelation
}

type readRelation struct {
	OID  uint32
	Name string
	// A table with policies is secured unless the user bypasses them.
	IsView, IsLogged, IsSecured bool
	// Definition is a view's query, or the policies of a secured table.
	Definition string
}

type readFunction struct {
	OID                          uint32
	Name, Schema, Definition     string
	IsSQL, IsImmutable, IsInPath bool
}

const (
	// firstUserOID is above those of the system's own objects.
	firstUserOID = "16384"
	lockedQuery  = `SELECT c.oid::int8, ` + qualifiedName + ` AS name, relkind = 'v' AS isView, relkind IN ('r', 'p') AND relpersistence = 'p' AS isLogged,
			row_security_active(c.oid) AS isSecured,
			CASE WHEN relkind = 'v' THEN pg_get_viewdef(c.oid) WHEN row_security_active(c.oid) THEN (
				SELECT 'policies ' || coalesce(string_agg(concat(polpermissive, polroles, ' ', pg_get_expr(polqual, polrelid)), ' ' ORDER BY polname), '')
				FROM pg_policy WHERE polrelid = c.oid AND polcmd IN ('r', '*')) END AS definition
		FROM pg_class c WHERE c.oid >= ` + firstUserOID + ` AND relkind IN ('r', 'p', 'v', 'm', 'f')
		AND c.oid IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid()) ORDER BY c.oid`
	functionsQuery = `SELECT f.oid::int8, proname AS name, nspname AS schema, pg_get_functiondef(f.oid) AS definition, lanname = 'sql' AS isSQL,
			provolatile = 'i' AS isImmutable, pg_function_is_visible(f.oid) AS isInPath
		FROM pg_proc f JOIN pg_language l ON l.oid = prolang JOIN pg_namespace n ON n.oid = pronamespace
		WHERE proname IN (SELECT json_array_elements_text($1)) AND f.oid >= ` + firstUserOID + ` AND prokind = 'f' AND lanname NOT IN ('c', 'internal')
		AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = f.oid AND deptype = 'e') ORDER BY f.oid`
)

// queries returns those that read all of each part, by cdc.Part.
func (found *inspection) queries() [3]string {
	docs, edges, blocks := cdc.Queries(database.Postgres, found.plan.Source)
	return [...]string{cdc.Documents: docs, cdc.Edges: edges, cdc.Blocks: blocks}
}

// checkReads refuses a source whose result could change with no change to a watched table.
func (found *inspection) checkReads(ctx context.Context, s *session) error {
	for i, query := range found.queries() {
		if query == "" {
			continue
		}
		part := cdc.Part(i)
		r, err := found.readsOf(ctx, s, query)
		if err != nil {
			return err
		}
		if err := found.checkPolicies(ctx, s, part, r.relations); err != nil {
			return err
		}
		if err := found.checkWatched(part, r); err != nil {
			return err
		}
		found.reads.relations = append(found.reads.relations, r.relations...)
		found.reads.functions = append(found.reads.functions, r.functions...)
	}
	return nil
}

// readsOf has the server parse a query. That locks every relation which it names, even through a
// view or a policy, and before the planner drops any. It does the same for the functions that it calls.
func (found *inspection) readsOf(ctx context.Context, s *session, query string) (r reads, err error) {
	if err := s.undo(ctx); err != nil {
		return r, err
	}
	if _, err := s.conn.Prepare(ctx, "", "SELECT FROM "+database.Subquery(query), nil); err != nil {
		return r, err
	}
	for {
		if r.relations, err = queryAll[readRelation](ctx, s, lockedQuery); err != nil {
			return r, err
		}
		called, err := calledFunctions(ctx, s, query+"\n"+r.definitions())
		if err != nil || len(called) == len(r.functions) {
			return r, err
		}
		for _, f := range called {
			if slices.Contains(r.functions, f) {
				continue
			}
			if err := found.parseBody(ctx, s, f); err != nil {
				return r, err
			}
		}
		r.functions = called
	}
}

// definitions returns the text of all the views, policies and functions.
func (r reads) definitions() string {
	var texts []string
	for _, relation := range r.relations {
		if relation.Definition != "" {
			texts = append(texts, relation.Definition)
		}
	}
	for _, f := range r.functions {
		texts = append(texts, f.Definition)
	}
	return strings.Join(texts, "\n")
}

var callPattern = regexp.MustCompile(`(?:([\pL_][\pL\pN_$]*)|"([^"]+)")\s*\(`)

// calledFunctions returns the user's own functions that some SQL calls, going by their names.
func calledFunctions(ctx context.Context, s *session, sql string) ([]readFunction, error) {
	names := []string{}
	for _, match := range callPattern.FindAllStringSubmatch(sql, -1) {
		names = append(names, strings.ToLower(match[1])+match[2])
	}
	list, _ := json.Marshal(names) // strings always can be
	functions, err := queryAll[readFunction](ctx, s, functionsQuery, string(list))
	return slices.DeleteFunc(functions, func(f readFunction) bool { return !f.IsInPath && !cdc.Mentions(sql, f.Schema) }), err
}

// parseBody has the server check a function as it did at its creation, which locks what it reads.
// Only a function in SQL shows that, and only if it makes sense outside its own search path.
func (found *inspection) parseBody(ctx context.Context, s *session, f readFunction) error {
	if f.IsSQL {
		err := s.exec(ctx, fmt.Sprintf("SAVEPOINT body; SET LOCAL check_function_bodies = on; SELECT fmgr_sql_validator(%d)", f.OID))
		if !hasCode(err, lastingFaults...) {
			return err
		}
		if err := s.exec(ctx, "ROLLBACK TO body"); err != nil {
			return err
		}
	}
	if !f.IsImmutable {
		found.warnings = append(found.warnings, fmt.Sprintf("the server cannot say which tables the function %s.%s reads; "+
			"the index misses the changes of any that is not under watch", f.Schema, f.Name))
	}
	return nil
}

func (found *inspection) checkWatched(part cdc.Part, all reads) error {
	pairs := found.plan.Pairs(part)
	for _, r := range all.relations {
		t := found.tableOf(r.OID)
		switch {
		case r.IsView || t != nil && t.serves(found.plan, part):
		case part != cdc.Documents:
			return cdc.ForeignConditionError(pairs.Table, r.Name)
		case !r.IsLogged:
			return changelog.Fatalf("the query of the documents reads %s, which has no change log, "+
				"since it is a materialized view, or an unlogged or foreign table", r.Name)
		default:
			return cdc.UnwatchedError(r.Name)
		}
	}
	// The locks cannot show that a table is read twice, so this goes by its name.
	condition := pairs.Where + "\n" + all.definitions()
	bareName := pairs.Table[strings.Index(pairs.Table, ".")+1:]
	if part != cdc.Documents && cdc.Mentions(condition, "SELECT") && cdc.Mentions(condition, bareName) {
		return cdc.ForeignConditionError(pairs.Table, "its other rows")
	}
	return nil
}
