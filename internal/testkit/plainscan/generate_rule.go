package plainscan

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Rule makes up a visibility rule. Its claims are named after their fields, with
// an s for an array.
func (g Generator) Rule(c *Corpus) Filter {
	if g.oneIn(4) {
		return And(Where("region", "=", Claim("region")), Or(Where("active", "=", false), IsFriend, IsViewer))
	}
	return g.tree(1+g.IntN(2), func() Filter {
		if c.Schema.FieldIndex("home") >= 0 && g.oneIn(6) {
			return Within("home", g.circle(c, "home"))
		}
		name := pick(g, "region", "tags", "age", "karma", "rating", "active", "seen")
		return pick(g,
			Where(name, pick(g, "=", "=", "=", "<=", ">"), Claim(name)),
			Where(name, "IN", Claim(name+"s")),
			Where(name, pick(g, "=", "=", ">="), g.literal(c, name)),
			pick(g, IsViewer, Not(IsViewer), Where("tags", "=", Variable("$viewer")), Where(name, "EXISTS")),
			Where("_friend", "=", !g.oneIn(3)))
	})
}

// Claims makes up claims for any Rule. Now and then one of them is unfit.
func (g Generator) Claims(c *Corpus) map[string]any {
	claims := map[string]any{}
	for i, f := range c.Schema.Fields {
		if f.Type.IsText() || f.Type == schema.Place {
			continue
		}
		value := func() any {
			switch v := pick(g, slices.Concat([]any{g.value(f.Type)}, g.document(c).Values[i], g.document(c).Values[i])...).(type) {
			case int64, float64:
				return json.Number(fmt.Sprint(v))
			case time.Time:
				return v.Format(time.RFC3339Nano)
			default:
				return v
			}
		}
		claims[f.Name] = value()
		claims[f.Name+"s"] = []any{value(), value(), value()}[g.IntN(3):]
		if g.oneIn(12) {
			claims[f.Name+pick(g, "", "s")] = pick[any](g, nil, "", []any{}, []any{""}, []any{value()}, object{}, true, value(), `x" OR id EXISTS OR id = "x`)
		}
	}
	return claims
}

// Blocks makes up blocks, many of them between friends, and some by or of one person.
func (g Generator) Blocks(c *Corpus) (blocks [][2]string) {
	one := g.edge(c)[0]
	for range g.IntN(1 + len(c.Documents)) {
		someone := g.document(c).ID
		blocks = append(blocks, pick(g, g.edge(c), [2]string{one, someone}, [2]string{someone, one}, [2]string{someone, g.edge(c)[1]}))
	}
	return blocks
}

// BlockChanges makes up changes that block and unblock, at times from the wrong end.
func (g Generator) BlockChanges(c *Corpus) (changes []Change) {
	for _, pair := range g.Blocks(c) {
		op := pick(g, "block", "unblock")
		if op == "unblock" && len(c.Blocks) > 0 {
			pair = pick(g, c.Blocks...)
		}
		first := pick(g, 0, 0, 1)
		changes = append(changes, Change{Op: op, Document: Document{ID: pair[first]}, To: pair[1-first]})
	}
	return changes
}
