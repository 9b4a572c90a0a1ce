package xlsx

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/tsute-search/tsute/internal/testkit/fuzztest"
	"github.com/tsute-search/tsute/internal/testkit/workbook"
)

// textOf returns the CSV of a sheet, or else the error.
func textOf(ctx context.Context, data []byte, name string) string {
	s, err := Open(ctx, data, name, func(float64) {})
	if err != nil {
		return "error: " + err.Error()
	}
	defer s.Close()
	text, err := io.ReadAll(s)
	if err != nil {
		return "error: " + err.Error()
	}
	return strings.TrimSuffix(string(text), "\n")
}

func TestNumbersAndDates(t *testing.T) {
	for _, c := range []struct {
		format       any
		stored, want string
	}{
		{0, "42", "42"},
		{0, "42.0", "42"}, // as Google Sheets writes it
		{0, "1.23456789012E11", "123456789012"},
		{0, "999999999999999", "999999999999999"},
		{0, "0.30000000000000004", "0.3"},
		{0, "-1.4999999999999999E-7", "-0.00000015"},
		{0, "1234567890123456789", "1234567890123456789"},
		{0, "1234567890123450", "1.23456789012345E+15"},
		{0, "1.2345678901234501E+18", "1.23456789012345E+18"},
		{3, "1234567", "1234567"},
		{9, "0.255", "0.255"},
		{49, "7", "7"},
		{`0.00E+00`, "1500", "1500"},
		{`"¥"#,##0;[Red]"¥"\-#,##0`, "-1200", "-1200"},
		{`[$€-407]\ #,##0.00`, "12.5", "12.5"},
		{`_(* #,##0_);_(* \(#,##0\);_(* "-"_);_(@_)`, "12", "12"},
		{`0" days"`, "12", "12"},
		{`0\ \m`, "12", "12"},
		{`[Red]0_ `, "12", "12"},
		{`00"歳"`, "7", "7"},
		{`General`, "12", "12"},
		{`GENERAL" yen"`, "12", "12"},
		{`G/標準`, "12", "12"},
		{`# ?/?`, "1.5", "1.5"},

		{"000", "7", "007"},
		{"000", "12345", "12345"},
		{"000_ ;@", "7", "007"},
		{"000", "1.5", "1.5"},
		{`"E"0000`, "17", "E0017"},
		{`00000\-0000`, "21341234", "02134-1234"},
		{`000-0000-0000`, "9012345678", "090-1234-5678"},
		{`[<=999]000;[<=9999]000\-00;000\-0000`, "600001", "060-0001"},
		{`[<=999]000;[<=9999]000\-00;000\-0000`, "60", "060"},

		{14, "46082", "2026-03-01"},
		{14, "46082.5", "2026-03-01 12:00:00"},
		{22, "46082.395833", "2026-03-01 09:30:00"},
		{22, "46082.999999999", "2026-03-02"},
		{14, "1", "1900-01-01"},
		{14, "59", "1900-02-28"},
		{14, "61", "1900-03-01"},
		{14, "-363", "1899-01-01"},
		{14, "2958465", "9999-12-31"},
		{14, "20260301", "20260301"},
		{31, "46082", "2026-03-01"},
		{57, "46082", "2026-03-01"},
		{`[$-411]ggge"年"m"月"d"日";@`, "46082", "2026-03-01"},
		{`[$-ja-JP-x-gannen]ggge"年"m"月"d"日";@`, "43586", "2019-05-01"},
		{`[$]ggge"年"m"月"d"日";@`, "43586", "2019-05-01"},
		{`[$-411]ge\.m\.d`, "46082", "2026-03-01"},
		{`yyyy年m月d日`, "46082", "2026-03-01"},
		{`[$-F800]dddd\,\ mmmm\ dd\,\ yyyy`, "46082", "2026-03-01"},
		{`yyyy"-"mm"-"dd`, "46082", "2026-03-01"},
		{`DD/MM/YY`, "46082", "2026-03-01"},
		{`yyyy-mm-dd hh:mm:ss.000`, "46082.39600983796", "2026-03-01 09:30:15.25"},
		{20, "0.39583333333333331", "09:30:00"},
		{`h"時"mm"分"`, "0", "00:00:00"},
		{46, "1.1041666666666667", "26:30:00"},
		{`[h]:mm`, "1.5", "36:00:00"},
	} {
		b := workbook.Of(`<row><c s="1"><v>` + c.stored + `</v></c></row>`)
		b.Formats = []any{c.format}
		if got := textOf(t.Context(), b.Bytes(t), ""); got != c.want {
			t.Errorf("%s as %v is %q, want %q", c.stored, c.format, got, c.want)
		}
	}
}

func TestCells(t *testing.T) {
	const shared = `<si><t>山田太郎</t><rPh sb="0" eb="2"><t>ヤマダ</t></rPh><rPh sb="2" eb="4"><t>タロウ</t></rPh><phoneticPr fontId="1"/></si>` +
		`<si><r><t xml:space="preserve">Ann </t></r><r><rPr><b/></rPr><t>Lee</t></r></si><si><t>007</t></si><si><t/></si><si><t>a_x000D_` + "\n" + `"b"</t></si>`
	for _, c := range []struct{ why, settings, rows, after, want string }{
		{why: "shared strings", rows: `<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="s" s="1"><v>2</v></c><c t="s"><v>3</v></c></row>`, want: "山田太郎,Ann Lee,007"},
		{why: "escapes", rows: `<row><c t="s"><v>4</v></c></row>`, want: "\"a\r\n\"\"b\"\"\""},
		{why: "inline", rows: `<row><c t="inlineStr"><is><r><t>山</t></r><r><t>田</t></r><rPh><t>ヤマダ</t></rPh></is></c></row>`, want: "山田"},
		{why: "text that is like a number", rows: `<row><c t="str"><v>1.234</v></c><c t="str"><v>1E5</v></c></row>`, want: `"1.234",1E5`},
		{why: "bools", rows: `<row><c t="b"><v>1</v></c><c t="b"><v>0</v></c></row>`, want: "TRUE,FALSE"},
		{why: "errors", rows: `<row><c t="e"><f>1/0</f><v>#DIV/0!</v></c><c t="e"><v>#BUSY!</v></c></row>`, want: "#DIV/0!,#ERROR!"},
		{why: "1904", settings: `<workbookPr date1904="true"/>`, rows: `<row><c s="1"><v>44620</v></c><c s="1"><v>1</v></c></row>`, want: "2026-03-01,1904-01-02"},
		{why: "dates as text", rows: `<row><c t="d"><v>2026-03-01T00:00:00Z</v></c><c t="d"><v>2026-03-01T09:30:14.99999</v></c></row>`, want: "2026-03-01,2026-03-01 09:30:15"},
		{why: "results", rows: `<row><c><f>1-1</f><v>0</v></c><c t="str"><f>""</f><v></v></c><c t="str"><f>A1</f><v>x</v></c></row>`, want: "0,,x"},
		{
			why: "no results", rows: `<row><c><f>1+1</f><v/></c><c t="str"><f>A1</f></c></row><row><c r="C2"><v>1</v></c></row>`,
			want: "#UNCALCULATED!,#UNCALCULATED!,\n,,1",
		},
		{why: "stand-ins for results", settings: `<calcPr fullCalcOnLoad="1"/>`, rows: `<row><c><f>1+1</f><v>0</v></c><c><v>0</v></c></row>`, want: "#UNCALCULATED!,0"},
		{why: "a program's digits", rows: workbook.Rows("1234567890123450,1234567890123451"), want: "1234567890123450,1234567890123451"},
		{
			why:  "gaps, a hidden row, and cells that have only a style",
			rows: `<row r="2"><c r="B2"><v>1</v></c><c r="Z2" s="1"/></row><row r="3"/><row r="5" hidden="1"><c r="C5"><v>2</v></c></row><row r="1048576"><c r="XFD1048576" s="1"/></row>`,
			want: "\n,1,\n\n\n,,2",
		},
		{why: "formats that change down a column", rows: `<row><c s="1"><v>61</v></c></row><row><c><v>61</v></c></row><row><c t="b"><v>1</v></c></row>`, want: "1900-03-01\n61\nTRUE"},
		{
			why: "merged cells", rows: workbook.Rows("Title", "Sales,a", ",b", "", ",c", ",d"),
			after: `<mergeCells><mergeCell ref="A2:A5"/><mergeCell ref="A1:B1"/></mergeCells>`, want: "Title,\nSales,a\nSales,b\n\nSales,c\n,d",
		},
		{why: "the anchor of a control", rows: workbook.Rows("a"), after: `<controls><from><row>0</row></from></controls>`, want: "a"},
	} {
		b := workbook.Book{Sheets: []workbook.Sheet{{Name: "a", Rows: c.rows, After: c.after}}, Settings: c.settings, Strings: shared, Formats: []any{14}}
		if got := textOf(t.Context(), b.Bytes(t), ""); got != c.want {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
}

func TestChoiceOfSheet(t *testing.T) {
	sheet := func(name, state string) workbook.Sheet {
		return workbook.Sheet{Name: name, State: state, Rows: workbook.Rows("in " + name)}
	}
	blank := workbook.Sheet{Name: "Blank", Rows: `<row><c s="1"/></row>` + workbook.Rows(" ")}
	a, b, hidden := sheet("A", ""), sheet("会員 ", ""), sheet("Lists", "veryHidden")
	for _, c := range []struct {
		sheets     []workbook.Sheet
		name, want string
	}{
		{[]workbook.Sheet{hidden, blank, a}, "", "in A"},
		{[]workbook.Sheet{a, hidden, blank, b}, "", `error: several sheets have data: "A", "会員 "`},
		{[]workbook.Sheet{a, b}, "会員", "in 会員 "},
		{[]workbook.Sheet{a, hidden}, "lists", "in Lists"},
		// Excel would not give these names, but programs do.
		{[]workbook.Sheet{sheet("Members as exported on 1 March 2026", "")}, "", "in Members as exported on 1 March 2026"},
		{[]workbook.Sheet{sheet("Members 09:30", "")}, "", "in Members 09:30"},
		{[]workbook.Sheet{a, blank}, "Blank", ""},
		{[]workbook.Sheet{a, blank}, "C", `error: the workbook has no sheet "C", only "A", "Blank"`},
		{[]workbook.Sheet{blank, hidden}, "", `error: only hidden sheets have data: "Lists"`},
		{[]workbook.Sheet{blank}, "", "error: the file has no rows"},
	} {
		if got := textOf(t.Context(), workbook.Book{Sheets: c.sheets}.Bytes(t), c.name); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// rewritten returns a workbook with what the archive says of one part changed.
func rewritten(t *testing.T, data []byte, name string, change func(*zip.FileHeader)) []byte {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, part := range archive.File {
		if part.Name == name {
			change(&part.FileHeader)
		}
		err = errors.Join(err, w.Copy(part))
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestTheCaseOfAPartsNameMeansNothing(t *testing.T) {
	data := workbook.Of(workbook.Rows("a")).Bytes(t)
	for _, name := range []string{"xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"} {
		renamed := rewritten(t, data, name, func(h *zip.FileHeader) { h.Name = strings.ToUpper(name) })
		if got := textOf(t.Context(), renamed, ""); got != "a" {
			t.Errorf("with %s in capitals: %s", name, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	const sheet, shared, styles = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml", "xl/styles.xml"
	good := workbook.Of(workbook.Rows("a", "b")).Bytes(t)
	of := func(rows string) []byte { return workbook.Of(rows).Bytes(t) }
	only := func(name string) []byte { return workbook.Zip(t, map[string]io.Reader{name: strings.NewReader("x")}) }
	sized := func(name string, size uint64) []byte {
		return rewritten(t, good, name, func(h *zip.FileHeader) { h.UncompressedSize64 = size })
	}
	spoiled := func(name string) []byte { return rewritten(t, good, name, func(h *zip.FileHeader) { h.CRC32++ }) }
	repeated := workbook.Of("<row>" + strings.Repeat(`<c t="s"><v>0</v></c>`, 9000) + "</row>")
	repeated.Strings = "<si><t>" + strings.Repeat("a", 1000) + "</t></si>"
	encrypted, err := excelize.Encrypt(good, &excelize.Options{Password: "secret"})
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range []struct {
		data []byte
		want string
	}{
		{encrypted, "without a password"},
		{only("xl/workbook.bin"), ".xlsb"},
		{only("members.csv"), "unpack it"},

		{good[:len(good)-30], "damaged or cut short"},
		{spoiled(sheet), "checksum"},
		{spoiled(shared), "checksum"},
		{spoiled(styles), "checksum"},
		{sized(sheet, 200), "damaged"},
		{rewritten(t, good, sheet, func(h *zip.FileHeader) { h.Name = "other" }), `lacks the sheet "Sheet1"`},
		{of(workbook.Rows("a") + "<row><c><v>&</v></c></row>" + workbook.Rows("b")), "damaged"},
		{of(`<row><c t="s"><v>5</v></c></row>`), "row 1 has a text that the workbook lacks"},
		{of(`<row r="2"><c><v>1</v></c></row><row r="1"/>`), "the row after row 2"},
		{of(`<row><c r="B1"><v>1</v></c><c r="A1"><v>2</v></c></row>`), "out of place"},

		{sized(sheet, 1<<30+1), "sheets are over the limit of 1024 MiB"},
		{sized(sheet, 1<<63), "sheets are over the limit"},
		{sized(shared, 128<<20+1), "shared strings are over the limit of 128 MiB"},
		{sized(styles, 16<<20+1), "over the limit of 16 MiB"},
		{of(`<row r="1048577"/>`), "limit of 1048576 rows"},
		{of(workbook.Rows(strings.Repeat("a", 9<<20))), "document limit"},
		{repeated.Bytes(t), "row 1: the row is longer"},
	} {
		if got := textOf(t.Context(), c.data, ""); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, c.want) {
			t.Errorf("case %d: got %.200q, want an error with %q", i, got, c.want)
		}
	}
}

func TestNoTemporaryFileIsLeft(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	good, bad := workbook.Of(workbook.Rows("a")).Bytes(t), workbook.Of(workbook.Rows("a")+"<row>").Bytes(t)
	got := fmt.Sprintf("%s; %.20s; %s", textOf(t.Context(), good, ""), textOf(t.Context(), bad, ""), textOf(stopped, good, ""))
	if want := "a; error: the workbook ; error: context canceled"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}

// FuzzSheet takes a number format, rows and merged cells, on a line each.
func FuzzSheet(f *testing.F) {
	samples := []string{
		`[<=999]000;000\-0000` + "\n" + `<row r="2"><c r="B2" s="1"><v>600001</v></c><c t="s"><v>0</v></c><c><f>A1</f></c></row>` + "\n",
		`[$-411]ggge"年"m"月"d"日" h:mm;@` + "\n" + `<row><c s="1"><v>46082.5</v></c></row>` + workbook.Rows(`,"a"`) + "\n" + `<mergeCell ref="A1:A2"/>`,
	}
	fuzztest.Run(f, samples, 60, func(t *testing.T, input string) {
		lines := strings.SplitN(input+"\n\n", "\n", 3)
		b := workbook.Book{Sheets: []workbook.Sheet{{Name: "a", Rows: lines[1], After: lines[2]}}, Strings: "<si><t>a,b</t></si>", Formats: []any{lines[0]}}
		text := textOf(t.Context(), b.Bytes(t), "")
		if _, err := csv.NewReader(strings.NewReader(text)).ReadAll(); err != nil && !strings.HasPrefix(text, "error: ") {
			t.Errorf("%q is not a table: %v", text, err)
		}
	})
}
