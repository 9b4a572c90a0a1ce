package privacy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
)

func (l *life) newFolder() string {
	dir, err := os.MkdirTemp(l.dir, "")
	l.must(err)
	return dir
}

func (l *life) writeFile(name, text string) string {
	path := filepath.Join(l.newFolder(), name)
	l.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// setFileTimes sets when the files of a build were last written, well apart from any change.
func (l *life) setFileTimes(w *work, isOld bool) {
	written := time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
	if isOld {
		written = written.AddDate(-120, 0, 0)
	}
	for _, path := range []string{w.Docs, w.Edges, w.Blocks} {
		if path != "" {
			l.must(os.Chtimes(path, written, written))
		}
	}
}

// writeDocs writes CSV or JSON Lines, without the column that is lacking.
func (l *life) writeDocs(c *content, lacking string) string {
	var text strings.Builder
	if l.oneIn(2) {
		for _, id := range c.ids() {
			fmt.Fprintln(&text, documentJSON(id, c.people[id]))
		}
		return l.writeFile("docs.jsonl", text.String())
	}
	header := []string{"name", "seen"}
	for _, column := range columns {
		if column.name != lacking {
			header = append(header, column.name)
		}
	}
	fmt.Fprintln(&text, "id,"+homeField+","+strings.Join(header, ","))
	for _, id := range c.ids() {
		cells := []string{id, strconv.Quote(homeText(c.people[id]))}
		for _, name := range header {
			cells = append(cells, c.people[id][name])
		}
		fmt.Fprintln(&text, strings.Join(cells, ","))
	}
	return l.writeFile("docs.csv", text.String())
}

func (l *life) writeEdges(edges map[pair]int64) (path, weightColumn string) {
	text := "from,to,messages\n"
	for _, p := range sortedPairs(edges) {
		text += fmt.Sprintf("%s,%s,%d\n", p[0], p[1], edges[p])
	}
	return l.writeFile("edges.csv", text), "messages"
}

func (l *life) writeBlocks(pairs map[pair]bool) string {
	text := "from,to\n"
	for _, p := range sortedPairs(pairs) {
		text += p[0] + "," + p[1] + "\n"
	}
	return l.writeFile("blocks.csv", text)
}

// documentJSON has the id first, so that a line that is cut short mostly has it.
func documentJSON(id string, r row) string {
	text := fmt.Sprintf(`{"id":%q,%q:[%s]`, id, homeField, homeText(r))
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if r[name] == "" {
			text += fmt.Sprintf(",%q:null", name)
		} else {
			text += fmt.Sprintf(",%q:%q", name, r[name])
		}
	}
	return text + "}"
}

func (c change) line() string {
	switch c.op {
	case "put", "patch":
		return fmt.Sprintf(`{"op":%q,"doc":%s}`+"\n", c.op, documentJSON(c.id, c.row))
	case "delete":
		return fmt.Sprintf(`{"op":"delete","id":%q}`+"\n", c.id)
	}
	if c.weight != 0 {
		return fmt.Sprintf(`{"op":%q,"from":%q,"to":%q,"weight":%d}`+"\n", c.op, c.id, c.to, c.weight)
	}
	return fmt.Sprintf(`{"op":%q,"from":%q,"to":%q}`+"\n", c.op, c.id, c.to)
}

// stored returns the rows that an index really holds, by id, with their hidden fields but for the home.
func (l *life) stored(x *index) map[string]row {
	dir := l.newFolder()
	l.must(l.site.Export(x.name, dir))
	chunks, err := filepath.Glob(filepath.Join(dir, "docs-*.zst"))
	l.must(err)
	// The shared decoder of zstd.DecodeTo would outlive a test's synctest bubble.
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	l.must(err)
	defer decoder.Close()
	people := map[string]row{}
	for _, chunk := range chunks {
		packed, err := os.ReadFile(chunk)
		l.must(err)
		lines, err := decoder.DecodeAll(packed, nil)
		l.must(err)
		for line := range bytes.Lines(lines) {
			var values object
			l.must(json.Unmarshal(line, &values))
			r := row{}
			for name, value := range values {
				r[name] = fmt.Sprint(value)
			}
			people[r["id"]] = r
			delete(r, "id")
			delete(r, homeField)
		}
	}
	return people
}
