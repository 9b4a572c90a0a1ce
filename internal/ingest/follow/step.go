package follow

import (
	"cmp"
	"fmt"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changefmt"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/shardfmt"
)

// lineOverheadBytes is roughly the memory that a kept line takes besides its text.
const lineOverheadBytes = 100

// step is one parsed line of a log: either a change or a misfit.
type step struct {
	change shardfmt.Change
	// line is kept for a patch, and for a put into a partitioned index. If the index has no room
	// for the document, the commit turns the change into a misfit, whose dead letter needs the line.
	line   *line
	misfit *misfit
}

// line is a change as the log has it. Its number is 0 in a database's log.
type line struct {
	text   []byte
	file   string
	number int
}

// misfit is a line that cannot be applied: its dead letter, and the changes that are
// applied in its place, which hide whoever the line is about.
type misfit struct {
	letter   *rowfmt.Error
	standIns []shardfmt.Change
}

func newMisfit(l line, fault *rowfmt.Error, standIns []shardfmt.Change) step {
	fault.File = l.file
	fault.Line = l.number
	fault.Row = string(l.text)
	return step{misfit: &misfit{letter: fault, standIns: standIns}}
}

// refused is the misfit for a put or a patch that fits the schema, but not the index.
func refused(l line, id string, fault *rowfmt.Error) step {
	return newMisfit(l, fault, []shardfmt.Change{{Op: shardfmt.Withhold, ID: id}})
}

func (s *step) size() int {
	switch {
	case s.misfit != nil:
		return len(s.misfit.letter.Row) + len(s.misfit.letter.Value) + lineOverheadBytes
	case s.line != nil:
		return s.change.Size() + len(s.line.text) + lineOverheadBytes
	}
	return s.change.Size() + len(s.change.Line)
}

func changesOf(steps []step) []shardfmt.Change {
	changes := make([]shardfmt.Change, 0, len(steps))
	for _, s := range steps {
		if s.misfit != nil {
			changes = append(changes, s.misfit.standIns...)
		} else {
			changes = append(changes, s.change)
		}
	}
	return changes
}

func misfitsOf(steps []step) []*rowfmt.Error {
	var letters []*rowfmt.Error
	for _, s := range steps {
		if s.misfit != nil {
			letters = append(letters, s.misfit.letter)
		}
	}
	return letters
}

// lineParser turns the lines of a log into steps.
type lineParser struct {
	schema  *schema.Schema
	changes *changefmt.Parser
	logName string
	// maxBytes is the size of the largest change that the index takes.
	maxBytes int
}

func newLineParser(s *schema.Schema, logName string, maxBytes int) *lineParser {
	return &lineParser{schema: s, changes: changefmt.NewParser(s), logName: logName, maxBytes: maxBytes}
}

func (p *lineParser) steps(e changelog.Entry) []step {
	steps := make([]step, 0, len(e.Changes)+len(e.Lines))
	for _, change := range e.Changes {
		steps = append(steps, step{change: change})
	}
	for i, text := range e.Lines {
		l := line{text: text, file: cmp.Or(e.File, p.logName)}
		if e.Line > 0 {
			l.number = e.Line + i
		}
		change, fault := p.changes.Parse(text)
		if fault == nil {
			steps = p.appendChange(steps, l, change)
		} else {
			steps = p.appendFragments(steps, l)
		}
	}
	return steps
}

// appendFragments takes a line that does not parse. It may be several changes run together,
// as when a writer died in the middle of a line, so each is tried by itself.
func (p *lineParser) appendFragments(steps []step, l line) []step {
	for _, text := range changefmt.Split(l.text) {
		l.text = text
		change, fault := p.changes.Parse(text)
		if fault == nil {
			steps = p.appendChange(steps, l, change)
		} else {
			steps = append(steps, newMisfit(l, fault, changefmt.StandIns(p.schema, text)))
		}
	}
	return steps
}

func (p *lineParser) appendChange(steps []step, l line, change shardfmt.Change) []step {
	if change.HasRecord() {
		change.Line = l.text
	}
	switch {
	case change.Op == 0:
		return steps
	case change.Size() > p.maxBytes:
		cause := fmt.Errorf("the document's fields come to more than the limit of %d bytes for a batch", p.maxBytes)
		return append(steps, refused(l, change.ID, &rowfmt.Error{Cause: cause}))
	case change.Op == shardfmt.Patch, change.Op == shardfmt.Put && p.schema.Partition != nil:
		return append(steps, step{change: change, line: new(l)})
	}
	return append(steps, step{change: change})
}
