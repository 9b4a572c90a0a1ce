package convert

import (
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

func TestAPatchsIDSetsNoFieldThatIsSpelledLikeIt(t *testing.T) {
	s, err := schema.Parse("schema.yaml", []byte("name: a\nid: User Name\nfields: {user_name: {type: text}}"))
	if err != nil {
		t.Fatal(err)
	}
	c := New(s)
	for patch, sets := range map[string]bool{
		`{"User Name":"wren"}`:                        false,
		`{"userName":"wren"}`:                         false,
		`{"User Name":"wren","user_name":"Wren Lee"}`: true,
	} {
		if p, fault := c.ConvertPatch([]byte(patch)); fault != nil || p.ID != "wren" || p.Sets[0] != sets {
			t.Errorf("%s gave %+v, %v", patch, p, fault)
		}
		if fault := c.ConvertObject([]byte(patch), nil); fault != nil || len(c.Document.Values[0]) != 1 {
			t.Errorf("as a whole document, %s gave %+v, %v", patch, c.Document, fault)
		}
	}
}
