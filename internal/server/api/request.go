package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/base/suggest"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// errTooLarge gets status 413, while every other exceeded limit gets 400.
var errTooLarge = search.Errorf(search.LimitExceeded, "the request is larger than the limit of %d MB", search.MaxRequestBytes>>20)

// Parse makes a request from parameters written as text.
func (params Params[R]) Parse(values url.Values) (*R, error) {
	request := new(R)
	if err := params.form(request).addValues(values); err != nil {
		return nil, err
	}
	return request, nil
}

// form maps the name of each parameter to a pointer to where its value goes. The
// entry becomes nil once the parameter has been read, which is how a repeat is noticed.
type form map[string]any

// read takes parameters from the URL and, for a POST, from the body too.
func (f form) read(r *http.Request) error {
	body, err := readBody(r)
	if err != nil {
		return err
	}
	values, err := url.ParseQuery(r.URL.RawQuery) // URL.Query would drop a malformed pair in silence
	if err != nil {
		return search.Errorf(search.BadRequest, "the URL's query is not properly percent-encoded: %w", err)
	}
	if err := f.addValues(values); err != nil {
		return err
	}
	switch {
	case len(body) == 0:
		return nil
	case r.Method != http.MethodPost:
		return search.Errorf(search.BadRequest, "a %s takes no body; use POST", r.Method)
	}
	return f.addJSON(body)
}

// readBody refuses a body that, with the URL's query, is past the limit.
func readBody(r *http.Request) ([]byte, error) {
	room := int64(search.MaxRequestBytes - len(r.URL.RawQuery))
	if max(r.ContentLength, 0) > room {
		return nil, errTooLarge
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, room+1))
	switch {
	case err != nil:
		return nil, search.Errorf(search.BadRequest, "cannot read the body: %w", err)
	case int64(len(body)) > room:
		return nil, errTooLarge
	}
	return body, nil
}

// take returns where a parameter's value goes, and marks the parameter as read.
func (f form) take(name string) (field any, err error) {
	field, known := f[name]
	switch {
	case !known:
		nearest := suggest.Nearest(name, slices.Sorted(maps.Keys(f)))
		return nil, search.Errorf(search.BadRequest, "unknown parameter %.60q; the nearest is %q", name, nearest)
	case field == nil:
		return nil, search.Errorf(search.BadRequest, "parameter %q is given more than once", name)
	}
	f[name] = nil
	return field, nil
}

func (f form) addValues(values url.Values) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, text := range values[name] {
			field, err := f.take(name)
			if err != nil {
				return err
			}
			if err := setText(name, field, text); err != nil {
				return err
			}
		}
	}
	return nil
}

// addJSON walks the object key by key, because decoding it into a struct would
// forgive repeated keys and the wrong case.
func (f form) addJSON(body []byte) error {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	if !utf8.Valid(body) {
		return search.Errorf(search.BadRequest, "the body is not valid UTF-8")
	}
	err := json.Unmarshal(body, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return search.Errorf(search.BadRequest, "the body is not valid JSON: %w, at byte %d", syntax, syntax.Offset)
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	if first, err := decoder.Token(); err != nil || first != json.Delim('{') {
		return search.Errorf(search.BadRequest, "the body must be a JSON object")
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		name, _ := key.(string)
		field, err := f.take(name)
		if err != nil {
			return err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		if err := setJSON(name, field, value); err != nil {
			return err
		}
	}
	return nil
}
