//go:build ignore

package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/shardfmt"
)

// walPosition is written as 0/16B3748@7312684095512365210-1, which is lsn@cluster-timeline,
// and then a space and the shapes.
type walPosition struct {
	lsn pglogrepl.LSN
	// cluster is the system identifier, which a server shares with its standbys and backups.
	// One that takes over begins a new timeline, on which later LSNs mean other changes.
	cluster  string
	timeline int32
	// shapes is the JSON of a tableShape for each table, if they are known.
	shapes string
}

func (p walPosition) String() string {
	return fmt.Sprintf("%s@%s-%d %s", p.lsn, p.cluster, p.timeline, p.shapes)
}

func parseWALPosition(position string) (walPosition, error) {
	point, shapes, _ := strings.Cut(position, " ")
	place, origin, _ := strings.Cut(point, "@")
	cluster, digits, _ := strings.Cut(origin, "-")
	lsn, errLSN := pglogrepl.ParseLSN(place)
	timeline, errTimeline := strconv.ParseInt(digits, 10, 32)
	if errLSN != nil || errTimeline != nil {
		return walPosition{}, cdc.ForeignPositionError(position)
	}
	return walPosition{lsn, cluster, int32(timeline), shapes}, nil
}

// locate parses a position, and checks that it lies in this server's history.
func locate(ctx context.Context, conn *pgconn.PgConn, system pglogrepl.IdentifySystemResult, position string) (walPosition, error) {
	p, err := parseWALPosition(position)
	switch {
	case err != nil:
		return p, err
	case p.cluster != system.SystemID || p.timeline > system.Timeline || p.lsn > system.XLogPos:
		return p, changelog.Lostf("it is from another server, or this one was restored from a backup")
	case p.timeline == system.Timeline:
		return p, nil
	}
	history, err := pglogrepl.TimelineHistory(ctx, conn, system.Timeline)
	if err != nil {
		return p, err
	}
	// Each line has an earlier timeline, and where the server left it.
	for line := range strings.Lines(string(history.Content)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == fmt.Sprint(p.timeline) {
			if left, err := pglogrepl.ParseLSN(fields[1]); err == nil && p.lsn <= left {
				return p, nil
			}
		}
	}
	return p, changelog.Lostf("a failover or a restore has undone changes that were read")
}

const (
	// attributesQuery lists a table's columns by number. A dropped one keeps its place.
	attributesQuery = `SELECT CASE WHEN attisdropped THEN '' ELSE attname END, atttypid
		FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 ORDER BY attnum`
	// filesQuery lists the files that hold a table's partitions or heirs.
	filesQuery = `WITH RECURSIVE family (oid) AS (
			SELECT inhrelid FROM pg_inherits WHERE inhparent = to_regclass($1)
			UNION SELECT inhrelid FROM pg_inherits, family WHERE inhparent = family.oid)
		SELECT relfilenode, relispartition FROM family JOIN pg_class USING (oid) WHERE relkind = 'r' ORDER BY 1`
)

// tableShape is the part of a table's definition that matters here. The log says nothing of
// ALTER TABLE, so each position carries the shapes. Comparing those with the catalog shows a
// change even if it was made while no follower was running.
type tableShape struct {
	// Names and Types are those of the columns when following began, by number.
	// A dropped column has no name.
	Names []string `json:"names"`
	Types []string `json:"types"`
	// Files are those of the partitions or heirs. Truncating one gives it another.
	Files []string `json:"files,omitempty"`
	// partitioned is set if Files are of partitions.
	partitioned bool
}

func (p *logServer) readShapes(ctx context.Context, conn *pgconn.PgConn) ([]tableShape, error) {
	shapes := make([]tableShape, len(p.tables))
	for i, t := range p.tables {
		name := cdc.QuoteTable(t.Name, Quote)
		columns, err := queryText(ctx, conn, attributesQuery, name)
		if err != nil {
			return nil, err
		}
		shapes[i].Names = cdc.Column(columns, 0)
		shapes[i].Types = cdc.Column(columns, 1)
		files, err := queryText(ctx, conn, filesQuery, name)
		if err != nil {
			return nil, err
		}
		shapes[i].Files = cdc.Column(files, 0)
		shapes[i].partitioned = len(files) > 0 && files[0][1] == "t"
	}
	return shapes, nil
}

// advanceShapes compares the shapes of an earlier position with the present ones, and returns
// the shapes for later positions. It fails if a table has changed in a way that could leave
// someone in search who should be hidden.
func (p *logServer) advanceShapes(earlier string, now []tableShape) (string, error) {
	shapes := slices.Clone(now)
	if earlier != "" {
		shapes = nil
		if err := json.Unmarshal([]byte(earlier), &shapes); err != nil || len(shapes) != len(now) {
			return "", cdc.ForeignPositionError(earlier)
		}
	}
	for i, t := range p.tables {
		if err := checkSameColumns(t, shapes[i], now[i]); err != nil {
			return "", err
		}
		if err := checkSameFiles(t, shapes[i], now[i]); err != nil {
			return "", err
		}
		shapes[i].Files = now[i].Files
	}
	text, err := json.Marshal(shapes)
	return string(text), err
}

// checkSameColumns fails if a guarded column is new, has another type, or has taken the
// name of another column. It may only have been renamed.
func checkSameColumns(t cdc.Table, before, now tableShape) error {
	guarded, err := now.guardedNumbers(t)
	if err != nil {
		return err
	}
	if t.IsPositional() {
		if earlier, _ := before.guardedNumbers(t); !slices.Equal(earlier, guarded) {
			return cdc.FirstColumnsError(t)
		}
	}
	for _, n := range guarded {
		isNew := n >= len(before.Names)
		earlier := slices.Index(before.Names, now.Names[n])
		if isNew || before.Types[n] != now.Types[n] || earlier >= 0 && earlier != n {
			return cdc.ColumnChangedError(t, now.Names[n])
		}
	}
	return nil
}

// checkSameFiles fails if a partition or heir has lost its rows, or a new one may have brought
// some. A new partition is usually empty, so it is allowed, except for blocks: missing
// one of those would show someone who should be hidden.
func checkSameFiles(t cdc.Table, before, now tableShape) error {
	for _, file := range before.Files {
		if !slices.Contains(now.Files, file) {
			return cdc.UnloggedChangeError("a partition or an heir of "+t.Name, "detached, dropped, truncated or rewritten")
		}
	}
	if len(now.Files) > len(before.Files) && (!now.partitioned || t.Add == shardfmt.Block) {
		return cdc.UnloggedChangeError(t.Name, "given a partition or an heir")
	}
	return nil
}

// columns returns the names of those that have not been dropped.
func (s tableShape) columns() []string {
	return slices.DeleteFunc(slices.Clone(s.Names), func(name string) bool { return name == "" })
}

// guardedNumbers returns the numbers of the guarded columns, which survive a change of name.
func (s tableShape) guardedNumbers(t cdc.Table) ([]int, error) {
	l, err := cdc.NewLayout(t, s.columns())
	if err != nil {
		return nil, err
	}
	var numbers []int
	for _, column := range l.GuardedColumns {
		numbers = append(numbers, slices.Index(s.Names, l.Names[column]))
	}
	return numbers, nil
}
