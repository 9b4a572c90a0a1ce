package rowfmt

// Replaces reports whether a row, read as a patch, replaces what lies at a path. It does if
// it has the path's end, or a null or an array on the way there. An object on the way only
// replaces the members that it has. The row must not have been expanded yet.
func (p *Paths) Replaces(r *Row, path string) bool {
	p.inner.reset(0)
	cells := r.Cells
	for {
		i, rest := step(cells, path)
		if i < 0 {
			return false
		}
		if rest == "" || kindOnPath(cells[i]) != Object {
			return true
		}
		start := len(p.inner.Cells)
		if p.parser.appendMembers(&p.inner, cells[i].Text) != nil {
			return false // Expand reports the fault.
		}
		cells = p.inner.Cells[start:]
		path = rest
	}
}
