package cdc

import (
	"testing"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

func TestReplaceParameters(t *testing.T) {
	for _, c := range []struct{ protocol, query, want string }{
		{database.Postgres, `a = :a AND b=:b_2::int OR c = :a`, `a = <a> AND b=<b_2>::int OR c = <a>`},
		{database.Postgres, `:"Company Id" = :会社`, `<Company Id> = <会社>`},
		{database.Postgres, `':a''s :b' || E'\':c' || 'd\' || :e`, `':a''s :b' || E'\':c' || 'd\' || <e>`},
		{database.Postgres, "\"x:a\" $$ :b $$ /* :c\n*/ -- it's :d\n:e x[1:2]", "\"x:a\" $$ :b $$ /* :c\n*/ -- it's :d\n<e> x[1:2]"},
		{database.MySQL, "'\\':a' \":b\" `:c` # it's :d\n:e @x := :`f g`", "'\\':a' \":b\" `:c` # it's :d\n<e> @x := <f g>"},
		{database.MongoDB, `users {"a":":a.b","c":"d","e":"\":f", "g": "at :h"}`, `users {"a":<a.b>,"c":"d","e":"\":f", "g": "at :h"}`},
		{database.MongoDB, `users {"a": ":company-id", "b": ":Last Name", "c": ":firm.$id", "d": ":-)", "e": ":smile:"}`, `users {"a": <company-id>, "b": <Last Name>, "c": <firm.$id>, "d": ":-)", "e": ":smile:"}`},
	} {
		if got := replaceParameters(c.protocol, c.query, func(name string) string { return "<" + name + ">" }); got != c.want {
			t.Errorf("%s gave\n%s, want\n%s", c.protocol, got, c.want)
		}
	}
}
