package files

import (
	"fmt"
	"regexp"
)

// withSheet matches a location such as club.xlsx#Members. A sheet's name has no slash.
var withSheet = regexp.MustCompile(`(?i)^(-|.*?\.xl[st][xm](?:\.gz|\.zst)?)#([^/\\]+)$`)

// cutSheet splits a location into that of some workbooks and the name of a sheet, which may be "".
func cutSheet(location string) (workbooks, sheet string) {
	if parts := withSheet.FindStringSubmatch(location); parts != nil {
		return parts[1], parts[2]
	}
	return location, ""
}

// IsStdin reports whether a location is standard input, or a sheet of it.
func IsStdin(location string) bool {
	location, _ = cutSheet(location)
	return location == Stdin
}

// SheetAdvice says how to choose a sheet of a file.
func SheetAdvice(f *File, sheet string) string {
	location := f.Name + "#" + sheet
	if f.Name == stdinName {
		location = Stdin + "#" + sheet
	}
	if !withSheet.MatchString(location) {
		return fmt.Sprintf("give the file a name that ends in .xlsx, and choose one after a #, as in %q", "book.xlsx#"+sheet)
	}
	return fmt.Sprintf("choose one after a #, as in %q", location)
}
