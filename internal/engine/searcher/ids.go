package searcher

import (
	"slices"
	"strings"

	"github.com/tsute-search/tsute/shardfmt"
)

// dictionary is a list of distinct values in ascending order, such as a column's or an idList.
type dictionary interface {
	Len() int
	At(r *shardfmt.Reader, i int) string
	Search(r *shardfmt.Reader, value string) (position int, found bool)
}

type idList []string

func (l idList) Len() int                                         { return len(l) }
func (l idList) At(_ *shardfmt.Reader, i int) string              { return l[i] }
func (l idList) Search(_ *shardfmt.Reader, id string) (int, bool) { return slices.BinarySearch(l, id) }

// intersect calls found with both positions of each id that a and b have in common.
func intersect(r *shardfmt.Reader, a, b dictionary, found func(i, j int)) {
	// A binary search costs about as much as this many steps of a merge.
	const stepsPerSearch = 16
	switch n, m := a.Len(), b.Len(); {
	case n > m:
		intersect(r, b, a, func(j, i int) { found(i, j) })
	case n*stepsPerSearch < m:
		for i := range n {
			if j, ok := b.Search(r, a.At(r, i)); ok {
				found(i, j)
			}
		}
	default:
		for i, j := 0, 0; i < n && j < m; {
			switch order := strings.Compare(a.At(r, i), b.At(r, j)); {
			case order < 0:
				i++
			case order > 0:
				j++
			default:
				found(i, j)
				i, j = i+1, j+1
			}
		}
	}
}
