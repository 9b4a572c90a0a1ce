package builder

import (
	"bytes"
	"slices"

	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
	"github.com/tsute-search/tsute/shardfmt"
)

func (l *guardedLife) point(shares ...shardfmt.Share) {
	must(catalog.SetAlias(l.Context(), l.store, l.name, shares, nil))
}

// changeThroughAlias sends random changes.
func (l *guardedLife) changeThroughAlias() {
	c := l.corpus()
	l.meanwhile = slices.Concat(l.g.WithPatches(l.g.Changes(c, 8)), l.g.BlockChanges(c))
	l.history = append(l.history, l.meanwhile...)
	must(l.writers(l.store).Apply(l.Context(), l.name, bytes.NewReader(must(c.Lines(l.meanwhile)))))
	l.builds = []*plainscan.Corpus{c.Apply(l.meanwhile)}
}

// cutOver moves the alias to a copy of the index, under the feet of its readers.
func (l *guardedLife) cutOver() {
	files := must(must(l.corpus().With("name", "copy")).Write(l.TempDir()))
	o := Options{Schema: files.Schema, Docs: []string{files.Docs}, Edges: []string{files.Edges}, Blocks: []string{files.Blocks}, AllowEmpty: true}
	o.EdgeColumns, o.EdgeWeight = []string{"from", "to"}, files.EdgeWeight
	must(buildIn(l.Context(), l.store, o))

	l.builds = []*plainscan.Corpus{l.corpus().Compacted()}
	l.point(shardfmt.Share{Index: "people"}, shardfmt.Share{Index: "copy", Percent: shardfmt.AllViewers})
	l.changeThroughAlias()
	l.check("a cut-over")
}
