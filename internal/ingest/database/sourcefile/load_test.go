package sourcefile

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const example = `docs:
  query: |
    SELECT u.id, c.name FROM users u JOIN companies c ON c.id = u.company_id
  watch:   # a comment
    users: [id, SELECT id FROM users WHERE boss = :id]
    crm.companies: SELECT id FROM users WHERE company_id = :id     # another
edges:
  table: friendships
  columns: [user_id, friend_id]
  where: status = 'accepted';
  weight: messages
blocks: {table: blocks, columns: [who, whom], where: {z: {$in: [1, "2", True, ~, 007, 2026-01-02]}, a: x}}
`

func mustParse(t *testing.T, text string) Source {
	t.Helper()
	s, err := Parse("s.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestParse(t *testing.T) {
	want := Source{
		Docs: Docs{Query: "SELECT u.id, c.name FROM users u JOIN companies c ON c.id = u.company_id", Watch: []Watch{
			{Table: "users", Column: "id"},
			{Table: "users", Query: "SELECT id FROM users WHERE boss = :id"},
			{Table: "crm.companies", Query: "SELECT id FROM users WHERE company_id = :id"},
		}},
		Edges:  Pairs{"friendships", []string{"user_id", "friend_id"}, "status = 'accepted'", "messages"},
		Blocks: Pairs{"blocks", []string{"who", "whom"}, `{"z": {"$in": [1, "2", true, null, "007", "2026-01-02"]}, "a": "x"}`, ""},
	}
	for name, text := range map[string]string{
		"clean":        example,
		"from Notepad": "\ufeff" + strings.ReplaceAll(example, "\n", "\r\n"),
		"quoted":       strings.NewReplacer("crm.companies", `'"crm"."companies"'`, "[user_id,", "['`user_id`',").Replace(example),
		"with marker":  "---\n" + example,
	} {
		if diff := cmp.Diff(want, mustParse(t, text)); diff != "" {
			t.Errorf("%s: -want +got:\n%s", name, diff)
		}
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{example, "", "the source is empty"},
		{example, "docs:", "needs at least one of"},
		{"  where: status", "where: status", "s.yaml:"},
		{"  where: status", "  were: status", `s.yaml:10: edges: unknown key "were"; did you mean "where"?`},
		{"  where: status = 'accepted';", "  where:", "s.yaml:10: edges.where: must not be empty"},
		{"table: blocks,", "table: blocks, weight: w,", `unknown key "weight"`},
		{"[user_id, friend_id]", "[user_id]", "two different columns"},
		{"[user_id, friend_id]", "user_id, friend_id", "edges.columns: must be a list"},
		{"  columns: [user_id, friend_id]\n", "", "edges.columns: must name the two ends"},
		{"weight: messages", "weight: user_id", "both the weight and an end"},
		{"[id, SELECT id FROM users WHERE boss = :id]", "", "docs.watch.users: is required"},
		{"[id, SELECT id FROM users WHERE boss = :id]", "[]", "docs.watch.users: must not be empty"},
		{"[id, SELECT id FROM users WHERE boss = :id]", "{column: id}", "must be a column or a query"},
		{"crm.companies", "users", "is already given on line 5"},
	} {
		_, err := Parse("s.yaml", []byte(strings.Replace(example, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in place of %q: got %v, want %q", c.new, c.old, err, c.want)
		}
	}
}

func TestDigest(t *testing.T) {
	original := mustParse(t, example).Digest()
	for _, c := range []struct {
		old, new string
		same     bool
	}{
		{"# another", "", true},
		{"[id, SELECT id FROM users WHERE boss = :id]", "[SELECT id FROM users WHERE boss = :id, id]", true},
		{"c.name", "c.name, c.size", false},
		{"boss", "mentor", false},
		{"accepted", "pending", false},
		{"  weight: messages\n", "", false},
		{"[who, whom]", "[whom, who]", false},
	} {
		if same := mustParse(t, strings.Replace(example, c.old, c.new, 1)).Digest() == original; same != c.same {
			t.Errorf("%q in place of %q: the same digest is %v", c.new, c.old, same)
		}
	}
}
