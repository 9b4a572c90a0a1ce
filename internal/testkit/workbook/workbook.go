// Package workbook writes .xlsx files for tests from their XML, so that a test can
// hold just what a certain program saves. It shares no code with the reader.
package workbook

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"html"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/flate"
)

// Book is a workbook. Its texts are XML.
type Book struct {
	Sheets []Sheet
	// Settings are elements such as workbookPr.
	Settings string
	// Strings are the si elements of the shared strings.
	Strings string
	// Formats has the number format of each style from 1, as a code or a built-in one's id.
	Formats []any
	// Parts replace or add to those that the fields above give.
	Parts map[string]io.Reader
}

// Sheet has row elements, and after them others such as mergeCells.
type Sheet struct{ Name, State, Rows, After string }

// Rows returns the XML of rows whose cells are divided by commas. Those that are numbers are stored so.
func Rows(rows ...string) (xml string) {
	for _, row := range rows {
		xml += "<row>"
		for cell := range strings.SplitSeq(row, ",") {
			if _, err := strconv.ParseFloat(cell, 64); err == nil {
				xml += "<c><v>" + cell + "</v></c>"
			} else {
				xml += `<c t="inlineStr"><is><t xml:space="preserve">` + html.EscapeString(cell) + "</t></is></c>"
			}
		}
		xml += "</row>"
	}
	return xml
}

// Of returns a book of one sheet.
func Of(rows string) Book { return Book{Sheets: []Sheet{{Name: "Sheet1", Rows: rows}}} }

// Namespace is the attribute of the outermost element of a sheet or of the shared strings.
const Namespace = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`

const linkTypes = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

func link(id, kind, target string) string {
	return fmt.Sprintf(`<Relationship Id=%q Type="%s/%s" Target=%q/>`, id, linkTypes, kind, target)
}

func links(list string) string {
	return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` + list + "</Relationships>"
}

func (b Book) styles() string {
	var codes, styles string
	for i, format := range b.Formats {
		if code, ok := format.(string); ok {
			format = 164 + i
			codes += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, format, html.EscapeString(code))
		}
		styles += fmt.Sprintf(`<xf numFmtId="%d"/>`, format)
	}
	return fmt.Sprintf(`<styleSheet %s><numFmts>%s</numFmts><cellXfs><xf numFmtId="0"/>%s</cellXfs></styleSheet>`, Namespace, codes, styles)
}

// Bytes returns the file.
func (b Book) Bytes(t testing.TB) []byte {
	t.Helper()
	parts := map[string]io.Reader{}
	add := func(name, text string) { parts[name] = strings.NewReader(text) }
	var sheets, targets string
	for i, s := range b.Sheets {
		id := fmt.Sprint("sheet", i+1)
		sheets += fmt.Sprintf(`<sheet name="%s" sheetId="%d" state=%q r:id=%q/>`, html.EscapeString(s.Name), i+1, cmp.Or(s.State, "visible"), id)
		targets += link(id, "worksheet", "worksheets/"+id+".xml")
		add("xl/worksheets/"+id+".xml", fmt.Sprintf("<worksheet %s><sheetData>%s</sheetData>%s</worksheet>", Namespace, s.Rows, s.After))
	}
	add("_rels/.rels", links(link("book", "officeDocument", "xl/workbook.xml")))
	add("xl/workbook.xml", fmt.Sprintf(`<workbook %s xmlns:r=%q>%s<sheets>%s</sheets></workbook>`, Namespace, linkTypes, b.Settings, sheets))
	add("xl/_rels/workbook.xml.rels", links(targets+link("styles", "styles", "styles.xml")+link("strings", "sharedStrings", "/xl/sharedStrings.xml")))
	add("xl/styles.xml", b.styles())
	add("xl/sharedStrings.xml", fmt.Sprintf("<sst %s>%s</sst>", Namespace, b.Strings))
	for name, part := range b.Parts {
		parts[name] = part
	}
	return Zip(t, parts)
}

// Zip returns an archive of some files.
func Zip(t testing.TB, parts map[string]io.Reader) []byte {
	t.Helper()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for name, part := range parts {
		w, err := archive.Create(name)
		if err == nil {
			_, err = io.Copy(w, part)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}
