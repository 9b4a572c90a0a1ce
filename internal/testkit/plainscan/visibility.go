package plainscan

import (
	"errors"
	"maps"
)

// Before returns a scanner for the pages of a cursor that was opened on s, when the
// index has since become now. They show only what the viewer may see in both.
func (s *Scanner) Before(now *Scanner) *Scanner {
	older := *s
	older.now = now
	return &older
}

// visible returns the ids of the documents that a request may see.
func (s *Scanner) visible(r Request) (map[string]bool, error) {
	if s.schema.Visibility != "" && s.rule.Op == "" {
		return nil, errors.New("the scan needs the visibility rule as a tree; see Corpus.WithRule")
	}
	rule, err := s.bind(s.rule, r)
	if err != nil && !r.Unrestricted {
		return nil, err
	}
	visible := map[string]bool{}
	for _, d := range s.docs {
		visible[d.ID] = r.Unrestricted || s.passes(rule, d, viewer{id: r.Viewer}) && !s.blocks.has(r.Viewer, d.ID)
	}
	if s.now == nil {
		return visible, nil
	}
	visibleNow, err := s.now.visible(r)
	maps.DeleteFunc(visible, func(id string, _ bool) bool { return !visibleNow[id] })
	return visible, err
}
