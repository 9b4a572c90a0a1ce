package rowjson

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestEncoders(t *testing.T) {
	for _, c := range []struct {
		encode     Encoder
		text, want string
	}{
		{AppendString, "a\xffb", "\"a\xffb\""},
		{AppendNumber, "000", `0`},
		{AppendNumber, "007.50", `7.50`},
		{AppendNumber, "-1e+20", `-1e+20`},
		{AppendNumber, "-Infinity", `"-Infinity"`},
		{AppendTimestamp, "2026-03-01 09:30:15.25+00", `"2026-03-01T09:30:15.25Z"`},
		{AppendTimestamp, "0044-03-15 12:00:00+00 BC", `"0044-03-15 12:00:00+00 BC"`},
		{AppendJSON, "{\r\n\"a\":\"\\n\"}", `{  "a":"\n"}`},
	} {
		if got := string(c.encode([]byte(":"), []byte(c.text))); got != ":"+c.want {
			t.Errorf("%s: got %s, want :%s", c.text, got, c.want)
		}
	}
}

func TestStringsReadBack(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("aaaaaaaaaaaa !#[]山😀\"\\\n\r\x00\x1f\x7f")
	for range 2000 {
		text := make([]rune, random.IntN(40))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		var got string
		encoded := AppendString(nil, []byte(string(text)))
		if err := json.Unmarshal(encoded, &got); err != nil || got != string(text) {
			t.Fatalf("%q became %s: %v", string(text), encoded, err)
		}
	}
}

func TestRepeatedColumnIsRefused(t *testing.T) {
	if _, err := MemberPrefixes([]string{"id", "name", "id"}); err == nil || !strings.Contains(err.Error(), `two columns named "id"`) {
		t.Errorf("got %v", err)
	}
}
