package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// The rows of a two-phase XA transaction are logged when it is prepared. They take effect at
// XA COMMIT, which is logged later as a transaction of its own.

// prepare takes the event that ends an XA transaction's rows.
func (r *reader) prepare(onePhase bool) {
	r.inTransaction = false
	if !onePhase && !r.passedOn {
		r.prepared[r.xid] = r.pending
		r.pending = cdc.Transaction{}
	}
	r.xid = ""
}

func (r *reader) commitXA(ctx context.Context, xid string) error {
	r.xid = xid
	if rows, ok := r.prepared[xid]; ok {
		r.pending = rows
		delete(r.prepared, xid)
		return nil
	}
	if harmless, err := r.wasHarmless(ctx, xid); err != nil || harmless {
		return err
	}
	return changelog.Unloggedf("an XA transaction committed that was very large, or was prepared before the log was opened")
}

// wasHarmless reads the present file again, and reports whether an XA transaction is there and
// wrote to no table that matters.
func (r *reader) wasHarmless(ctx context.Context, xid string) (harmless bool, err error) {
	s, err := openStream(ctx, r.config, r.catalog.server, func(tableName) bool { return false })
	if err != nil {
		return false, err
	}
	defer s.close()
	if err := s.startAt(place{r.at.file, firstEvent}); err != nil {
		return false, err
	}
	for matters := false; ; {
		event, err := s.next()
		if err != nil {
			return false, err
		}
		switch e := event.Event.(type) {
		case *replication.GTIDEvent, *replication.GtidTaggedLogEvent, *replication.MariadbGTIDEvent:
			matters = false
		case *replication.TableMapEvent:
			matters = matters || r.catalog.find(nameOf(e)) != nil
		case *replication.QueryEvent:
			logged := parseStatement(string(e.Schema), string(e.Query))
			matters = matters || logged.kind == writes
			if logged.kind == endsXA && logged.xid == xid {
				harmless = !matters
			}
		}
		if uint64(event.Header.LogPos) >= r.at.offset {
			return harmless, nil
		}
	}
}

// xidPattern matches an xid as it is logged. Its groups are the two parts, in hexadecimal.
var xidPattern = regexp.MustCompile(`^X'(\w*)',X'(\w*)'`)

// isPrepared reports whether a row of XA RECOVER has one of some xids.
func isPrepared(recovered [][]string, xids []string) bool {
	const dataColumn = 3
	return slices.ContainsFunc(xids, func(xid string) bool {
		parts := xidPattern.FindStringSubmatch(xid)
		return parts != nil && slices.ContainsFunc(recovered, func(row []string) bool {
			return strings.EqualFold(fmt.Sprintf("%x", row[dataColumn]), parts[1]+parts[2])
		})
	})
}
