package geo

// Cell numbers the cell that holds p, in a grid of 65,536 by 65,536 over the map. The
// numbers follow a Hilbert curve, so a run of them covers a compact area.
func (p Point) Cell() (cell uint32) {
	const side = 1 << 16
	x := min(uint32((p.Lng+180)/360*side), side-1)
	y := min(uint32((p.Lat+90)/180*side), side-1)
	for half := uint32(side / 2); half > 0; half /= 2 {
		// The curve takes a square's quarters in this order, and is mirrored within the first and last.
		cell *= 4
		switch east, north := x&half != 0, y&half != 0; {
		case !east && !north:
			x, y = y, x
		case !east:
			cell++
		case north:
			cell += 2
		default:
			cell += 3
			x, y = ^y, ^x
		}
	}
	return cell
}
