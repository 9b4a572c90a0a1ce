//go:build e2e && linux

package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"github.com/tsute-search/tsute/internal/testkit/workbook"
)

const (
	longRow = "document limit of 1048576 bytes"
	// heldWhole is the memory for what is allowed hundreds of MiB.
	heldWhole    = 1536 * mib
	linksInBatch = 256 * mib / 512
	endless      = 1 << 50
)

// fullLink counts as 512 bytes of a batch.
var fullLink = fmt.Sprintf(`{"op":"link","from":"%0256d","to":"%0192d"}`+"\n", 1, 2)

// padded is a row of n bytes, whose one long value ends in zed.
func padded(head, tail string, n int) io.Reader {
	return between(head, times("a", n-len(head)-len("zed")-len(tail)), "zed"+tail)
}

var inputLimits = []limit{
	{name: "document in CSV", most: mib, far: 1000 * mib, says: longRow, try: func(x *trial, n int) error {
		return x.finds(x.build(plainSchema, between("id,name\n", padded("7,", "", n), "\n")), 1, "zed")
	}},
	{name: "document in JSON Lines", most: mib, far: 1000 * mib, says: longRow, try: func(x *trial, n int) error {
		return x.finds(x.build(plainSchema, padded(`{"id":7,"name":"`, `"}`, n)), 1, "zed")
	}},
	{name: "document in a JSON array", most: mib, far: 1000 * mib, says: longRow, try: func(x *trial, n int) error {
		return x.finds(x.build(plainSchema, between("[", padded(`{"id":7,"name":"`, `"}`, n), "]")), 1, "zed")
	}},
	{name: "document in a change", most: mib, far: 1000 * mib, says: longRow, try: func(x *trial, n int) error {
		return x.finds(x.tsute(between(`{"op":"put","doc":`, padded(`{"id":7,"name":"`, `"}`, n), "}"), "apply", "--changes", "-"), 1, "zed")
	}},
	{name: "document in Parquet", most: mib, far: 100 * mib, says: longRow, try: func(x *trial, n int) error {
		name := strings.Repeat("a", n-len(`{"id":0,"name":"zed"}`)) + "zed"
		return x.finds(x.build(plainSchema, parquetOf(x, name, 1)), 1, "zed")
	}},
	{name: "page of Parquet", most: 512, far: 1024, says: "limit of 256 MiB", memory: heldWhole, try: func(x *trial, n int) error {
		const lengthBytes = 4
		return x.finds(x.build("name: people\nid: id\nfields: {key: {type: keyword}}", parquetOf(x, strings.Repeat("a", mib/2-lengthBytes), n)), n)
	}},
	{name: "workbook", most: 256 * mib, far: 1000 * mib, says: "limit of 256 MiB", reading: 257 * mib, try: func(x *trial, n int) error {
		// An archive is read from its end, so anything may come before it.
		const start = "PK\x03\x04"
		file := oneRowWorkbook().Bytes(x)
		return x.finds(x.build(plainSchema, between(start, times(" ", n-len(start)-len(file)), string(file))), 1, "zed")
	}},
	{name: "sheets of a workbook", most: 1024 * mib, far: 1100 * mib, says: "limit of 1024 MiB", try: func(x *trial, n int) error {
		b := oneRowWorkbook()
		first := "<worksheet><sheetData>" + b.Sheets[0].Rows + "</sheetData></worksheet>"
		b.Sheets = append(b.Sheets, workbook.Sheet{Name: "Unread", State: "hidden"})
		b.Parts = map[string]io.Reader{"xl/worksheets/sheet1.xml": text(first), "xl/worksheets/sheet2.xml": times(" ", n-len(first))}
		return x.findsZedIn(b)
	}},
	{name: "rows of a sheet", most: 1 << 20, far: 1 << 40, says: "limit of 1048576 rows", try: func(x *trial, n int) error {
		return x.findsZedIn(workbook.Of(workbook.Rows("id,name") + strings.Replace(workbook.Rows("7,zed"), "<row>", fmt.Sprintf(`<row r="%d">`, n), 1)))
	}},
	{name: "size of shared strings", most: 128 * mib, far: 256 * mib, says: "limit of 128 MiB", memory: heldWhole, try: func(x *trial, n int) error {
		one := "<si><t>" + strings.Repeat("a", kib) + "</t></si>"
		head := "<sst " + workbook.Namespace + ">"
		n -= len(head + "</sst>")
		b := oneRowWorkbook()
		b.Parts = map[string]io.Reader{"xl/sharedStrings.xml": between(head, times(one, n/len(one)), strings.Repeat(" ", n%len(one))+"</sst>")}
		return x.findsZedIn(b)
	}},
	{name: "number of shared strings", most: 4_000_000, far: 20_000_000, says: "limit of 4000000 shared strings", memory: heldWhole, try: func(x *trial, n int) error {
		b := oneRowWorkbook()
		b.Strings = strings.Repeat("<si/>", n)
		return x.findsZedIn(b)
	}},
	{name: "styles of a workbook", most: 16 * mib, far: 256 * mib, says: "limit of 16 MiB", try: func(x *trial, n int) error {
		head := "<styleSheet " + workbook.Namespace + "/>"
		b := oneRowWorkbook()
		b.Parts = map[string]io.Reader{"xl/styles.xml": between(head, times(" ", n-len(head)), "")}
		return x.findsZedIn(b)
	}},
	{name: "window of zstd", most: 29, far: 39, says: "limit of 512 MiB", memory: heldWhole, try: func(x *trial, n int) error {
		const rows = "id,name\n7,zed\n"
		frame := append([]byte{0x28, 0xb5, 0x2f, 0xfd, 0, byte(n-10) << 3, byte(len(rows)<<3 | 1), 0, 0}, rows...) // one raw block
		return x.finds(x.build(plainSchema, bytes.NewReader(frame)), 1, "zed")
	}},
	{name: "row that is set aside", most: 8*mib - 1, far: 1000 * mib, says: longRow, try: func(x *trial, n int) error {
		docs := between("id,name\n", padded("7,", "", n), "\n8,Bo\n")
		return x.finds(x.build(plainSchema, docs, "--max-rejects", "1", "--rejects", x.file("rejects.jsonl", "")), 1, "bo")
	}},
	{name: "keyword", most: kib, far: 1000 * kib, says: "keyword limit of 1024 bytes", try: func(x *trial, n int) error {
		key := strings.Repeat("k", n)
		return x.finds(x.build(plainSchema, text("id,key\n7,"+key)), 1, "--filter", "key = "+key)
	}},
	{name: "id", most: 256, far: 256_000, says: "id limit of 256 bytes", try: func(x *trial, n int) error {
		id := strings.Repeat("i", n)
		return x.finds(x.build(plainSchema, text("id,name\n"+id+",Bo")), 1, "--filter", "id = "+id)
	}},
	{name: "id in an edge", most: 256, far: 256_000, says: "id limit of 256 bytes", try: func(x *trial, n int) error {
		id := strings.Repeat("i", n)
		edges := x.file("edges.csv", "from,to\n7,"+id)
		return x.finds(x.build(plainSchema, text("id,name\n7,Bo"), "--edges", edges), 1, "--viewer", id, "--filter", "_friend = true")
	}},
	{name: "year", most: 9999, far: 9_999_999, says: "9999", try: func(x *trial, n int) error {
		return x.finds(x.build(plainSchema+"  born: {type: time}", text(fmt.Sprintf("id,born\n7,%d-01-01", n))), 1, "--filter", "born = 9999-01-01")
	}},
	{name: "columns of a header", most: 100_000, far: 8_000_000, says: "limit of 100000 columns", try: func(x *trial, n int) error {
		return x.finds(x.build(plainSchema, between("id,name", times(",", n-2), "\n7,zed"+strings.Repeat(",", min(n, mib/2)-2))), 1, "zed")
	}},
	{name: "columns of an edge", most: 100_000, far: 8_000_000, says: "limit of 100000 columns", try: func(x *trial, n int) error {
		edges := x.file("edges.csv", "from,to\n7,8"+strings.Repeat(",", n-2))
		return x.finds(x.build(plainSchema, text("id,name\n7,Bo"), "--edges", edges), 1, "--viewer", "8", "--filter", "_friend = true")
	}},
	{name: "columns of JSON", most: 100_000, far: 200_000, says: "limit of 100000 columns", try: func(x *trial, n int) error {
		return x.finds(x.build(plainSchema, between("{", times(`"":1,`, n-2), `"id":7,"name":"zed"}`)), 1, "zed")
	}},
	{name: "depth of JSON", most: 10_000, far: 500_000, says: "max depth", try: func(x *trial, n int) error {
		return x.finds(x.build(plainSchema, text(`{"id":7,"name":"zed","a":`+strings.Repeat("[", n-1)+strings.Repeat("]", n-1)+"}")), 1, "zed")
	}},
	{name: "batch", most: linksInBatch, far: endless, says: "limit of 256 MiB", memory: heldWhole, reading: 256 * mib, try: func(x *trial, n int) error {
		line := fullLink
		if n == endless {
			line = `{"op":"delete","id":7}` + "\n" // which takes far more to hold than its id
		}
		return x.finds(x.tsute(times(line, n), "apply", "--changes", "-"), 1)
	}},
}

func oneRowWorkbook() workbook.Book { return workbook.Of(workbook.Rows("id,name", "7,zed")) }

func (x *trial) findsZedIn(b workbook.Book) error {
	return x.finds(x.build(plainSchema, bytes.NewReader(b.Bytes(x))), 1, "zed")
}

// parquetOf has n rows, with all their names in one page.
func parquetOf(x *trial, name string, n int) io.Reader {
	type row struct {
		ID   int    `parquet:"id"`
		Name string `parquet:"name,plain,zstd"`
	}
	rows := make([]row, n)
	for i := range rows {
		rows[i] = row{i, name}
	}
	var file bytes.Buffer
	must(x.T, parquet.Write(&file, rows, parquet.PageBufferSize(1<<30), parquet.SkipPageBounds("name"), parquet.SkipPageStatistics("name")))
	return &file
}

// endlessInput never ends its last row, and every command that reads rows must give up on it.
type endlessInput struct {
	name, head, rest string
	// compress is nil for plain text.
	compress func(io.Writer) (io.WriteCloser, error)
}

var endlessInputs = []endlessInput{
	{name: "endless line", rest: "a"},
	{name: "endless cells", head: "id,name\n7", rest: ","},
	{name: "endless nesting", rest: "["},
	{name: "endless string", head: `{"id":"`, rest: "a"},
	{name: "unclosed quote", head: "id,name\n7,\"", rest: "8,Bo\n"},
	{name: "endless gzip", rest: "a", compress: func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil }},
	{name: "endless zstd", rest: "a", compress: func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) }},
}

func (e endlessInput) test(t *testing.T, s store) {
	x := &trial{T: t, store: s, memory: usualMemory}
	schema := x.file("schema.yaml", plainSchema)
	var packed bytes.Buffer
	if e.compress != nil {
		w, err := e.compress(&packed)
		must(t, err)
		_, err = io.Copy(w, times(e.rest, 8*mib))
		must(t, cmp.Or(err, w.Close()))
	}
	for _, args := range [][]string{
		s.args("build", "--schema", schema, "--docs", "-"),
		s.args("build", "--schema", schema, "--edges", "-"),
		s.args("apply", "--changes", "-"),
		{"build", "--check", "--schema", schema, "--docs", "-"},
		{"init", "--docs", "-"},
		{"export", "--docs", "-", "--to", t.TempDir()},
	} {
		x.fed.Store(0)
		// Both formats let compressed streams follow one another.
		p := capped(t, usualMemory, x.counted(between(e.head, times(cmp.Or(packed.String(), e.rest), endless/kib), "")), args...)
		code, said := p.wait(), p.stderr.String()+p.stdout.String()
		named := strings.Contains(said, longRow) || strings.Contains(said, "max depth")
		// To apply, a header is already a bad line.
		if code != 1 || x.fed.Load() > usualReading || !named && (args[0] != "apply" || !strings.HasPrefix(e.head, "id,")) {
			t.Errorf("%q: exit %d after %d bytes: %.500s", args, code, x.fed.Load(), said)
		}
	}
	x.want(x.search().Generation, "1")
}
