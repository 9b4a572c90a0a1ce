package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

// CheckHidesAsMuch refuses a next schema that may show a person or a field that the
// current one hides. The names are for the message.
func CheckHidesAsMuch(next *schema.Schema, nextName string, current *schema.Schema, currentName string) error {
	switch {
	case current.Visibility != "" && next.Visibility == "":
		return RefuseExposure("%s has a visibility rule and %s has none, so everyone could find everyone", currentName, nextName)
	case !query.HidesAsMuch(next, current):
		return RefuseExposure("the visibility rule of %s may show people whom that of %s hides, which is `%s`", nextName, currentName, current.Visibility)
	}
	for _, f := range next.Fields {
		if !f.Hidden && hidesValues(current, f) {
			return RefuseExposure("the field %q is hidden in %s and not in %s", f.Name, currentName, nextName)
		}
	}
	return nil
}

// hidesValues reports whether a schema hides the values that a field of another schema has.
// It does if its field of that name is hidden, or if it reads one of the field's columns only into hidden fields.
func hidesValues(s *schema.Schema, f schema.Field) bool {
	if i := s.FieldIndex(f.Name); i >= 0 && s.Fields[i].Hidden {
		return true
	}
	return slices.ContainsFunc(f.Columns(), func(column string) bool {
		// In a rebuild, a from: may also name a stored field.
		hidden, shown := readersOf(s, func(other schema.Field) bool {
			return slices.Contains(other.Columns(), column) || slices.Contains(f.From, column) && other.Name == column
		})
		if hidden || shown {
			return !shown
		}
		// A place may be read whole from an object, or from the paths inside it.
		hidden, _ = readersOf(s, func(other schema.Field) bool {
			return slices.ContainsFunc(other.Columns(), func(held string) bool {
				return other.Type == schema.Place && isInside(column, held) || f.Type == schema.Place && isInside(held, column)
			})
		})
		return hidden
	})
}

// readersOf reports whether a hidden field passes a test, and whether one that is shown does.
func readersOf(s *schema.Schema, reads func(schema.Field) bool) (hidden, shown bool) {
	for _, f := range s.Fields {
		if reads(f) {
			hidden = hidden || f.Hidden
			shown = shown || !f.Hidden
		}
	}
	return hidden, shown
}

func isInside(path, object string) bool { return strings.HasPrefix(path, object+".") }

// CheckSuccessor refuses a build whose schema would show more than its index does. A new
// index is compared with what its name last stood for, since it inherits those callers.
// hasBlocks says that the build will have blocks, of its own or from its base.
func CheckSuccessor(ctx context.Context, draft *catalog.Draft, s *schema.Schema, hasBlocks bool) error {
	if base := draft.Base(); base != nil {
		return CheckHidesAsMuch(s, "this schema", base.Schema, "the index")
	}
	predecessors, err := draft.Predecessors(ctx)
	if err != nil {
		return fmt.Errorf("finding what the name %s stood for: %w", s.Name, err)
	}
	for _, former := range predecessors {
		name := fmt.Sprintf("generation %d of %s, for which this name stood,", former.Generation, former.Schema.Name)
		if former.Blocks != nil && !hasBlocks {
			return RefuseExposure("%s has blocks and the new index would have none", name)
		}
		if err := CheckHidesAsMuch(s, "this schema", former.Schema, name); err != nil {
			return err
		}
	}
	return nil
}

// HidingAsToday returns an earlier schema with today's hidden fields and visibility rule.
// The earlier rule stays if it hides at least as much.
func HidingAsToday(earlier, today *schema.Schema) (*schema.Schema, error) {
	s := *earlier
	s.Fields = slices.Clone(s.Fields)
	for i, f := range s.Fields {
		// A searched field cannot be hidden, since its words stay in the text index.
		if !f.IsSearched() && hidesValues(today, f) {
			s.Fields[i].Hidden = true
		}
	}
	if !query.HidesAsMuch(&s, today) {
		s.Visibility = today.Visibility
	}
	if !query.HidesAsMuch(&s, today) {
		return nil, RefuseExposure("it lacks a field that today's visibility rule reads, or has it with another type, so the rule would be lost")
	}
	return &s, CheckHidesAsMuch(&s, "that generation", today, "the index")
}
