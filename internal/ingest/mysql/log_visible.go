package mysql

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tsute-search/tsute/internal/base/retry"
)

// A transaction is in the binlog before other connections see it: for a moment, or for as long as
// a semi-synchronous replica takes to answer. This file waits until they do, and takes no lock.

// commit is a cdc.Transaction's Commit.
type commit struct {
	// place is the end of one of its events.
	place
	// gtid is empty if it has none, and xid unless it commits a prepared XA transaction.
	gtid, xid string
}

// visibleLimit is how long a commit may stay unseen before the user is told, and the log is opened again.
const visibleLimit = time.Minute

var errNotVisible = errors.New("a transaction is in the binlog but has yet to commit, as when it waits for a semi-synchronous replica")

// await asks until the answer is yes.
func await(ctx context.Context, isVisible func() (bool, error)) error {
	deadline := time.Now().Add(visibleLimit)
	policy := retry.Policy{FirstWait: time.Millisecond, MaxWait: 100 * time.Millisecond, If: func(err error) bool {
		return errors.Is(err, errNotVisible) && time.Now().Before(deadline)
	}}
	return policy.Do(ctx, func() error {
		visible, err := isVisible()
		if err == nil && !visible {
			return errNotVisible
		}
		return err
	})
}

// visibleEnd returns a position such that any later query sees every transaction before it.
func (v viewer) visibleEnd(ctx context.Context) (position, error) {
	if v.server.isMariaDB() {
		return v.visibleEndInMariaDB(ctx)
	}
	status, err := v.server.logStatus(ctx, v.conn)
	if err != nil {
		return position{}, err
	}
	// A thread owns a GTID until its transaction has committed. One that is replicated, and
	// may yet be rolled back, owns it from its start.
	owned, err := v.ownedGTIDs(ctx)
	if err != nil {
		return position{}, err
	}
	err = await(ctx, func() (bool, error) {
		now, err := v.ownedGTIDs(ctx)
		if err != nil {
			return false, err
		}
		return v.isTrue(ctx, fmt.Sprintf("GTID_SUBSET(%[1]s, GTID_SUBTRACT(%[1]s, %s))", textLiteral(owned), textLiteral(now)))
	})
	if err != nil {
		return position{}, err
	}
	end := position{place: status.end}
	if !v.server.hasGTIDs {
		return end, v.awaitAnonymous(ctx, status.end)
	}
	executed, err := v.conn.value(ctx, "SELECT @@GLOBAL.gtid_executed")
	if err == nil {
		end.gtids, err = parseGTIDs(mysql.MySQLFlavor, executed)
	}
	return end, err
}

func (v viewer) isTrue(ctx context.Context, condition string) (bool, error) {
	answer, err := v.conn.value(ctx, "SELECT "+condition)
	return answer == "1", err
}

// ownerPattern matches the thread that follows each GTID in gtid_owned.
var ownerPattern = regexp.MustCompile(`#\d+`)

func (v viewer) ownedGTIDs(ctx context.Context) (string, error) {
	owned, err := v.conn.value(ctx, "SELECT @@GLOBAL.gtid_owned")
	return ownerPattern.ReplaceAllString(owned, ""), err
}

// beginInMySQL starts a transaction that sees some commits, and returns where the binlog then ends.
func (v viewer) beginInMySQL(ctx context.Context, commits []commit) (place, error) {
	gtids := mysql.NewMysqlGTIDSet()
	var lastAnonymous *place
	for _, c := range commits {
		if c.gtid == "" {
			lastAnonymous = &c.place
		} else if err := gtids.Update(c.gtid); err != nil {
			return place{}, err
		}
	}
	if lastAnonymous != nil {
		if err := v.awaitAnonymous(ctx, *lastAnonymous); err != nil {
			return place{}, err
		}
	}
	if !gtids.IsEmpty() {
		areExecuted := "GTID_SUBSET(" + textLiteral(gtids.String()) + ", @@GLOBAL.gtid_executed)"
		if err := await(ctx, func() (bool, error) { return v.isTrue(ctx, areExecuted) }); err != nil {
			return place{}, err
		}
	}
	if err := v.conn.exec(ctx, startSnapshot); err != nil {
		return place{}, err
	}
	status, err := v.server.logStatus(ctx, v.conn)
	return status.end, err
}

// awaitAnonymous waits for the transactions without GTIDs that begin before a place.
//
// MySQL counts those that it has logged and not yet committed, and it commits them in the order of
// the binlog. So if it counts no more than begin after the place, none of them is before it.
// That ends the wait even on a server that is never idle.
func (v viewer) awaitAnonymous(ctx context.Context, p place) error {
	const eventsAtOnce, typeColumn, endColumn = 1000, 2, 4
	// This statement takes no literal in hexadecimal.
	file := "'" + strings.ReplaceAll(p.file, "'", "''") + "'"
	later := 0
	return await(ctx, func() (bool, error) {
		for {
			status, err := v.conn.variables(ctx, "SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'")
			if err != nil {
				return false, err
			}
			ongoing, err := strconv.Atoi(status["ongoing_anonymous_transaction_count"])
			if err != nil || ongoing <= later || !v.server.commitsInOrder {
				return ongoing <= later, err
			}
			events, err := v.conn.rows(ctx, fmt.Sprintf("SHOW BINLOG EVENTS IN %s FROM %d LIMIT %d", file, p.offset, eventsAtOnce))
			if err != nil || len(events) == 0 {
				return false, err
			}
			for _, event := range events {
				switch event[typeColumn] {
				case "Anonymous_Gtid":
					later++
				case "Rotate": // a file ends only once all its transactions have committed
					return true, nil
				}
			}
			if p, err = parsePlace(p.file, events[len(events)-1][endColumn]); err != nil {
				return false, err
			}
		}
	})
}

// beginInMariaDB starts a transaction that sees some commits, and returns the place that it matches.
func (v viewer) beginInMariaDB(ctx context.Context, commits []commit) (matched place, err error) {
	var last place
	var xids []string
	for _, c := range commits {
		last = c.place
		if c.xid != "" {
			xids = append(xids, c.xid)
		}
	}
	err = await(ctx, func() (bool, error) {
		// The place of a snapshot passes an XA COMMIT just before the rows can be seen.
		if xids != nil {
			if recovered, err := v.conn.rows(ctx, "XA RECOVER"); err != nil || isPrepared(recovered, xids) {
				return false, err
			}
		}
		if err := v.conn.exec(ctx, startSnapshot); err != nil {
			return false, err
		}
		status, err := v.conn.variables(ctx, "SHOW STATUS LIKE 'binlog_snapshot_%'")
		if err != nil {
			return false, err
		}
		matched, err = parsePlace(status["binlog_snapshot_file"], status["binlog_snapshot_position"])
		return matched.reaches(last), err
	})
	return matched, err
}

func (v viewer) visibleEndInMariaDB(ctx context.Context) (end position, err error) {
	if end.place, err = v.beginInMariaDB(ctx, nil); err != nil {
		return end, err
	}
	if err := v.conn.exec(ctx, "COMMIT"); err != nil {
		return end, err
	}
	prepared, err := v.conn.rows(ctx, "XA RECOVER")
	if err != nil {
		return end, err
	}
	if len(prepared) > 0 {
		return end, errors.New("an XA transaction is prepared, so the end of the log cannot be fixed; try again once it has ended")
	}
	end.gtids, err = mariaDBGTIDsAt(ctx, v.conn, end.place)
	return end, err
}
