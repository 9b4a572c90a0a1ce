package follow

import (
	"context"
	"hash/maphash"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// lastChanges knows the last change to each subject of a log (a document, an edge or a block).
// It keeps only hashes of them, since a log may have tens of millions. A patch does not replace
// the change before it, so those of each document are kept as well, merged into one.
type lastChanges struct {
	schema *schema.Schema
	seed   maphash.Seed
	// bySubject has a document's first patch only if the log has no other change to it.
	bySubject map[uint64]digest
	// deletedAt has, by the hash of an id, the number of its last delete.
	deletedAt map[uint64]int
	// patches has, by subject, what those after its last other change come to.
	patches map[uint64]shardfmt.Record
	// unfollowed has the same for the patches that lie beyond the position.
	unfollowed map[uint64]shardfmt.Record
}

// digest stands for a change: its number, counting from 1 in the order of the log, and a hash of what it says.
type digest struct {
	number int
	sum    uint64
}

func (f *Follower) findLastChanges(ctx context.Context, head *shardfmt.Manifest) (*lastChanges, error) {
	last := &lastChanges{
		schema: head.Schema, seed: maphash.MakeSeed(), bySubject: map[uint64]digest{}, deletedAt: map[uint64]int{},
		patches: map[uint64]shardfmt.Record{}, unfollowed: map[uint64]shardfmt.Record{},
	}
	number := 0
	err := f.eachChange(ctx, head.Schema, "", func(c shardfmt.Change) error {
		number++
		return last.add(c, number)
	})
	if err != nil {
		return nil, err
	}
	// What lies beyond the position is newer than the build, and is followed as usual.
	err = f.eachChange(ctx, head.Schema, head.Positions[f.Source.Name()], func(c shardfmt.Change) error {
		if c.Op == shardfmt.Patch {
			return last.merge(last.unfollowed, c)
		}
		delete(last.bySubject, last.subjectOf(c))
		return nil
	})
	return last, err
}

func (l *lastChanges) add(c shardfmt.Change, number int) error {
	subject := l.subjectOf(c)
	if _, isKnown := l.bySubject[subject]; !isKnown || c.Op != shardfmt.Patch {
		l.bySubject[subject] = digest{number, l.sumOf(c)}
	}
	switch c.Op {
	case shardfmt.Patch:
		return l.merge(l.patches, c)
	case shardfmt.Delete:
		l.deletedAt[maphash.String(l.seed, c.ID)] = number
	}
	delete(l.patches, subject)
	return nil
}

// merge adds a patch to the earlier ones of its document.
func (l *lastChanges) merge(patches map[uint64]shardfmt.Record, patch shardfmt.Change) error {
	subject := l.subjectOf(patch)
	earlier, ok := patches[subject]
	if !ok {
		patches[subject] = patch.Record
		return nil
	}
	both, err := shardfmt.DecodePartial(l.schema.Fields, earlier, patch.Record)
	if err != nil {
		return err
	}
	patches[subject] = both.Record()
	return nil
}

func (l *lastChanges) subjectOf(c shardfmt.Change) uint64 {
	s := c.Subject()
	if s.Pair == shardfmt.Link && !l.schema.Graph.Directed && s.To < s.ID {
		s.ID, s.To = s.To, s.ID
	}
	return maphash.Comparable(l.seed, s)
}

func (l *lastChanges) sumOf(c shardfmt.Change) uint64 {
	return maphash.Bytes(l.seed, c.Record) + uint64(c.Op) + uint64(c.EdgeWeight())<<8
}

// take reports whether a change says the same as the last one to its subject. If so it returns
// the change with the later patches merged in, and forgets the subject. A link does not count if
// either end was deleted after it, since a delete takes a document's edges with it.
func (l *lastChanges) take(c shardfmt.Change) (_ shardfmt.Change, isLast bool, err error) {
	subject := l.subjectOf(c)
	last, ok := l.bySubject[subject]
	if !ok || last.sum != l.sumOf(c) {
		return c, false, nil
	}
	delete(l.bySubject, subject)
	if c.HasRecord() && l.patches[subject] != nil {
		c, err = l.withPatches(c, subject)
		return c, true, err
	}
	deletedAt := max(l.deletedAt[maphash.String(l.seed, c.ID)], l.deletedAt[maphash.String(l.seed, c.To)])
	return c, c.Op != shardfmt.Link || deletedAt < last.number, nil
}

// withPatches returns one change for a put or a patch and the patches after it. It says nothing
// of the fields that are set beyond the position.
func (l *lastChanges) withPatches(c shardfmt.Change, subject uint64) (shardfmt.Change, error) {
	fields := l.schema.Fields
	unfollowed := l.unfollowed[subject]
	if c.Op == shardfmt.Put && unfollowed == nil {
		record, err := c.Record.Patched(fields, l.patches[subject])
		return shardfmt.Change{Op: shardfmt.Put, ID: c.ID, Record: record}, err
	}
	first := c.Record
	if c.Op == shardfmt.Put {
		first = first.AsPatch(fields)
	}
	all, err := shardfmt.DecodePartial(fields, first, l.patches[subject])
	if err != nil {
		return c, err
	}
	// It is for repairing today's fields, and leaves alone any that a running build adds.
	all.Unread = false
	if unfollowed != nil {
		later, err := shardfmt.DecodePartial(fields, unfollowed)
		if err != nil {
			return c, err
		}
		for i, isSet := range later.Sets {
			if isSet {
				all.Sets[i] = false
				all.Values[i] = nil
			}
		}
	}
	return shardfmt.Change{Op: shardfmt.Patch, ID: c.ID, Record: all.Record()}, nil
}
