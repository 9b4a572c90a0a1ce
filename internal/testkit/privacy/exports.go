package privacy

// export is an index as it was exported to a folder.
type export struct {
	snapshot
	dir string
}

func (l *life) export(x *index) {
	l.note("export of %s", x.name)
	x.exported = &export{x.snapshot(), l.newFolder()}
	l.must(l.site.Export(x.name, x.exported.dir))
}

func (l *life) outdateExport(x *index) {
	if l.oneIn(3) {
		l.rebuildIndex(x, x.design.withoutUnreadFields())
		l.check()
	}
	l.sendChanges()
	if l.oneIn(6) {
		l.buildFrom(x, files{dump: l.database, kinds: l.anyKinds(x, x.design)}, x.design, nil)
	}
	l.check()
}

// designForExport has the rule read a field that was dropped since the export, if there
// is one. The puts since then lack it.
func (l *life) designForExport(x *index) design {
	for _, c := range columns {
		if x.exported.design.has(c.name) && !x.design.has(c.name) {
			return l.stricter(x.design, c)
		}
	}
	if l.oneIn(2) {
		return l.edited(x.design)
	}
	return x.design
}

func (l *life) buildFromExport() {
	x := l.anyIndex()
	if x.exported == nil || !l.oneIn(3) {
		l.export(x)
		l.outdateExport(x)
	}
	d := l.designForExport(x)
	l.restore(x, d, l.anyKinds(x, d), func() { l.interfere(x) })
}

// restore builds from the last export, and expects the changes since to hold.
func (l *life) restore(x *index, d design, k kinds, meanwhile func()) {
	e := x.exported
	w := l.newWork("build from an export", x, d)
	l.note("from the export after %d of %d changes: %+v", e.entries, len(x.journal), k)
	w.next.take(e.content, k)
	overtaken := false
	if k.docs {
		w.Docs = e.dir
		overtaken = e.builds.docs != x.builds.docs
		w.objections = append(w.objections, lostColumns(x.content, e.content, d, "", false)...)
	}
	if k.edges {
		w.Edges = e.dir
		overtaken = overtaken || e.builds.edges != x.builds.edges
	}
	if k.blocks {
		w.Blocks = e.dir
		overtaken = overtaken || e.builds.blocks != x.builds.blocks
	}
	if overtaken {
		w.objections = append(w.objections, objection{reason: "a later build replaced its rows", says: "a build has replaced"})
	}
	w.objections = append(w.objections, journalGone)

	l.convert(w, d)
	if !w.next.replay(x.journal[e.entries:], k) {
		w.objections = append(w.objections, misfitPut)
	}
	l.run(x, w, meanwhile)
}
