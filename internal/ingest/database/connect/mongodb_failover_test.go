//go:build e2e

package connect

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// randomMongoChange returns a command that changes a collection of mongoJoined.
func randomMongoChange(rng *rand.Rand) string {
	const few = 8
	a, b := rng.IntN(few), rng.IntN(few)
	collection := []string{"users", "companies", "teams", "requests", "bans"}[rng.IntN(5)]
	filter := fmt.Sprintf(`{"_id": %d}`, rng.IntN(few))
	if rng.IntN(5) == 0 {
		return deleteFrom(collection, filter)
	}
	fields := map[string]string{
		"users":     fmt.Sprintf(`"company": %d, "gone": %s`, a, []string{"true", "null", "null"}[b%3]),
		"companies": fmt.Sprintf(`"name": "c%d"`, rng.Int32()),
		"teams":     fmt.Sprintf(`"members": [{"user": %d}, {"user": %d}]`, a, b),
		"requests":  fmt.Sprintf(`"a": %d, "b": %d, "status": %q, "messages": %d`, a/2, b/2, []string{"pending", "accepted"}[a%2], rng.IntN(9)),
		"bans":      fmt.Sprintf(`"who": %d, "whom": %d, "until": {"$date": "202%d-06-01T00:00:00Z"}`, a, b, 4+rng.IntN(4)),
	}
	return fmt.Sprintf(`{"update": %q, "updates": [{"q": %s, "u": {"$set": {%s}}, "upsert": true}]}`, collection, filter, fields[collection])
}

func TestMongoDBFailover(t *testing.T) {
	startSite(t, servers.MongoDB).try("seeded writes", func(s site) {
		createMongoJoined(s)
		second, err := s.server.StartStandby(s.ctx)
		s.must(err)
		defer second.Close()
		u := mongoJoined
		u.url = strings.Replace(s.server.URLWithPassword(), s.server.Address(), s.server.Address()+","+second.Address(), 1)
		db := s.mongoDatabase(u.url)
		readers := []*reader{s.follow(u), s.follow(u)}
		u.url += "&readPreference=secondaryPreferred"
		readers[1].source = s.source(u)

		rng := rand.New(rand.NewPCG(17, 0))
		write := func() {
			for range 25 {
				s.mongoTransaction(db, randomMongoChange(rng), randomMongoChange(rng))
			}
		}
		elect := func(member *servers.Server) {
			admin := s.mongoDatabase(member.URLWithPassword() + "&directConnection=true").Client().Database("admin")
			for s.mongoCommand(s.ctx, admin, `{"replSetStepUp": 1}`) != nil {
				s.must(s.ctx.Err())
				time.Sleep(100 * time.Millisecond)
			}
		}
		// The readers have their logs open, with changes still to pass on, when each event comes.
		for _, event := range []func(){
			func() { elect(second) },
			func() {
				elect(s.server)
				write()
				s.must(s.server.Close())
				s.must(second.Promote(s.ctx))
			},
		} {
			for _, r := range readers {
				r.until(func(e changelog.Entry) bool { return e.CaughtUp })
			}
			write()
			event()
			write()
			for _, r := range readers {
				r.wantCurrent()
			}
		}
		if len(readers[0].state) < 5 {
			s.Errorf("the changes came to only %v", readers[0].state)
		}
	})
}
