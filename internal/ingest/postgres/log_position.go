package postgres

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// walPosition is written as 0/16B3748@7312684095512365210-1, which is lsn@cluster-timeline,
// and then a space and the shape.
type walPosition struct {
	lsn pglogrepl.LSN
	// cluster is the system identifier, which a server shares with its standbys and backups.
	// One that takes over begins a new timeline, on which later LSNs mean other changes.
	cluster  string
	timeline int32
	// shape is the JSON of a sourceShape. A position of the first release has none.
	shape string
}

func (p walPosition) String() string {
	return fmt.Sprintf("%s@%s-%d %s", p.lsn, p.cluster, p.timeline, p.shape)
}

func parseWALPosition(position string) (walPosition, error) {
	point, shape, _ := strings.Cut(position, " ")
	place, origin, _ := strings.Cut(point, "@")
	cluster, digits, _ := strings.Cut(origin, "-")
	lsn, errLSN := pglogrepl.ParseLSN(place)
	timeline, errTimeline := strconv.ParseInt(digits, 10, 32)
	if errLSN != nil || errTimeline != nil {
		return walPosition{}, cdc.ForeignPositionError(position)
	}
	return walPosition{lsn, cluster, int32(timeline), shape}, nil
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
