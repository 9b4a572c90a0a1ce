package search

import (
	"errors"
	"fmt"
)

// Code classifies an Error for programs.
type Code string

// The error codes.
const (
	BadRequest    Code = "bad_request"
	BadFilter     Code = "bad_filter"
	BadCursor     Code = "bad_cursor"
	BadChange     Code = "bad_change"
	LimitExceeded Code = "limit_exceeded"
	Unauthorized  Code = "unauthorized"
	Forbidden     Code = "forbidden"
	NotFound      Code = "not_found"
	CursorExpired Code = "cursor_expired"
	Overloaded    Code = "overloaded"
	Unavailable   Code = "unavailable"
	Internal      Code = "internal"
)

// Error is a failure with a code and a message that names the cause.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	cause   error
}

// Errorf makes an Error. As with fmt.Errorf, %w keeps a cause.
func Errorf(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: err}
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.cause }

// HasCode reports whether err is, or wraps, an Error with a code.
func HasCode(err error, code Code) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}
