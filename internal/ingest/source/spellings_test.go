package source

import (
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

func TestOneColumnFillsAllThatItSpells(t *testing.T) {
	const (
		idAndField = "id: User Name\nfields: {user_name: {type: text}}"
		twoUses    = "id: id\nfields: {city: {type: text}, exact: {type: keyword, from: City}}"
		twoFields  = "id: id\nfields: {userName: {type: text}, user_name: {type: text}}"
	)
	for _, c := range []struct{ schema, content, want, said string }{
		{schema: idAndField, content: "User Name\nwren", want: "wren user_name=wren"},
		{schema: idAndField, content: "user_name\nwren", want: "wren user_name=wren"},
		{schema: idAndField, content: "USERNAME\nwren", want: "wren user_name=wren"},
		{schema: idAndField, content: `{"User Name":"wren"}`, want: "wren user_name=wren"},
		{schema: idAndField, content: `{"userName":"wren"}`, want: "wren user_name=wren"},
		{schema: idAndField, content: "User Name,user_name\nwren,Wren Lee\nkit,", want: "wren user_name=Wren Lee; kit"},
		{schema: twoUses, content: "id,City\n1,Oslo", want: "1 city=Oslo exact=Oslo"},
		{schema: twoUses, content: "id,CITY\n1,Oslo", want: "1 city=Oslo exact=Oslo"},
		{schema: twoFields, content: `{"id":1,"userName":"a"}`, want: "1 userName=a", said: `will be missing: "user_name"`},
	} {
		s, err := schema.Parse("schema.yaml", []byte("name: a\n"+c.schema))
		if err != nil {
			t.Fatal(err)
		}
		var said string
		docs, err := readAll(t, s, Options{Notice: func(text string) { said += text }}, write(t, "docs", c.content))
		if got := strings.Join(docs, "; "); err != nil || got != c.want || !strings.Contains(said, c.said) || (said == "") != (c.said == "") {
			t.Errorf("%q gave %q, %q, %v; want %q, %q", c.content, got, said, err, c.want, c.said)
		}
	}
}
