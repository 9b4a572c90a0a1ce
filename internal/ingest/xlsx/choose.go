package xlsx

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// ChoiceError means that a workbook has no one sheet that is plainly the one to read.
type ChoiceError struct {
	// Sheets are those that have data.
	Sheets []string
	hidden bool
}

func (e *ChoiceError) Error() string {
	if e.hidden {
		return "only hidden sheets have data: " + rowfmt.QuoteAll(e.Sheets)
	}
	return "several sheets have data: " + rowfmt.QuoteAll(e.Sheets)
}

// choose returns the sheet of a name or, for "", the only visible one that has data.
// It returns rowfmt.ErrNoRows if none has any.
func (b *book) choose(ctx context.Context, name string) (*sheet, error) {
	if name != "" {
		return b.named(name)
	}
	for _, hidden := range []bool{false, true} {
		found, err := b.sheetsWithData(ctx, hidden)
		switch {
		case err != nil:
			return nil, err
		case len(found) == 1 && !hidden:
			return found[0], nil
		case len(found) > 0:
			return nil, &ChoiceError{Sheets: namesOf(found), hidden: hidden}
		}
	}
	return nil, rowfmt.ErrNoRows
}

// named ignores case, as spreadsheets do, and then the spaces that a tab does not show.
func (b *book) named(name string) (*sheet, error) {
	for _, clean := range []func(string) string{strings.Clone, strings.TrimSpace} {
		for _, s := range b.Sheets {
			if strings.EqualFold(clean(s.Name), name) {
				return s, nil
			}
		}
	}
	return nil, fmt.Errorf("the workbook has no sheet %s, only %s", rowfmt.Quote(name), rowfmt.QuoteAll(namesOf(b.Sheets)))
}

func (b *book) sheetsWithData(ctx context.Context, hidden bool) (found []*sheet, err error) {
	for _, s := range b.Sheets {
		if s.isHidden() != hidden {
			continue
		}
		glance := survey{book: b, stopAtValue: true}
		if err := glance.run(ctx, s); errors.Is(err, errHasValue) {
			found = append(found, s)
		} else if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func namesOf(sheets []*sheet) (names []string) {
	for _, s := range sheets {
		names = append(names, s.Name)
	}
	return names
}
