package mysql

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// firstEvent is the offset at which a file's events begin.
const firstEvent = 4

// place is a place in one server's binlog.
type place struct {
	file   string
	offset uint64
}

func parsePlace(file, offset string) (place, error) {
	n, err := strconv.ParseUint(offset, 10, 64)
	return place{file, n}, err
}

// order is a number that grows along the binlog. A file's name ends in its own number.
func (p place) order() uint64 {
	const offsetBits = 36
	number, _ := strconv.ParseUint(strings.TrimPrefix(path.Ext(p.file), "."), 10, 64)
	return number<<offsetBits + p.offset
}

func (p place) reaches(q place) bool { return p.order() >= q.order() }

// position is written as "binlog.000007:1234@1-1772357415 gtids=0-1-52".
//
// Only the GTIDs mean anything to another server. The same server is asked for the place,
// because after a reset it gives the same GTIDs to other transactions.
type position struct {
	place
	// origin identifies the file: the id of the server that began it, the time at which it
	// did, and on MySQL the server's UUID. The name is not enough, since another server has
	// files of the same names, and so has this one after a reset.
	origin string
	// gtids cover every transaction before the place. They are nil if that is not known.
	gtids mysql.GTIDSet
}

const gtidsLabel = " gtids="

func (p position) String() string {
	text := fmt.Sprintf("%s:%d@%s", p.file, p.offset, p.origin)
	if p.gtids != nil {
		text += gtidsLabel + p.gtids.String()
	}
	return text
}

func parsePosition(text, flavor string) (p position, err error) {
	rest, gtids, hasGTIDs := strings.Cut(text, gtidsLabel)
	colon := strings.LastIndexByte(rest, ':')
	if colon < 1 {
		return p, cdc.ForeignPositionError(text)
	}
	offset, origin, _ := strings.Cut(rest[colon+1:], "@")
	p.origin = origin
	p.place, err = parsePlace(rest[:colon], offset)
	if err == nil && hasGTIDs {
		p.gtids, err = parseGTIDs(flavor, gtids)
	}
	if err != nil {
		return p, cdc.ForeignPositionError(text)
	}
	return p, nil
}

// parseGTIDs takes a set as the server writes it, with line breaks.
func parseGTIDs(flavor, text string) (mysql.GTIDSet, error) {
	return mysql.ParseGTIDSet(flavor, strings.Join(strings.Fields(text), ""))
}

// resume starts to read after a stored position, or with none at the oldest file.
func (r *reader) resume(ctx context.Context, stored string) (err error) {
	c := r.catalog
	from := position{place: place{offset: firstEvent}}
	if stored != "" {
		if from, err = parsePosition(stored, c.server.flavor); err != nil {
			return err
		}
	}
	byGTID := false
	if from.gtids != nil {
		oldest, err := c.conn.value(ctx, "SHOW BINARY LOGS")
		if err != nil {
			return err
		}
		byGTID = !c.server.began(from.origin) || !from.reaches(place{file: oldest})
	}
	if byGTID {
		if err := c.checkHas(ctx, from.gtids); err != nil {
			return err
		}
	}
	if err := r.start(ctx, from, byGTID); err != nil {
		return err
	}
	if r.at.gtids == nil && c.server.isMariaDB() {
		r.at.gtids, err = mariaDBGTIDsAt(ctx, c.conn, r.at.place)
	}
	return err
}

func mariaDBGTIDsAt(ctx context.Context, c conn, p place) (mysql.GTIDSet, error) {
	text, err := c.value(ctx, fmt.Sprintf("SELECT coalesce(BINLOG_GTID_POS(%s, %d), 'none')", textLiteral(p.file), p.offset))
	if err != nil {
		return nil, err
	}
	if text == "none" {
		return nil, changelog.Lostf("the binlog has been purged or reset: no transaction begins at %s:%d", p.file, p.offset)
	}
	return parseGTIDs(mysql.MariaDBFlavor, text)
}

// checkHas fails if the server lacks a transaction that has been read. Asked for what follows,
// a server does not always say so.
func (c *catalog) checkHas(ctx context.Context, read mysql.GTIDSet) error {
	if !c.server.hasGTIDs {
		return changelog.Lostf("the binlog has been purged, or this is another server, and it does not have gtid_mode = ON")
	}
	lacking := lackingInMySQL
	if c.server.isMariaDB() {
		lacking = lackingInMariaDB
	}
	missing, err := lacking(ctx, c.conn, read)
	switch {
	case err != nil || missing == "":
		return err
	case c.server.isReadOnly:
		return errors.New("the server is a replica that has yet to log the transactions " + missing + ", which have been read from another")
	}
	return changelog.Lostf("this is another server, and its binlog lacks the transactions %s, which have been read", missing)
}

func lackingInMySQL(ctx context.Context, c conn, read mysql.GTIDSet) (string, error) {
	return c.value(ctx, "SELECT GTID_SUBTRACT("+textLiteral(read.String())+", @@GLOBAL.gtid_executed)")
}

func lackingInMariaDB(ctx context.Context, c conn, read mysql.GTIDSet) (string, error) {
	// The state has the last GTID that each server has logged in each domain.
	rows, err := c.rows(ctx, "SELECT @@gtid_slave_pos, @@gtid_binlog_state")
	if err != nil {
		return "", err
	}
	replicated, err := parseGTIDs(mysql.MariaDBFlavor, rows[0][0])
	if err != nil {
		return "", err
	}
	isLogged := func(gtid *mysql.MariadbGTID) bool {
		return slices.ContainsFunc(strings.Split(rows[0][1], ","), func(text string) bool {
			last, err := mysql.ParseMariadbGTID(text)
			return err == nil && last.ServerID == gtid.ServerID && last.Contain(gtid)
		})
	}
	// A replica that did not log what it replicated will do if it stopped just where the reader did.
	lastRead, lastReplicated := read.(*mysql.MariadbGTIDSet).Sets, replicated.(*mysql.MariadbGTIDSet).Sets
	for domain, gtid := range lastReplicated {
		if wasRead := lastRead[domain] != nil && lastRead[domain].Contain(gtid); !wasRead && !isLogged(gtid) {
			return "", changelog.Lostf("this is another server, which replicated the transactions up to %s without log_slave_updates", gtid)
		}
	}
	var missing []string
	for domain, gtid := range lastRead {
		if stoppedThere := lastReplicated[domain] != nil && *lastReplicated[domain] == *gtid; !stoppedThere && !isLogged(gtid) {
			missing = append(missing, "up to "+gtid.String())
		}
	}
	slices.Sort(missing)
	return strings.Join(missing, " and "), nil
}
