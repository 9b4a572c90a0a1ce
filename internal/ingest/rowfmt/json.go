package rowfmt

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

var errUnclosedArray = errors.New("the file ends before its JSON array does")

// jsonLines reads one JSON object per line.
type jsonLines struct {
	*window
	parser JSONParser
}

func (j *jsonLines) Read(r *Row) error {
	line, err := j.peekLine()
	if err != nil {
		return err
	}
	number := j.line
	j.parser.Parse(r, number, j.takeLine(line))
	return nil
}

// jsonArray reads the objects of one JSON array, one at a time.
type jsonArray struct {
	*window
	parser JSONParser
	opened bool
}

func (j *jsonArray) Read(r *Row) error {
	if err := j.reachElement(); err != nil {
		return err
	}
	for {
		value, err := j.parser.FirstValue(j.data)
		cutShort := errors.Is(err, io.ErrUnexpectedEOF)
		switch {
		case !j.last && (cutShort || len(value) == len(j.data)):
			if err := j.extend(); err != nil {
				return err
			}
		case cutShort:
			return j.errorf("%w", errUnclosedArray)
		case err != nil:
			if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				j.consume(int(syntax.ByteOffset)) // so that the message has the line of the mistake
			}
			return j.errorf("%w", syntaxCause(err))
		default:
			j.parser.Parse(r, j.line, value)
			j.consume(len(value))
			return nil
		}
	}
}

// reachElement consumes the punctuation before an element. After the last one
// it returns io.EOF.
func (j *jsonArray) reachElement() error {
	next, err := j.peekByte()
	if err != nil {
		return err
	}
	switch {
	case !j.opened || next == ',':
		j.opened = true
		j.consume(1)
		if next, err = j.peekByte(); err != nil || next != ']' {
			return err
		}
	case next != ']':
		return j.errorf("not valid JSON: a comma or ] must follow an element of the array")
	}
	j.consume(1)
	switch _, err = j.peekByte(); {
	case err == nil:
		return j.errorf("%w", errTrailingJSON)
	case errors.Is(err, errUnclosedArray):
		return io.EOF // here the end of the text is what should come
	}
	return err
}

// peekByte consumes white space and returns the byte after it.
func (j *jsonArray) peekByte() (byte, error) {
	for {
		j.consume(len(j.data) - len(bytes.TrimLeft(j.data, Space)))
		if len(j.data) > 0 {
			return j.data[0], nil
		}
		if j.last {
			return 0, j.errorf("%w", errUnclosedArray)
		}
		if err := j.extend(); err != nil {
			return 0, err
		}
	}
}
