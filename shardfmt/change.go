package shardfmt

// Op is the kind of a Change. Its numbers are stored.
type Op uint8

// The kinds of change.
const (
	Put Op = iota + 1
	Delete
	Link
	Unlink
	Block
	Unblock
	// Withhold takes a document out of search until its next Put, and keeps its
	// edges. No change line asks for it: it stands in for a Put that cannot be used.
	Withhold
	// Remove is a Delete that keeps the id's edges. No change line asks for it: it is
	// for a document that has left the result of a followed query.
	Remove
	// Patch sets some fields of a document, and does nothing if there is none.
	Patch
	// UnlinkAll removes every edge of an id, and UnblockAll every block by or of it. No change
	// line asks for them: they are for rows that a database has deleted without logging them.
	UnlinkAll
	UnblockAll
)

var opNames = [...]string{"", "put", "delete", "link", "unlink", "block", "unblock", "withhold", "remove", "patch", "unlink all", "unblock all"}

func (op Op) String() string { return opNames[op] }

// Change is one step in the life of an index.
type Change struct {
	Op Op
	// Weight is that of a Link, in place of any that the edge had. 0 counts as 1.
	Weight uint16
	// ID is the document, or where an edge or a block starts. To is where that ends.
	ID, To string
	// Record is the document of a Put, or the encoded Partial of a Patch.
	Record Record
	// Line is what a Put or a Patch was read from, if that is known. It lets the change be
	// read again by another schema. It is never stored, since it may hold secrets.
	Line []byte
}

// changeBytes is about the struct itself, which for a link is most of it.
const changeBytes = 64

// Size is about how many bytes the change takes to hold, without its Line.
func (c *Change) Size() int { return changeBytes + len(c.ID) + len(c.To) + len(c.Record) }

// EdgeWeight returns the weight that a Link gives its edge.
func (c *Change) EdgeWeight() uint16 { return max(c.Weight, 1) }

// Subject is what a change is about: a document, an edge or a block.
type Subject struct {
	// Pair is Link for an edge, Block for a block, and 0 for a document.
	Pair   Op
	ID, To string
}

// Subject returns what the change is about.
func (c *Change) Subject() Subject {
	switch c.Op {
	case Link, Unlink, UnlinkAll:
		return Subject{Link, c.ID, c.To}
	case Block, Unblock, UnblockAll:
		return Subject{Block, c.ID, c.To}
	}
	return Subject{ID: c.ID}
}

// HasRecord reports whether the change has fields, and so depends on the schema that read it.
func (c *Change) HasRecord() bool { return c.Op == Put || c.Op == Patch }

// MayShow reports whether the change can make someone visible who was not.
func (c *Change) MayShow() bool {
	return c.HasRecord() || c.Op == Link || c.Op == Unblock || c.Op == UnblockAll
}
