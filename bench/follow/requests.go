package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/tsute-search/tsute/bench/internal/table"
	"github.com/tsute-search/tsute/internal/testkit/servers"
	"github.com/tsute-search/tsute/internal/testkit/webapp"
)

// measureRequests counts the statements that pass the relay on their way from the follower to the database.
func (b *bench) measureRequests(ctx context.Context) {
	t := table.New("load on the source | changes a second | statements for 1,000 changes | statements a second")
	for _, interval := range intervals {
		log.Print("the source's load with ", interval.title)
		follower := b.follow(ctx, interval.flags...)
		b.catchUp(ctx, follower)
		measure := func(title string, changes int, rate float64) {
			before, began := b.statements.Load(), time.Now()
			atRate(ctx, changes-1, rate, func(i int) { b.changeSomething(ctx, i) })
			written := time.Since(began)
			b.catchUp(ctx, follower)
			sent := float64(b.statements.Load() - before)
			t.Row("%s, %s | %.0f | %.0f | %.0f", interval.title, title, float64(changes)/written.Seconds(), sent*1000/float64(changes), sent/time.Since(began).Seconds())
		}
		measure("a trickle", b.changes, trickleRate)
		measure("a burst", 10*b.changes, math.Inf(1))
		follower.kill()
	}
	fmt.Println(t)
}

// changeSomething edits a profile, reweighs a friendship, replaces skills or renames a small company, in turn.
func (b *bench) changeSomething(ctx context.Context, turn int) {
	member := webapp.Row{"user_id": rand.Int64N(int64(b.members))}
	switch turn % 4 {
	case 0:
		b.editProfile(ctx)
	case 1:
		b.commit(ctx, func(tx *webapp.Tx) {
			request := tx.Find("friendships", member)[0]
			member["friend_id"] = request["friend_id"]
			tx.Update("friendships", member, webapp.Row{"status": "accepted", "messages": request["messages"].(int64) + 1})
		})
	case 2:
		b.commit(ctx, func(tx *webapp.Tx) {
			tx.Delete("user_skills", member)
			member["skill_id"] = fmt.Sprint("s", rand.IntN(skills))
			tx.Insert("user_skills", member)
		})
	case 3:
		company := len(largeShares) + rand.IntN(b.companies-len(largeShares))
		b.commit(ctx, func(tx *webapp.Tx) {
			tx.Update("companies", webapp.Row{"id": int64(company)}, webapp.Row{"name": b.newToken()})
		})
	}
}

// countStatements reads all that a client sends on one connection, which has no TLS.
func countStatements(kind *servers.Kind, requests io.Reader, count *atomic.Int64) {
	r, read := bufio.NewReader(requests), readMySQLHeader
	switch kind {
	case servers.Postgres:
		read = readPostgresHeader
	case servers.MongoDB:
		read = readMongoHeader
	}
	for {
		const headerBytes = 5
		header, err := r.Peek(headerBytes)
		if err != nil {
			return
		}
		size, isStatement := read(header)
		if isStatement {
			count.Add(1)
		}
		if _, err := r.Discard(size); err != nil {
			return
		}
	}
}

// readPostgresHeader counts Query and Execute. The first message has no type, and so begins with 0.
func readPostgresHeader(header []byte) (size int, isStatement bool) {
	if header[0] == 0 {
		return int(binary.BigEndian.Uint32(header)), false
	}
	return 1 + int(binary.BigEndian.Uint32(header[1:])), header[0] == 'Q' || header[0] == 'E'
}

// readMySQLHeader counts COM_QUERY and COM_STMT_EXECUTE. A command is the packet with the number 0.
func readMySQLHeader(header []byte) (size int, isStatement bool) {
	const query, execute = 0x03, 0x17
	return 4 + int(binary.LittleEndian.Uint32(header)&0xffffff), header[3] == 0 && (header[4] == query || header[4] == execute)
}

// readMongoHeader counts every command, even one that only waits for the change stream.
func readMongoHeader(header []byte) (size int, isStatement bool) {
	return int(binary.LittleEndian.Uint32(header)), true
}
