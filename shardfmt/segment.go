package shardfmt

// Segment is the open blobs of a segment.
type Segment struct {
	Ref        SegmentRef
	Index      *Index
	Attributes *Attributes
	Scores     *Scores
	Documents  *Documents
	Deleted    Deletions
}

// FindID returns the segment and the document that have an id, unless it is deleted.
func FindID(r *Reader, segments []*Segment, id string) (segment int, doc uint32, found bool) {
	for i, s := range segments {
		if doc, ok := s.Attributes.Find(r, id); ok && !s.Deleted.Has(doc) {
			return i, doc, true
		}
	}
	return 0, 0, false
}
