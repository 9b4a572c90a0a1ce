package xlsx

import (
	"archive/zip"
	"io"
)

// Excelize unpacks all that it is given, pictures included. It also looks for the styles and the
// strings under fixed names, minds the case of a part's name, and refuses some names of sheets that
// programs write. So it gets a workbook of just one sheet, in which every name is a usual one.

const (
	extractedSheet = "Sheet1"
	linkTypes      = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	linksStart     = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
)

// extractedStructure has the parts that lead to that sheet.
var extractedStructure = map[string]string{
	"_rels/.rels": linksStart + `<Relationship Id="rId1" Type="` + linkTypes + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
	"xl/workbook.xml": `<workbook xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="` + linkTypes + `">` +
		`<sheets><sheet name="` + extractedSheet + `" sheetId="1" r:id="rId1"/></sheets></workbook>`,
	"xl/_rels/workbook.xml.rels": linksStart + `<Relationship Id="rId1" Type="` + linkTypes + `/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`,
}

// extract writes the workbook that Excelize is given for a sheet.
func (b *book) extract(to io.Writer, s *sheet) error {
	archive := zip.NewWriter(to)
	for name, text := range extractedStructure {
		part, err := archive.Create(name)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(part, text); err != nil {
			return err
		}
	}
	for name, part := range map[string]*zip.File{"xl/worksheets/sheet1.xml": s.part, "xl/styles.xml": b.styles, "xl/sharedStrings.xml": b.strings} {
		if part == nil {
			continue
		}
		renamed := *part
		renamed.Name = name
		if err := archive.Copy(&renamed); err != nil {
			return err
		}
	}
	return archive.Close()
}
