package source

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// weightedEdges returns what some files hold, as "from>to:weight", and the notices and error.
func weightedEdges(t *testing.T, o Options, locations ...string) (edges, said string) {
	var all []string
	o.Notice = func(text string) { said += text + "\n" }
	err := ReadEdges(t.Context(), locations, o, func(string) (bool, error) { return false, nil }, func(from, to []byte, weight uint16) error {
		all = append(all, fmt.Sprintf("%s>%s:%d", from, to, weight))
		return nil
	})
	if err != nil {
		return "", said + "error: " + err.Error()
	}
	return strings.Join(all, " "), said
}

func TestWeightsAsWritten(t *testing.T) {
	const misfit = 0
	for format, weights := range map[string]map[string]int{
		"a,b,w\n1,2,%s\n": {
			"5": 5, `"5"`: 5, " 5 ": 5, "+5": 5, "005": 5, "5.0": 5, "0.5e1": 5, "５": 5, "65535": 65535,
			"0": 1, "-0": 1, "0.0": 1, "": 1, " ": 1, "NULL": 1, `\N`: 1,
			"65536": 65535, "4294967296": 65535, "1180591620717411303424": 65535, "1e30": 65535, "1e999999999": 65535,
			"-1": misfit, "-1e30": misfit, "−1180591620717411303424": misfit, "2.5": misfit, "1e-400": misfit, "70000.5": misfit,
			`"1,5"`: misfit, "NaN": misfit, "inf": misfit, "0x10": misfit, "1_0": misfit, "true": misfit, "heavy": misfit,
		},
		"a;b;w\n1;2;%s\n": {"5": 5, "5,0": 5, "2,5": misfit, "1.000": misfit},
		`{"a":1,"b":2,"w":%s}`: {
			"5": 5, `"5"`: 5, "5.0": 5, "1e30": 65535, "null": 1, `""`: 1, "[]": 1, `"NULL"`: 1,
			"-5": misfit, "0.5": misfit, "true": misfit, "[5]": misfit, "{}": misfit,
		},
	} {
		for text, weight := range weights {
			got, said := weightedEdges(t, Options{EdgeWeight: "w"}, write(t, "edges", fmt.Sprintf(format, text)))
			refused := strings.Contains(said, `field "w": `) && strings.Contains(said, "is not a weight")
			if weight == misfit && !refused {
				t.Errorf("%s in %q gave %q, %s", text, format, got, said)
			} else if weight != misfit && got != fmt.Sprint("1>2:", weight) {
				t.Errorf("%s in %q gave %q, want %d; %s", text, format, got, weight, said)
			}
		}
	}
}

func TestColumnOfWeights(t *testing.T) {
	type row struct {
		W *float64 `parquet:"w,optional"`
		A int64    `parquet:"a"`
		B string   `parquet:"b"`
	}
	var table bytes.Buffer
	if err := parquet.Write(&table, []row{{new(5.0), 1, "2"}, {nil, 2, "3"}}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, content, ends, weight, want, said string }{
		{name: "last.csv", content: "a,b,w\n1,2,5\n", weight: "w", want: "1>2:5"},
		{name: "first.tsv", content: "w\ta\tb\n5\t1\t2\n", weight: "w", want: "1>2:5"},
		{name: "between.csv", content: "Our friends\na;Sent Messages;b;c\n1;5;2;3\n", weight: "sent_messages", want: "1>2:5"},
		{name: "named.csv", content: "id,w,b,a\n9,5,2,1\n", ends: "a b", weight: "w", want: "1>2:5"},
		{name: "spaced.txt", content: "a b w\n1 2 5\n 2   \"3 4\"  7 \n", weight: "w", want: "1>2:5 2>3 4:7"},
		{name: "spaced.csv", content: "w b a\r\n5 2 1\r\n", ends: "a b", weight: "w", want: "1>2:5"},
		{name: "first.jsonl", content: `{"w":5,"a":1,"b":2}` + "\n" + `{"b":3,"a":2}`, weight: "w", want: "1>2:5 2>3:1"},
		{name: "late.json", content: `[{"_id":9,"a":1,"b":2},{"w":5,"b":3,"a":2}]`, weight: "w", want: "1>2:1 2>3:5"},
		{name: "nested.jsonl", content: `{"tie":{"w":5},"a":1,"b":2}`, weight: "tie.w", want: "1>2:5"},
		{name: "unnested.jsonl", content: `{"tie":{},"a":1,"b":2}` + "\n" + `{"tie":{"w":5},"a":2,"b":3}`, weight: "tie.w", want: "1>2:1 2>3:5"},
		{name: "a.parquet", content: table.String(), weight: "w", want: "1>2:5 2>3:1"},
		{name: "bare.txt", content: "# from to weight\n1 2 5\n3 4\n5 6 7\n", weight: "3", want: "1>2:5 3>4:1 5>6:7"},
		{name: "bare.csv", content: "5,1,2\n", weight: "1", want: "1>2:5"},
		{name: "headed.csv", content: "at,w,a,b\n9,5,1,2\n", ends: "3 4", weight: "2", want: "1>2:5", said: "as a header"},
		{name: "headed.csv", content: "at,w,a,b\n3,4,1,2\n", ends: "3 4", weight: "w", want: "1>2:4"},
		{name: "headed.csv", content: "at,w,a,b\n9,5,1,2\n", ends: "a b", weight: "2", want: "1>2:5"},
		{name: "header.csv", content: "a,b,w\n", weight: "w", said: "has no rows"},

		{name: "a.csv", content: "a,b,w\n1,2,5\n2,3,x\n", weight: "w", said: `a.csv:3: field "w": "x" is not a weight`},
		{name: "a.csv", content: "a,b,w\n1,2,5\n", weight: "v", said: `the header has no column "v", only "a", "b", "w"`},
		{name: "a.csv", content: "1,2,5\n2,3,5\n", weight: "w", said: "a position such as 3"},
		{name: "a.txt", content: "1 2 5\n2 3 5\n", weight: "w", said: "a position such as 3"},
		{name: "a.txt", content: "# weight graph\n1 2 5\n", weight: "weight", said: "a position such as 3"},
		{name: "a.txt", content: "a b w\nAnn Lee 2 5\n", weight: "w", said: "a.txt:2: the row has more cells"},
		{name: "a.csv", content: "a,w\n1,2\n", weight: "w", said: "two columns beside its weight"},
		{name: "a.csv", content: ",a,b,w\n0,1,2,5\n", weight: "w", said: "has no name"},
		{name: "a.csv", content: "a,b,w,w\n1,2,5,6\n", weight: "w", said: `two columns called "w"`},
		{name: "a.csv", content: "a,b\n1,2\n", ends: "a b", weight: "b", said: "cannot be both"},
		{name: "a.csv", content: "a,b\n1,2\n", ends: "a b", weight: "B", said: "cannot be both"},
		{name: "a.jsonl", content: `{"a":1,"w":2}`, weight: "w", said: "an edge needs two columns"},
		{name: "a.jsonl", content: `{"a":1,"b":2,"w":2,"w":3}`, weight: "w", said: "a second value"},
		{name: "a.jsonl", content: `{"a":1,"b":2,"w":2}`, weight: "v", said: `error: `},
		{name: "a.parquet", content: table.String(), ends: "a b", weight: "v", said: `no row has the column "v"`},

		{name: "unused.csv", content: "a,b,Weight\n1,2,5\n", want: "1>2:1", said: `the column "Weight" is not used`},
		{name: "unused.csv", content: "tie_strength,a,b\n5,1,2\n", ends: "a b", want: "1>2:1", said: `the column "tie_strength" is not used`},
		{name: "unused.jsonl", content: `{"a":1,"b":2}` + "\n" + `{"a":1,"b":3,"weight":2}`, want: "1>2:1 1>3:1", said: `"weight" is not used`},
	} {
		got, said := weightedEdges(t, Options{EdgeColumns: strings.Fields(c.ends), EdgeWeight: c.weight}, write(t, c.name, c.content))
		if got != c.want || !strings.Contains(said, c.said) {
			t.Errorf("%s, %.60q: got %q and %q, want %q and %q", c.name, c.content, got, said, c.want, c.said)
		}
	}
}

func TestWeightsInSeveralFiles(t *testing.T) {
	with, without := write(t, "with.jsonl", `{"a":1,"b":2,"weight":5}`), write(t, "without.jsonl", `{"a":2,"b":3}`)
	if got, said := weightedEdges(t, Options{EdgeWeight: "weight"}, without, with); got != "2>3:1 1>2:5" || !strings.Contains(said, "without.jsonl: no row has") {
		t.Errorf("got %q and %q", got, said)
	}
	if _, said := weightedEdges(t, Options{}, with, with); strings.Count(said, "is not used") != 1 {
		t.Errorf("the unused column is not named once: %q", said)
	}
}

func TestCorrectedWeightsAreReadAsBefore(t *testing.T) {
	for _, content := range []string{"w,a,b\nbad,1,2\n", "w a b\nbad 1 2\n", `{"w":"bad","a":1,"b":2}`} {
		path := write(t, "rejects.jsonl", "")
		rejects := NewRejects(path, 1)
		got, said := weightedEdges(t, Options{EdgeWeight: "w", Reject: rejects.Add}, write(t, "edges", content))
		closeErr := rejects.Close()
		text, err := os.ReadFile(path)
		if err := errors.Join(closeErr, err); err != nil || got != "" || !bytes.Contains(text, []byte(`"field":"w","value":"bad"`)) {
			t.Fatalf("got %q, %s, %v and the rejects %s", got, said, err, text)
		}
		corrected := write(t, "corrected.jsonl", strings.ReplaceAll(string(text), "bad", "7"))
		for _, option := range []string{"", "w"} {
			if got, said := weightedEdges(t, Options{EdgeWeight: option}, corrected); got != "1>2:7" {
				t.Errorf("%s gave %q, %s", text, got, said)
			}
		}
	}
}

func TestCorrectedRowsKeepTheirPositions(t *testing.T) {
	path := write(t, "rejects.jsonl", "")
	rejects := NewRejects(path, 1)
	o := Options{EdgeColumns: []string{"4", "3"}, EdgeWeight: "2", Reject: rejects.Add}
	got, said := weightedEdges(t, o, write(t, "a.csv", "x,5,1,2\ny,bad,3,4\n"))
	closeErr := rejects.Close()
	text, err := os.ReadFile(path)
	if err := errors.Join(closeErr, err); err != nil || got != "2>1:5" {
		t.Fatalf("got %q, %s, %v", got, said, err)
	}
	if got, said := weightedEdges(t, Options{}, write(t, "corrected.jsonl", strings.ReplaceAll(string(text), "bad", "7"))); got != "4>3:7" {
		t.Errorf("%s gave %q, %s", text, got, said)
	}
}

func TestNoBlockByPositionIsTakenForAHeaderOrAComment(t *testing.T) {
	o := Options{Kind: Blocks, EdgeColumns: []string{"1", "2"}}
	if got, said := weightedEdges(t, o, write(t, "blocks.csv", "ann,bo\n#cy,dee\n")); got != "ann>bo:1 #cy>dee:1" {
		t.Errorf("got %q, %s", got, said)
	}
}
