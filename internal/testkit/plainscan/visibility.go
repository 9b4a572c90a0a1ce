package plainscan

import (
	"errors"
	"maps"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// Before returns a scanner for the pages of a cursor that was opened on s, when the
// index has since become now. They show only what the viewer may see in both.
func (s *Scanner) Before(now *Scanner) *Scanner {
	older := *s
	older.now = now
	return &older
}

// Accepts reports whether some claims fit the rule.
func (s *Scanner) Accepts(claims map[string]any) bool {
	_, err := s.bind(s.rule, Request{Request: search.Request{Claims: claims}})
	return err == nil
}

// WithoutHidden returns a scanner of the same corpus as if those whom a request may not
// see had never been there, nor any id that has no document.
func (s *Scanner) WithoutHidden(r Request) (*Scanner, error) {
	visible, err := s.visible(r)
	if err != nil {
		return nil, err
	}
	rest := *s
	rest.docs = maps.Clone(s.docs)
	maps.DeleteFunc(rest.docs, func(id string, _ *document) bool { return !visible[id] })
	rest.friends = graph{}
	for from, friends := range s.friends {
		for to, weight := range friends {
			if (visible[from] || from == r.Viewer) && (visible[to] || to == r.Viewer) {
				rest.friends.link(from, to, weight)
			}
		}
	}
	// With no rule and no blocks, the scanner has no way of its own to leave anyone out.
	open := *s.schema
	open.Visibility = ""
	rest.schema, rest.rule, rest.blocks = &open, Filter{}, nil
	return &rest, nil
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
