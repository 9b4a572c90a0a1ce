package postgres

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// monitorInterval is about as long as the publication can make writes fail while a follower runs.
const monitorInterval = 500 * time.Millisecond

// monitor inspects the source again whenever the catalog has changed. It runs by itself, since
// the publication must be mended even while nobody reads the log.
type monitor struct {
	server *logServer
	found  atomic.Pointer[inspection]
	// shape is found.shape as text.
	shape atomic.Pointer[string]

	// mu guards the session. A view holds it until it is closed, but no table that the view
	// reads can be altered meanwhile.
	mu      sync.Mutex
	session *session
}

func newMonitor(server *logServer, s *session, found *inspection) *monitor {
	m := &monitor{server: server, session: s}
	m.store(found)
	return m
}

func (m *monitor) store(found *inspection) {
	m.found.Store(found)
	m.shape.Store(new(found.shape.String()))
}

// run returns once the source can no longer be followed, or the context ends.
func (m *monitor) run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(monitorInterval):
		}
		m.mu.Lock()
		err := m.check(ctx)
		m.mu.Unlock()
		if err != nil && !hasCode(err, lockTimeout) {
			return err
		}
	}
}

// check needs mu.
func (m *monitor) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, cdc.SilenceLimit)
	defer cancel()
	earlier := m.found.Load()
	fingerprint, err := earlier.readFingerprint(ctx, m.session)
	if err != nil || fingerprint == earlier.fingerprint {
		return err
	}
	found, err := m.server.inspect(ctx, m.session, &earlier.shape)
	if err != nil {
		return err
	}
	if len(found.upgradeHazards) > len(earlier.upgradeHazards) {
		m.server.plan.Notice("warning: " + strings.Join(found.upgradeHazards, "; "))
	}
	m.store(found)
	return nil
}

// fingerprintColumn hashes the versions of the catalog's rows about the relations $1, the functions
// $2 and the publication $3. It takes no lock. A table that was rewritten after a snapshot began
// looks empty in it, so the files are the present ones and not the snapshot's.
const fingerprintColumn = `(SELECT md5(string_agg(version, ' ' ORDER BY version)) FROM (
		SELECT concat(oid, ':', xmin, ':', pg_relation_filenode(oid), row_security_active(oid)) FROM pg_class WHERE oid = ANY ($1::oid[])
		UNION ALL SELECT xmin::text FROM pg_attribute WHERE attrelid = ANY ($1) AND attnum > 0
		UNION ALL SELECT xmin::text FROM pg_index WHERE indrelid = ANY ($1)
		UNION ALL SELECT xmin::text FROM pg_inherits WHERE inhparent = ANY ($1)
		UNION ALL SELECT xmin::text FROM pg_rewrite WHERE ev_class = ANY ($1)
		UNION ALL SELECT xmin::text FROM pg_policy WHERE polrelid = ANY ($1)
		UNION ALL SELECT xmin::text FROM pg_proc WHERE oid = ANY ($2::oid[])
		UNION ALL SELECT xmin::text FROM pg_publication WHERE oid = $3
		UNION ALL SELECT xmin::text FROM pg_publication_rel WHERE prpubid = $3
	) AS versions (version)) AS fingerprint`

func (found *inspection) fingerprintArguments() []string {
	var relations, functions []string
	for _, t := range found.tables {
		for _, r := range t.family {
			relations = append(relations, fmt.Sprint(r.OID))
		}
	}
	for _, r := range found.reads.relations {
		relations = append(relations, fmt.Sprint(r.OID))
	}
	for _, f := range found.reads.functions {
		functions = append(functions, fmt.Sprint(f.OID))
	}
	return []string{"{" + strings.Join(relations, ",") + "}", "{" + strings.Join(functions, ",") + "}", fmt.Sprint(found.publication.OID)}
}

func (found *inspection) readFingerprint(ctx context.Context, s *session) (string, error) {
	row, err := queryOne[struct{ Fingerprint string }](ctx, s, "SELECT "+fingerprintColumn, found.fingerprintArguments()...)
	return row.Fingerprint, err
}
