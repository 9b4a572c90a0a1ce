package rowfmt

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Causes of an Error that arise in any format.
var (
	ErrLongRow  = fmt.Errorf("the row is longer than the document limit of %d bytes", schema.MaxDocumentBytes)
	ErrEncoding = errors.New("not valid UTF-8")
	ErrRepeated = errors.New("a second value under the same name")
	ErrNested   = errors.New("nested, and a field takes only plain values")

	errManyColumns = fmt.Errorf("the row has more than the limit of %d columns", maxColumns)
)

// Error is a row that does not fit its format or its schema.
type Error struct {
	File string
	// Line is where the row starts, counted from 1. A database's change has none.
	Line int
	// Field and Value are empty when the fault lies with the row as a whole.
	Field, Value string
	Cause        error
	// Row is the row as written, and Layout says how to cut it into cells again.
	Row    string
	Layout Layout
	// IDs has the id of a document's row, if that can be told. A row may have several.
	IDs []string
	// Others are the row's further faults. They have only Field, Value and Cause.
	Others []*Error
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place = fmt.Sprintf("%s:%d", e.File, e.Line)
	}
	if e.Field == "" {
		return fmt.Sprintf("%s: %v", place, e.Cause)
	}
	return fmt.Sprintf("%s: field %s: %s is %v", place, Quote(e.Field), Quote(e.Value), e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// And adds a fault to those of a row. The receiver is nil if there are none yet.
func (e *Error) And(other *Error) *Error {
	if e == nil {
		return other
	}
	e.Others = append(e.Others, other)
	return e
}

// WithEncodingAdvice is for the fault of a row that is not valid UTF-8.
func WithEncodingAdvice(cause error) error {
	return fmt.Errorf("%w; if the text is in another encoding, name it with the option Encoding, such as shift_jis", cause)
}

// Quote makes text from a file safe and short enough for a message.
func Quote(text string) string {
	if len(fmt.Sprintf("%.80s", text)) < len(text) {
		return fmt.Sprintf("%.80q…", text)
	}
	return fmt.Sprintf("%q", text)
}

// QuoteAll lists names for a message, leaving out the last of very many.
func QuoteAll(names []string) string {
	const most = 50
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, "and more")
	}
	return strings.Join(quoted, ", ")
}
