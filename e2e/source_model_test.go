//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/tsute-search/tsute/internal/testkit/webapp"
)

// profile is a document of the web application's index.
type profile struct {
	Name, Bio, Company string
	Skills             []string
	Private            bool
}

// contents is all that an index of the web application holds.
type contents struct {
	Profiles map[string]profile
	// Weights has each friendship, with the lesser id first.
	Weights map[[2]string]int
	Blocks  map[[2]string]bool
}

func newContents() contents {
	return contents{map[string]profile{}, map[[2]string]int{}, map[[2]string]bool{}}
}

func friendship(a, b string) [2]string { return [2]string{min(a, b), max(a, b)} }

// contentsOfTables works out what the index should hold from the bare rows. It shares
// no query and no code with tsute.
func contentsOfTables(t *testing.T, db webapp.DB) contents {
	t.Helper()
	tables := map[string][]webapp.Row{}
	_, err := db.Transact(t.Context(), func(tx *webapp.Tx) {
		for _, table := range webapp.Tables {
			tables[table] = tx.Find(table, nil)
		}
	})
	must(t, err)
	companies, labels, skills := map[any]string{}, map[any]string{}, map[any][]string{}
	for _, row := range tables["companies"] {
		companies[row["id"]] = row["name"].(string)
	}
	for _, row := range tables["skills"] {
		labels[row["id"]] = row["label"].(string)
	}
	for _, row := range tables["user_skills"] {
		if label, ok := labels[row["skill_id"]]; ok {
			skills[row["user_id"]] = append(skills[row["user_id"]], label)
		}
	}

	c := newContents()
	for _, row := range tables["users"] {
		if row["deleted_at"] != nil {
			continue
		}
		bio, _ := row["bio"].(string)
		c.Profiles[fmt.Sprint(row["id"])] = profile{
			Name: row["name"].(string), Bio: bio, Company: companies[row["company_id"]],
			Skills:  slices.Sorted(slices.Values(skills[row["id"]])),
			Private: row["private"] == true || row["private"] == int64(1),
		}
	}
	for _, row := range tables["friendships"] {
		if row["status"] == "accepted" && row["user_id"] != row["friend_id"] {
			key := friendship(fmt.Sprint(row["user_id"]), fmt.Sprint(row["friend_id"]))
			messages, _ := row["messages"].(int64)
			c.Weights[key] = max(c.Weights[key], int(messages), 1)
		}
	}
	for _, row := range tables["blocks"] {
		if row["user_id"] != row["blocked_id"] {
			c.Blocks[[2]string{fmt.Sprint(row["user_id"]), fmt.Sprint(row["blocked_id"])}] = true
		}
	}
	return c
}

// shownTo lists whom the rule and the blocks let a viewer see, in order of their ids.
func (c contents) shownTo(viewer string) (ids []string) {
	for id, p := range c.Profiles {
		isBlocked := c.Blocks[[2]string{viewer, id}] || c.Blocks[[2]string{id, viewer}]
		if !isBlocked && (!p.Private || id == viewer || c.Weights[friendship(viewer, id)] > 0) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// contents reads an index through its export.
func (s store) contents(t *testing.T) contents {
	t.Helper()
	folder, c := s.export(t), newContents()
	type document struct {
		profile
		ID      string
		MongoID string `json:"_id"`
	}
	for _, d := range exported[document](t, folder, "docs") {
		slices.Sort(d.Skills)
		c.Profiles[cmp.Or(d.ID, d.MongoID)] = d.profile
	}
	for _, edge := range exported[exportedPair](t, folder, "edges") {
		c.Weights[friendship(edge.From, edge.To)] = max(edge.Weight, 1)
	}
	for _, block := range exported[exportedPair](t, folder, "blocks") {
		c.Blocks[[2]string{block.From, block.To}] = true
	}
	return c
}
