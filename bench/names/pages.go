package main

import (
	"fmt"
	"hash/crc32"
	"log"
	"path/filepath"
	"regexp"

	"github.com/tsute-search/tsute/bench/internal/disk"
	"github.com/tsute-search/tsute/bench/internal/try"
)

const pagesSchema = `name: people
id: id
fields:
  name: {type: TYPE}
  page_type: {type: keyword}
ranking:
  signals:
    - {field: _degree, half: 50}
  boosts:
    - {same: page_type, weight: 0.1}
`

// nameWord begins with a capital and ends with a small letter, unlike MP or MdB.
const nameWord = `(\p{Lu}[\p{Latin}'’-]*\p{Ll})`

// personalName is a given name, perhaps a middle initial, and a surname. In a longer
// name, such as one that begins with Senator, there is no telling which word is which.
var personalName = regexp.MustCompile(`^` + nameWord + ` (?:\p{Lu}\.? )?` + nameWord + `$`)

// preparePages reads the Facebook pages of github.com/benedekrozemberczki/MUSAE from
// the folder source, unless an earlier run has. Mutual likes stand for friendships.
func preparePages(dir, source string) dataset {
	// Each source is kept apart, so that one is never taken for another.
	source = try.Must(filepath.Abs(source))
	dir = filepath.Join(dir, fmt.Sprintf("pages-%08x", crc32.ChecksumIEEE([]byte(source))))
	d, _ := disk.Keep(filepath.Join(dir, "data"), true, func() dataset {
		log.Print("reading the pages")
		d := dataset{Dir: dir, Title: "Facebook pages", Schema: pagesSchema, NameFields: []string{"name"}}
		records := func(yield func(record) bool) {
			for row := range disk.CSV(filepath.Join(source, "pages.csv"), 4) {
				if !yield(pageRecord(row[0], row[2], row[3])) {
					return
				}
			}
		}
		d.write(records, filepath.Join(source, "edges.csv"))
		return d
	})
	return d
}

func pageRecord(id, name, pageType string) record {
	p := person{ID: id, Name: name}
	if parts := personalName.FindStringSubmatch(name); parts != nil && pageType == "politician" {
		p.Given, p.Family = parts[1], parts[2]
	}
	return record{p, map[string]any{"id": id, "name": name, "page_type": pageType}}
}
