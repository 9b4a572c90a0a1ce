package xlsx

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

const (
	zipMagic = "PK\x03\x04"
	// officeMagic begins both an .xls and a workbook that has a password.
	officeMagic = "\xd0\xcf\x11\xe0"
	// MagicBytes is how much of a file Recognises needs.
	MagicBytes = 4
)

// Recognises reports whether a file that starts so is for Open, which reads it or says why it cannot.
func Recognises(head []byte) bool { return string(head) == zipMagic || string(head) == officeMagic }

// book is what is known of a file before any sheet is read.
type book struct {
	Sheets     []*sheet `xml:"sheets>sheet"`
	Properties struct {
		Date1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Calculation struct {
		// Pending is set by programs that write formulas and leave their results to a spreadsheet.
		Pending bool `xml:"fullCalcOnLoad,attr"`
	} `xml:"calcPr"`

	parts map[string]*zip.File
	// styles and strings may be nil.
	styles, strings *zip.File
	// stringBytes has the length of each shared string, which is 0 for a blank one.
	stringBytes []int32
}

type sheet struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  *zip.File
}

func (s *sheet) isHidden() bool { return s.State == "hidden" || s.State == "veryHidden" }

// link is a relationship, which leads from one part to another.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

const saveAsXLSX = "save it as .xlsx or CSV"

func openWorkbook(ctx context.Context, data []byte) (*book, error) {
	if bytes.HasPrefix(data, []byte(officeMagic)) {
		const encryptedPackage = "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00"
		if bytes.Contains(data, []byte(encryptedPackage)) {
			return nil, errors.New("the workbook is encrypted; save a copy without a password")
		}
		return nil, errors.New("the file is in an old Office format, such as .xls; " + saveAsXLSX)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damaged(err)
	}
	b := &book{parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		part.Name = strings.ReplaceAll(part.Name, `\`, "/")
		b.parts[strings.ToLower(part.Name)] = part
	}
	switch {
	case b.part("xl/workbook.bin") != nil:
		return nil, errors.New("the file is a binary workbook (.xlsb); " + saveAsXLSX)
	case b.part("META-INF/manifest.xml") != nil:
		return nil, errors.New("the file is in OpenDocument format, such as .ods; " + saveAsXLSX)
	case b.part("Index/Document.iwa") != nil:
		return nil, errors.New("the file is a document of Numbers; export it as .xlsx or CSV")
	case b.part("_rels/.rels") == nil:
		return nil, errors.New("the file is a zip archive, and not a workbook; unpack it first")
	}
	if err := b.findParts(); err != nil {
		return nil, err
	}
	return b, b.measureStrings(ctx)
}

// part returns nil if the archive has none of a name.
func (b *book) part(name string) *zip.File { return b.parts[strings.ToLower(name)] }

// findParts follows the links to the sheets, the styles and the shared strings.
func (b *book) findParts() error {
	links, err := b.linksFrom("")
	if err != nil {
		return err
	}
	main := targetOf(links, "officeDocument")
	if err := b.decode(main, b); err != nil {
		return err
	}
	if len(b.Sheets) == 0 {
		return errors.New("the file is an Office document without sheets, and not a workbook")
	}
	if links, err = b.linksFrom(main); err != nil {
		return err
	}
	b.strings = b.part(targetOf(links, "sharedStrings"))
	if b.styles = b.part(targetOf(links, "styles")); b.styles != nil {
		// Excelize does not look at checksums.
		if _, err := readSmallPart(b.styles); err != nil {
			return err
		}
	}
	byID := map[string]link{}
	for _, l := range links {
		byID[l.ID] = l
	}
	b.Sheets = slices.DeleteFunc(b.Sheets, func(s *sheet) bool { return path.Base(byID[s.ID].Type) == "chartsheet" })
	var total int64
	for _, s := range b.Sheets {
		if s.part = b.part(byID[s.ID].Target); s.part == nil {
			return damaged(fmt.Errorf("it lacks the sheet %s", rowfmt.Quote(s.Name)))
		}
		total += size(s.part)
	}
	if total > maxSheetBytes {
		return overLimit("unpacked, the workbook's sheets are", maxSheetBytes)
	}
	return nil
}

// linksFrom returns the links of a part, or of the archive for "", with their targets as names of parts.
func (b *book) linksFrom(name string) ([]link, error) {
	var list struct {
		Links []link `xml:"Relationship"`
	}
	folder, base := path.Split(name)
	err := b.decode(folder+"_rels/"+base+".rels", &list)
	for i, l := range list.Links {
		if !path.IsAbs(l.Target) {
			l.Target = path.Join("/", folder, l.Target)
		}
		list.Links[i].Target = l.Target[1:]
	}
	return list.Links, err
}

func targetOf(links []link, kind string) string {
	for _, l := range links {
		if path.Base(l.Type) == kind {
			return l.Target
		}
	}
	return ""
}

// decode reads a small part.
func (b *book) decode(name string, into any) error {
	part := b.part(name)
	if part == nil {
		return damaged(fmt.Errorf("it lacks the part %s", rowfmt.Quote(name)))
	}
	text, err := readSmallPart(part)
	if err != nil {
		return err
	}
	if err := xml.Unmarshal(text, into); err != nil {
		return damaged(err)
	}
	return nil
}

func readSmallPart(part *zip.File) ([]byte, error) {
	if size(part) > maxSmallPartBytes {
		return nil, overLimit(fmt.Sprintf("unpacked, the workbook's part %s is", rowfmt.Quote(part.Name)), maxSmallPartBytes)
	}
	file, err := part.Open()
	if err != nil {
		return nil, damaged(err)
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, damaged(err)
	}
	return text, nil
}
