//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"time"

	"github.com/tsute-search/tsute/internal/testkit/webapp"
)

type row = webapp.Row

const (
	// userIDs is the number of ids that users take and give up. A float could not tell them apart.
	userIDs     = 400
	firstUserID = 1 << 53
	companyIDs  = 12
)

// skillIDs are the values of a watch's parameter. Each would break or change a query that had it as text.
var skillIDs = []string{
	`'; DROP TABLE users; --`, `' OR '1'='1`, `back\`, `"quoted"`, "`ticked`", `:id`, `$1`, `?`, `{a,b}`, `NULL`,
	`100%_`, `$label`, `{"$ne": null}`, " led by a space", "two\nlines", `写真😀`, `007`, `7`,
}

// userColumns are the tables and columns that refer to a user.
var userColumns = [][2]string{
	{"user_skills", "user_id"}, {"friendships", "user_id"}, {"friendships", "friend_id"}, {"blocks", "user_id"}, {"blocks", "blocked_id"},
}

// visit is one transaction of the web application. Its changes pick rows that may not exist.
type visit struct {
	*webapp.Tx
	*rand.Rand
	app *webapp.App
}

// appChanges are drawn in proportion to their shares. Those that touch many users are rare,
// since they would mend what the follower had missed.
var appChanges = []struct {
	name  string
	share int
	make  func(visit)
}{
	{"join", 14, func(v visit) { v.Insert("users", v.newUser(v.userID())) }},
	{"edit a profile", 6, func(v visit) { v.updateUser(row{"name": v.name(), "bio": v.bio()}) }},
	{"change a password", 2, func(v visit) { v.updateUser(row{"password_hash": v.passwordHash()}) }},
	{"change privacy", 6, func(v visit) { v.updateUser(row{"private": v.IntN(2) == 0}) }},
	{"move", 6, func(v visit) { v.updateUser(row{"company_id": v.companyOrNone()}) }},
	{"leave", 4, func(v visit) { v.updateUser(row{"deleted_at": time.Now().UTC().Truncate(time.Second)}) }},
	{"return", 12, func(v visit) { v.updateUser(row{"deleted_at": nil}) }},
	{"erase", 3, visit.erase},
	{"change an id", 8, visit.changeID},
	{"found a company", 2, func(v visit) { v.Insert("companies", v.newCompany(v.companyID())) }},
	{"rename a company", 1, func(v visit) { v.Update("companies", row{"id": v.companyID()}, row{"name": v.word()}) }},
	{"close a company", 1, visit.closeCompany},
	{"rename a skill", 1, func(v visit) { v.Update("skills", row{"id": v.skillID()}, row{"label": v.word()}) }},
	{"learn", 8, func(v visit) { v.Insert("user_skills", row{"user_id": v.userID(), "skill_id": v.skillID()}) }},
	{"forget", 6, func(v visit) { v.deleteOne("user_skills", "skill_id") }},
	{"request", 14, func(v visit) { v.Insert("friendships", v.newFriendship(v.userID(), v.userID(), "pending")) }},
	{"accept", 14, func(v visit) { v.updateFriendship(row{"status": "accepted"}) }},
	{"answer with a second row", 8, visit.addOpposite},
	{"set back to pending", 4, func(v visit) { v.updateFriendship(row{"status": "pending"}) }},
	{"send messages", 8, func(v visit) { v.updateFriendship(row{"messages": v.messages()}) }},
	{"withdraw one row", 10, func(v visit) { v.deleteOne("friendships", "friend_id") }},
	{"block", 6, func(v visit) { v.Insert("blocks", row{"user_id": v.userID(), "blocked_id": v.userID()}) }},
	{"unblock", 8, func(v visit) { v.deleteOne("blocks", "blocked_id") }},
}

// change makes a random change, and returns its name.
func (v visit) change() string {
	var drawn []int
	for i, c := range appChanges {
		for range c.share {
			drawn = append(drawn, i)
		}
	}
	c := appChanges[drawn[v.IntN(len(drawn))]]
	c.make(v)
	return c.name
}

// populate fills the empty tables. A quarter of the ids stay free.
func (v visit) populate() {
	const users = userIDs * 3 / 4
	tables := map[string][]row{}
	add := func(table string, r row) { tables[table] = append(tables[table], r) }
	for id := range int64(companyIDs) {
		add("companies", v.newCompany(id))
	}
	for _, id := range skillIDs {
		add("skills", row{"id": id, "label": v.word()})
	}
	for i := range int64(users) {
		id := firstUserID + i
		next := func(step int64) int64 { return firstUserID + (i+step)%users }
		add("users", v.newUser(id))
		for _, skill := range v.Perm(len(skillIDs))[:v.IntN(3)] {
			add("user_skills", row{"user_id": id, "skill_id": skillIDs[skill]})
		}
		// The first two steps lead to rows that are each other's opposites.
		for _, step := range []int64{1, users - 1, 7} {
			add("friendships", v.newFriendship(id, next(step), v.status()))
		}
		if v.IntN(3) == 0 {
			add("blocks", row{"user_id": id, "blocked_id": next(1 + v.Int64N(9))})
		}
	}
	for _, table := range webapp.Tables {
		v.Insert(table, tables[table]...)
	}
}

func (v visit) userID() int64    { return firstUserID + v.Int64N(userIDs) }
func (v visit) companyID() int64 { return v.Int64N(companyIDs) }
func (v visit) skillID() string  { return v.oneOf(skillIDs...) }
func (v visit) status() string   { return v.oneOf("pending", "accepted", "accepted") }

func (v visit) oneOf(texts ...string) string { return texts[v.IntN(len(texts))] }

// word is hardly ever the same twice, so that a stale value shows.
func (v visit) word() string {
	return v.oneOf("Acme", "O'Neil", `"Zenith"`, `A\B`, "a,b", "山田商事", "🍵") + fmt.Sprint(v.Uint32())
}

func (v visit) name() string { return v.oneOf("Ann ", "Bo ", "千代 ") + v.word() }

const passwordHashPrefix = "$argon2id$"

func (v visit) passwordHash() string { return fmt.Sprint(passwordHashPrefix, v.Uint64()) }

// bio is sometimes long enough for PostgreSQL to store apart, and to leave out of an update's record.
func (v visit) bio() any {
	if v.IntN(4) == 0 {
		return nil
	}
	text := "Likes"
	for range []int{1, 2, 3, 4, 400}[v.IntN(5)] {
		text += " " + v.word()
	}
	return text
}

func (v visit) companyOrNone() any {
	if v.IntN(5) == 0 {
		return nil
	}
	return v.companyID()
}

func (v visit) messages() any {
	if v.IntN(5) == 0 {
		return nil
	}
	return 1 + v.Int64N(1000)
}

func (v visit) newCompany(id int64) row { return row{"id": id, "name": v.word()} }

func (v visit) newUser(id int64) row {
	return row{
		"id": id, "name": v.name(), "bio": v.bio(), "password_hash": v.passwordHash(),
		"private": v.IntN(3) == 0, "company_id": v.companyOrNone(), "deleted_at": nil,
	}
}

func (v visit) newFriendship(from, to any, status string) row {
	return row{"user_id": from, "friend_id": to, "status": status, "messages": v.messages()}
}

func (v visit) updateUser(set row) { v.Update("users", row{"id": v.userID()}, set) }

// keyIn returns the key of a row that some user has in a table, or nil. The key is user_id and another column.
func (v visit) keyIn(table, other string) row {
	rows := v.Find(table, row{"user_id": v.userID()})
	if len(rows) == 0 {
		return nil
	}
	found := rows[v.IntN(len(rows))]
	return row{"user_id": found["user_id"], other: found[other]}
}

func (v visit) deleteOne(table, other string) {
	if key := v.keyIn(table, other); key != nil {
		v.Delete(table, key)
	}
}

func (v visit) updateFriendship(set row) {
	if key := v.keyIn("friendships", "friend_id"); key != nil {
		v.Update("friendships", key, set)
	}
}

func (v visit) addOpposite() {
	if key := v.keyIn("friendships", "friend_id"); key != nil {
		v.Insert("friendships", v.newFriendship(key["friend_id"], key["user_id"], "accepted"))
	}
}

func (v visit) erase() {
	id := v.userID()
	if !v.app.CascadesDeletes {
		for _, c := range userColumns {
			v.Delete(c[0], row{c[1]: id})
		}
	}
	v.Delete("users", row{"id": id})
}

func (v visit) changeID() {
	from, to := v.userID(), v.userID()
	if v.app.CascadesUpdates {
		v.Update("users", row{"id": from}, row{"id": to})
		return
	}
	for _, user := range v.Find("users", row{"id": from}) {
		moved := maps.Clone(user)
		moved["id"] = to
		v.Insert("users", moved)
		for _, c := range userColumns {
			v.Update(c[0], row{c[1]: from}, row{c[1]: to})
		}
		v.Delete("users", row{"id": from})
	}
}

func (v visit) closeCompany() {
	id := v.companyID()
	if !v.app.CascadesUpdates {
		v.Update("users", row{"company_id": id}, row{"company_id": nil})
	}
	v.Delete("companies", row{"id": id})
}
