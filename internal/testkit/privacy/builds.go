package privacy

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// work is a build or a rebuild, and what should come of it.
type work struct {
	Build
	command string
	// next is its result, but for the changes that arrive while it runs.
	next       *content
	objections []objection
	fromFiles  kinds
}

// newWork starts from what the index has now.
func (l *life) newWork(command string, x *index, d design) *work {
	schema := plainscan.JSON(d.schema(x.name))
	l.note("%s of %s, with %s", command, x.name, schema)
	build := Build{Index: x.name, Schema: l.writeFile("schema.yaml", schema), AsJob: l.oneIn(2)}
	return &work{Build: build, command: command, next: x.clone(), objections: x.design.exposures(d)}
}

// convert takes the rows that some work has read to its design.
func (l *life) convert(w *work, d design) {
	if !w.next.redesign(d) {
		w.objections = append(w.objections, misfit)
	}
	l.dropExpired(w.next)
}

// run does some work. Unless meanwhile is nil, that happens in the middle of it.
func (l *life) run(x *index, w *work, meanwhile func()) {
	began := len(x.journal)
	err := l.site.Build(w.Build, meanwhile)
	// Earlier changes and retention may have taken the last value that the input had.
	w.objections = append(w.objections, lostColumns(x.content, w.next, w.next.design, "", false)...)
	if w.Docs == "" {
		w.next.keepPatched(x, x.journal[began:])
	}
	if !w.next.catchUp(x.journal[began:]) {
		w.objections = append(w.objections, misfitPut)
	}
	w.objections = append(w.objections, clockJump)
	if l.clock > 0 && w.next.design.retention {
		w.objections = append(w.objections, expiredValues)
	}
	if !l.accepted(w.command, err, w.objections) {
		if w.AsJob && slices.Contains(w.objections, misfit) {
			l.happened("a job has failed")
		}
		return
	}
	for _, way := range x.design.harmlessChanges(w.next.design) {
		l.happened("a schema " + way)
		if len(x.journal) > began {
			l.count("a schema " + way + ", while changes arrive")
		}
	}
	// A follower without a position has nothing to repair.
	w.next.stale, w.next.agreed = x.stale, x.agreed
	if x.position > 0 {
		w.next.markStale(w.fromFiles, x.people)
	}
	if len(x.people) > 0 {
		x.replaced = append(x.replaced, generation{x.snapshot(), l.currentGeneration(x) - 1})
	}
	x.content = w.next
	x.believesFastClock = x.believesFastClock || l.clock > 0 && w.Docs != ""
	l.allowExpiry(x)
}

func (l *life) currentGeneration(x *index) uint64 {
	result, err := l.site.Search(x.name, search.Request{Unrestricted: true, Limit: new(0)}, l.corpus(x.content))
	l.must(err)
	number, err := strconv.ParseUint(result.Generation, 10, 64)
	l.must(err)
	return number
}

// interfere is what happens in the middle of a build.
func (l *life) interfere(x *index) {
	l.note("meanwhile:")
	for range l.IntN(3) {
		l.sendChanges()
	}
	if l.oneIn(6) {
		l.compactIndex(x)
		l.collectIndex(x)
	}
	l.check()
	l.note("and then:")
}

func (l *life) rebuild() {
	x := l.anyIndex()
	l.rebuildIndex(x, l.edited(x.design))
}

func (l *life) rebuildIndex(x *index, d design) {
	w := l.newWork("rebuild", x, d)
	w.AsJob = true
	w.Shards = l.IntN(3)
	l.convert(w, d)
	l.run(x, w, func() { l.interfere(x) })
}

// files is the input of a build.
type files struct {
	dump  *content
	kinds kinds
	// lacking, if set, is a column that the documents come without.
	lacking string
	// keepsMisfits leaves in the rows that do not fit, which are otherwise cleaned out.
	keepsMisfits bool
	// showsAge says that the files are dated before every change, and not after.
	showsAge bool
}

func (l *life) buildFromFiles() {
	x := l.anyIndex()
	d := x.design
	switch l.IntN(4) {
	case 0:
		d = l.stricter(d, l.anyColumn())
	case 1, 2:
		d = l.edited(d)
	}
	in := files{dump: l.database.clone(), kinds: l.anyKinds(x, d)}
	if l.oneIn(2) {
		in.dump = pick(l, l.dumps...).clone()
		in.showsAge = l.oneIn(2)
		l.happened("files are older than the index")
	}
	l.buildFrom(x, in, d, func() { l.interfere(x) })
	if l.log == nil {
		return
	}
	l.check()
	// A build from an export of those files is no less in need of the follower.
	if l.oneIn(3) {
		l.export(x)
		l.restore(x, x.design, allKinds, nil)
		l.check()
	}
	if !l.oneIn(4) {
		l.follow(x)
	}
}

// buildFromFaultyFiles has documents that lack a column, and then some with a bad level.
func (l *life) buildFromFaultyFiles() {
	x := l.anyIndex()
	in := files{dump: l.database, kinds: allKinds, lacking: l.anyColumn().name}
	if hiding := x.design.hidingColumns(); len(hiding) > 0 {
		in.lacking = pick(l, hiding...)
	}
	l.buildFrom(x, in, x.design, nil)
	l.check()

	in = files{dump: l.database.clone(), kinds: allKinds, keepsMisfits: true}
	in.dump.apply(l.newMisfit(), allKinds)
	d := x.design.clone()
	if level := d.fields["level"]; level.strictness == 0 {
		level.kind = "int"
		d.fields["level"] = level
	}
	l.buildFrom(x, in, d, func() { l.interfere(x) })
}

// anyKinds chooses what a build replaces. Other fields need the documents.
func (l *life) anyKinds(x *index, d design) kinds {
	k := pick(l, allKinds, allKinds, kinds{docs: true, edges: true}, kinds{docs: true}, kinds{edges: true}, kinds{blocks: true})
	k.docs = k.docs || !d.storesLike(x.design)
	return k
}

func (l *life) buildFrom(x *index, in files, d design, meanwhile func()) {
	dump := in.dump.clone()
	for id, r := range dump.people {
		r = maps.Clone(r)
		delete(r, in.lacking)
		if !d.fits(r) && !in.keepsMisfits {
			delete(r, "level")
		}
		dump.people[id] = r
	}
	w := l.newWork("build", x, d)
	w.fromFiles = in.kinds
	w.next.take(dump, in.kinds)
	l.note("from files: %+v, lacking %q", in.kinds, in.lacking)
	// The trace only grows, so its length tells one build from another.
	number := len(l.trace)
	if in.kinds.docs {
		w.Docs = l.writeDocs(dump, in.lacking)
		w.Shards = 1 + l.IntN(2)
		w.next.builds.docs = number
		w.objections = append(w.objections, lostColumns(x.content, dump, d, in.lacking, strings.HasSuffix(w.Docs, ".csv"))...)
	}
	if in.kinds.edges {
		w.Edges, w.EdgeWeight = l.writeEdges(dump.edges)
		w.next.builds.edges = number
	}
	if in.kinds.blocks {
		w.Blocks = l.writeBlocks(dump.blocks)
		w.next.builds.blocks = number
	}
	l.setFileTimes(w, in.showsAge)
	l.convert(w, d)
	if in.showsAge && x.position > 0 {
		l.count("files get the changes since they were written")
		w.objections = append(w.objections, journalGone)
		if !w.next.replay(x.journal, in.kinds) {
			w.objections = append(w.objections, misfitPut)
		}
	}
	l.run(x, w, meanwhile)
}

// lostColumns objects to documents that have no value in a column by which a design
// hides people. A table may not leave such a column out. JSON may, unless someone has
// a value in it today.
func lostColumns(today, input *content, d design, lacking string, isTable bool) []objection {
	var objections []objection
	for _, column := range d.hidingColumns() {
		if !input.anyValue(column) {
			o := exposure("the input lacks a column that hides people")
			isCertain := column == lacking && (isTable || today.anyValue(column))
			o.optional = !isCertain
			objections = append(objections, o)
		}
	}
	return objections
}
