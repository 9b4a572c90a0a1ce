package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	mongooptions "go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/tsute-search/tsute/bench/internal/disk"
	"github.com/tsute-search/tsute/bench/internal/try"
	"github.com/tsute-search/tsute/internal/community"
	"github.com/tsute-search/tsute/internal/testkit/servers"
	"github.com/tsute-search/tsute/internal/testkit/webapp"
)

const (
	skills          = 500
	skillsPerMember = 3
	// requestsPerMember is the number of rows in friendships, of which the first is pending.
	requestsPerMember = 4
	// membersPerBlock is the number of members for each row in blocks.
	membersPerBlock = 100
	// smallCompany is about how many members any company has but the large ones.
	smallCompany = 20
)

// largeShares are the percentages of the members that the companies 0, 1 and 2 have.
var largeShares = []int{1, 10, 50}

// site is what is known of the rows.
type site struct {
	companies int
	// staff counts each company's members, and publicStaff those of them whom anyone may see.
	staff, publicStaff []int
	// public has the ids of such members.
	public []int64
}

// sourceRows is the number of rows that the source's three queries give.
func (b *bench) sourceRows() int {
	return b.members*requestsPerMember + b.members/membersPerBlock
}

// fill gives the members the names and bios of a generated community.
func (b *bench) fill(ctx context.Context) {
	b.enlarge(ctx)
	random := rand.New(rand.NewPCG(1, 0))
	b.companies = len(largeShares) + b.members*39/100/smallCompany
	b.staff, b.publicStaff = make([]int, b.companies), make([]int, b.companies)
	b.insert(ctx, "companies", b.companies, func(i int) webapp.Row {
		return webapp.Row{"id": int64(i), "name": fmt.Sprint("Company ", i)}
	})
	b.insert(ctx, "skills", skills, func(i int) webapp.Row {
		return webapp.Row{"id": fmt.Sprint("s", i), "label": fmt.Sprint("Skill ", i)}
	})

	files := try.Must(community.Write(ctx, b.path("community"), community.Options{People: b.members, Seed: 1}))
	profiles := slices.Collect(disk.JSONLines[community.Profile](ctx, files.Docs))
	places := random.Perm(b.members)
	b.insert(ctx, "users", b.members, func(i int) webapp.Row {
		company, isPrivate := b.companyAt(places[i]), random.IntN(10) == 0
		b.staff[company]++
		if !isPrivate {
			b.publicStaff[company]++
			b.public = append(b.public, int64(i))
		}
		return webapp.Row{
			"id": int64(i), "name": profiles[i].Name, "bio": profiles[i].Bio, "password_hash": fmt.Sprintf("%060x", random.Uint64()),
			"private": isPrivate, "company_id": int64(company), "deleted_at": nil,
		}
	})
	b.insert(ctx, "user_skills", b.members*skillsPerMember, func(i int) webapp.Row {
		const choices = skills / skillsPerMember
		return webapp.Row{"user_id": int64(i / skillsPerMember), "skill_id": fmt.Sprint("s", i%skillsPerMember*choices+random.IntN(choices))}
	})
	b.insert(ctx, "friendships", b.members*requestsPerMember, func(i int) webapp.Row {
		const choices = 100
		from, nth, status := i/requestsPerMember, i%requestsPerMember, "accepted"
		if nth == 0 {
			status = "pending"
		}
		to := (from + 1 + nth*choices + random.IntN(choices)) % b.members
		return webapp.Row{"user_id": int64(from), "friend_id": int64(to), "status": status, "messages": 1 + random.Int64N(100)}
	})
	b.insert(ctx, "blocks", b.members/membersPerBlock, func(i int) webapp.Row {
		return webapp.Row{"user_id": int64(i * membersPerBlock), "blocked_id": int64(i*membersPerBlock + 1)}
	})
	b.analyze(ctx)
}

// companyAt returns the company of a place in a line of all members.
func (b *bench) companyAt(place int) int {
	for company, share := range largeShares {
		size := b.members * share / 100
		if place < size {
			return company
		}
		place -= size
	}
	return len(largeShares) + place%(b.companies-len(largeShares))
}

func (b *bench) insert(ctx context.Context, table string, count int, row func(i int) webapp.Row) {
	const perStatement = 1000
	for first := 0; first < count; first += perStatement {
		var rows []webapp.Row
		for i := first; i < min(first+perStatement, count); i++ {
			rows = append(rows, row(i))
		}
		b.commit(ctx, func(tx *webapp.Tx) { tx.Insert(table, rows...) })
	}
}

// enlarge gives a server that is set up for small tests the room for a large site.
func (b *bench) enlarge(ctx context.Context) {
	switch b.kind {
	case servers.Postgres:
		try.Check(b.server.Run(ctx, "ALTER SYSTEM SET shared_buffers = '2GB'"))
		try.Check(b.server.Restart(ctx))
	case servers.MongoDB:
		b.administerMongo(ctx, bson.D{{Key: "replSetResizeOplog", Value: 1}, {Key: "size", Value: 2000.0}})
	default:
		try.Check(b.server.Run(ctx, "SET GLOBAL innodb_buffer_pool_size = 2 * 1024 * 1024 * 1024"))
	}
}

// analyze does what a database that has long had its rows would have done by itself.
// For MongoDB it lets a snapshot last instead, which would have slowed the filling.
func (b *bench) analyze(ctx context.Context) {
	switch b.kind {
	case servers.Postgres:
		try.Check(b.server.Run(ctx, "VACUUM ANALYZE", "CHECKPOINT"))
	case servers.MongoDB:
		b.administerMongo(ctx, bson.D{{Key: "setParameter", Value: 1}, {Key: "minSnapshotHistoryWindowInSeconds", Value: 3600}})
	default:
		try.Check(b.server.Run(ctx, "ANALYZE TABLE "+strings.Join(webapp.Tables, ", ")))
	}
}

func (b *bench) administerMongo(ctx context.Context, command bson.D) {
	client := try.Must(mongo.Connect(mongooptions.Client().ApplyURI(b.server.URLWithPassword())))
	defer try.Finish(func() error { return client.Disconnect(ctx) })
	try.Check(client.Database("admin").RunCommand(ctx, command).Err())
}
