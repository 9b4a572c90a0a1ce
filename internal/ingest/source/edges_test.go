package source

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/ingest/files"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

func TestEdges(t *testing.T) {
	isDocument := func(id string) (bool, error) { return id == "doc" || id == " odd" || id == "#1" || id == "70", nil }
	for _, c := range []struct{ name, content, columns, want, said string }{
		{name: "header.csv", content: "a,b\n1,2\n2,3", want: "1>2 2>3", said: `took the first row ("a", "b") as a header`},
		{name: "recurs.csv", content: "1,2\n3,4\n4,1\n2,1\n", want: "3>4 1>2 4>1 2>1"},
		{name: "document.csv", content: "\ufeff1,doc\r\n3,4\r\n", want: "1>doc 3>4"},
		{name: "weights.tsv", content: "a\tb\tw\n007\t7\t1\n7\t7\n", want: "007>7 7>7", said: "as a header"},
		{name: "named.csv", content: "w,to,from\n1,2,3\n", columns: "from to", want: "3>2"},
		{name: "later.csv", content: "x,9,1,2\ny,8,2,3\n", columns: "3 4", want: "1>2 2>3"},
		{name: "later.csv", content: "#1x,9,1,2\n,8,4,3\n#z,7,3,2\n", columns: "4 3", want: "3>4 2>1 2>3"},
		{name: "later.csv", content: "at,from,to\n5,1,2\n6,2,3\n", columns: "2 3", want: "1>2 2>3", said: `took the first row ("from", "to") as a header`},
		{name: "later.txt", content: "x doc 2\nx 2 3\ny 2\n", columns: "2 3", want: "doc>2 2>3", said: "later.txt:3: the row has no column 3"},
		{name: "sums.csv", content: "x,9,doc,2\nTotal,9,0,2\n", columns: "3 4", want: "doc>2", said: "sums.csv:2: the last row looks like a row of totals"},
		{name: "mixed.csv", content: "at,from,to\n5,1,2\n", columns: "to 2", want: "2>1"},
		{name: "mixed.csv", content: "at,from,to\n5,1,2\n", columns: "to 3", said: "two different columns"},
		{name: "swapped.csv", content: "2,1\n3,1\n", columns: "2 1", want: "1>2 1>3"},
		{name: "pandas.csv", content: ",0,1\n0,5,6\n", columns: "0 1", want: "5>6"},
		{name: "years.csv", content: "2025,2026\n5,6\n", columns: "2026 2025", want: "6>5"},
		{name: "either.csv", content: "0,1,2\n5,6,7\n", columns: "1 2", said: "could be positions, or names"},
		{name: "spaces.csv", content: "doc,1 \n1, odd\n", want: "doc>1 1> odd"},
		{name: "wide.csv", content: "doc\u3000,\u00a01\n", want: "doc>1"},
		{name: "joined.csv", content: "\ufeffdoc,1\n\ufeff1,2\n", want: "doc>1 1>2"},
		{name: "unended.csv", content: "doc,1\n1,2" + "3,4\n4,5\n", want: "doc>1", said: "unended.csv:2: the row has more cells than the file's first"},
		{name: "unended.csv", content: "a,b\n3,1" + "2,4", said: "unended.csv:2: the row has more cells"},
		{name: "unended.csv", content: "a;b\n3;1" + "a;b\n2;4", said: "unended.csv:2: the row has more cells"},
		{name: "unended.csv", content: "a,b\n3,1" + "2,4", columns: "a b", said: "unended.csv:2: the row has more cells"},
		{name: "unended.tsv", content: "doc\t1\t9\n1\t2\t9" + "3\t4\t9\n4\t5\t9\n", want: "doc>1", said: "unended.tsv:2: the row has more cells"},
		{name: "unended.txt", content: "doc\t1\n3\t1" + "2\t4\n", want: "doc>1", said: "unended.txt:2: the row has more cells"},
		{name: "unended.txt", content: "doc 1\n3 1" + "2 4\n", want: "doc>1", said: "unended.txt:2: the row has more cells"},
		{name: "unended.txt", content: "doc 1 {}\n3 1 {'a': 1}" + "2 4 {}\n", want: "doc>1", said: "unended.txt:2: the row has more cells"},
		{name: "attributes.txt", content: "doc 1 {}\n1 2 {'a': {'b': 3}, 'c': 4}\n", want: "doc>1 1>2"},
		{name: "narrower.csv", content: "doc,1,9\n1,2\n", want: "doc>1 1>2"},
		{name: "trailing.csv", content: "doc,1\n1,2,\n2,3\n", want: "doc>1 1>2 2>3"},
		{name: "windows.csv", content: "doc,1\n" + "1,2\r\n2,\"3\r4\"\r\n", want: "doc>1 1>2 2>3\r4"},
		{name: "mac.csv", content: "doc,1\r" + "1,2\r\n2,3\r\n", want: "doc>1 1>2 2>3"},
		{name: "objects.jsonl", content: `{"a":1,"b":"2"}` + "\n" + `{"b":3,"a":4}`, want: "1>2 4>3", said: `took "a", "b" as the ends`},
		{name: "snap.txt", content: "# A graph, \"undirected\n# FromNodeId\tToNodeId\n0\t1\n  0   2 \n# more\n3 0\r\n", want: "0>1 0>2 3>0"},
		{name: "snap.txt", content: "# Nodes: 2\n# From\tTo\n0\t1\n", columns: "to from", want: "1>0", said: "starts on line 2"},
		{name: "networkx.txt", content: "doc 1 {'a': 1, 'b': 2}\n1 2 {'a': 3, 'b': 4}\n\"a b\" 2 {}\n", want: "doc>1 1>2 a b>2"},
		{name: "pandas.csv", content: "doc,5.0\ndoc,70.0\n", want: "doc>5.0 doc>70.0", said: `"70.0" is not the document "70"`},
		{name: "mysql.tsv", content: "doc\tNULL\n2\tNULL\n", want: "doc>NULL 2>NULL", said: "took NULL as an id"},
		{name: "names.txt", content: "Ann Lee\tdoc\n", want: "Ann Lee>doc"},
		{name: "hashes.csv", content: "#made today\n#1,2\n", want: "#1>2", said: "as comments"},
		{name: "weights.csv", content: "doc;2;0,5\n2;3;1,5\n", want: "doc>2 2>3"},
		{name: "title.csv", content: "Our friends,\n,\nFrom,To\n1,2\n", want: "1>2", said: "starts on line 3"},
		{name: "preface.txt", content: strings.Repeat("# note\n", files.BufferBytes) + "doc 1\n", want: "doc>1"},
		{name: "comments.txt", content: "# nothing\n", said: "has no rows"},
		{name: "empty.csv", content: "\n", said: "has no rows"},

		{name: "a.csv", content: "a,b\n1,\n", said: `a.csv:2: field "column 2": "" is missing`},
		{name: "a.csv", content: "a,b\n1, \n", said: `a.csv:2: field "column 2": " " is missing`},
		{name: "a.csv", content: "a,b\n1, \\N\n", said: "is missing"},
		{name: "a.csv", content: "a,b\n\u3000,1\n", columns: "a b", said: "is missing"},
		{name: "a.jsonl", content: `{"a":1,"b":" "}`, columns: "a b", said: `field "b": " " is missing`},
		{name: "a.csv", content: "a,b\n1\n", said: "a.csv:2: an edge needs two columns"},
		{name: "a.csv", content: "a,b\n1," + strings.Repeat("x", 257), said: "id limit"},
		{name: "a.txt", content: "1:2\n", said: "pipe or space between them"},
		{name: "a.txt", content: "doc 2\nAnn Lee Bob\n2 3\n", want: "doc>2", said: "a.txt:2: the row has more words"},
		{name: "a.csv", content: "doc,1\n" + "1,2\r2,3\r", want: "doc>1", said: "a.csv:2: a line ends inside the row"},
		{name: "a.csv", content: "doc,1\r1,2\r" + "2,3\n3,4\n", want: "doc>1 1>2", said: "a line ends inside the row"},
		{name: "a.txt", content: "doc 1\n" + "1 2\r2 3\r", want: "doc>1", said: "a.txt:2: a line ends inside the row"},
		{name: "a.csv", content: ",a,b\n0,1,2\n", said: "the option EdgeColumns"},
		{name: "a.csv", content: "a,b\n1,2\n\ufeffb,a\n3,4\n", columns: "a b", want: "1>2", said: "a.csv:3: the row repeats the header"},
		{name: "a.csv", content: "a,b\n", columns: "a c", said: `no column "c"`},
		{name: "a.csv", content: "a,b\n", columns: "a a", said: "two different columns"},
		{name: "a.jsonl", content: `{"a":1,"c":2}`, columns: "a b", said: `a.jsonl:1: the row has no "b"`},
	} {
		var edges []string
		var said string
		o := Options{EdgeColumns: strings.Fields(c.columns), Notice: func(s string) { said += s }}
		err := ReadEdges(t.Context(), []string{write(t, c.name, c.content)}, o, isDocument, func(from, to []byte, _ uint16) error {
			edges = append(edges, string(from)+">"+string(to))
			return nil
		})
		if err != nil {
			said += err.Error()
		}
		if got := strings.Join(edges, " "); got != c.want || !strings.Contains(said, c.said) || (said == "") != (c.said == "") {
			t.Errorf("%.40q: got %q and %q, want %q and %q", c.content, got, said, c.want, c.said)
		}
	}
}

func TestHeaderMayFollowARejectedRow(t *testing.T) {
	var edges, rejected []string
	o := Options{Reject: func(e *rowfmt.Error) error { rejected = append(rejected, e.Row); return nil }}
	err := ReadEdges(t.Context(), []string{write(t, "a.csv", "2026,\na,b\n1,2\n")}, o,
		func(string) (bool, error) { return false, nil },
		func(from, to []byte, _ uint16) error { edges = append(edges, string(from), string(to)); return nil })
	if err != nil || strings.Join(edges, ">") != "1>2" || strings.Join(rejected, "") != "2026," {
		t.Errorf("got %q, rejected %q, %v", edges, rejected, err)
	}
}

func TestRowsRunTogetherStayRejectedUntilCorrected(t *testing.T) {
	for _, content := range []string{"1,2\n" + "3,4\r5,6\r", "1,2\r1,3\r" + "3,4\n5,6\n", "1,2\n3,4" + "5,6\n"} {
		input := write(t, "a.csv", content)
		for pass := range 3 {
			output := write(t, "rejects.jsonl", "")
			rejects := NewRejects(output, 9)
			err := ReadEdges(t.Context(), []string{input}, Options{Reject: rejects.Add},
				func(string) (bool, error) { return true, nil },
				func(from, to []byte, _ uint16) error {
					if string(from) != "1" {
						t.Errorf("%q, pass %d: made the edge %q, %q", content, pass, from, to)
					}
					return nil
				})
			if err := errors.Join(err, rejects.Close()); err != nil || rejects.Count() != 1 {
				t.Errorf("%q, pass %d: %d rejects, %v", content, pass, rejects.Count(), err)
			}
			input = output
		}
	}
}

func TestNoBlockIsSetAside(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"joined.csv", "from,to\n3,1" + "2,4\n", "cannot be set aside"},
		{"quote.csv", "from,to\n1,\"2\n", "cannot be set aside"},
		{"torn.jsonl", `{"from":1,"to":2`, "cannot be set aside"},
		{"misspelt.jsonl", `{"form":1,"to":2}`, "cannot be set aside"},
		{"nobody.csv", "from,to\n1,\n", "<nil>"},
		{"nobody.jsonl", `{"from":1,"to":null}`, "<nil>"},
	} {
		o := Options{Kind: Blocks, Reject: func(*rowfmt.Error) error { return nil }}
		isDocument := func(id string) (bool, error) { return len(id) == 1, nil }
		err := ReadEdges(t.Context(), []string{write(t, c.name, c.content)}, o, isDocument, func(_, _ []byte, _ uint16) error { return nil })
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", c.name, err, c.want)
		}
	}
}
