package source

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// eachScalar calls visit with each string, number and bare word in text that is
// meant to be JSON, and with the keys that lead to it. Unlike a JSON decoder it goes
// on past any mistake. A value that runs to the end of the text may have been cut
// short, and is left out.
func eachScalar(text []byte, visit func(keys []string, value cell)) {
	// keys has the current key of each open object, and brackets all that is open.
	var keys []string
	var brackets []byte
	inObject := func() bool { return bytes.HasSuffix(brackets, []byte("{")) }
	for len(text) > 0 {
		size := 1
		switch text[0] {
		case '{':
			keys = append(keys, "")
			brackets = append(brackets, '{')
		case '[':
			brackets = append(brackets, '[')
		case '}', ']':
			if inObject() {
				keys = keys[:len(keys)-1]
			}
			brackets = brackets[:max(0, len(brackets)-1)]
		case ',':
			if inObject() {
				keys[len(keys)-1] = ""
			}
		case ':', ' ', '\t', '\r', '\n':
		default:
			size = scalarSize(text)
			if size < 0 {
				return
			}
			value := scalarCell(text[:size])
			isKey := bytes.HasPrefix(bytes.TrimLeft(text[size:], space), []byte(":"))
			if isKey && inObject() {
				keys[len(keys)-1] = string(value.text)
			} else {
				visit(keys, value)
			}
		}
		text = text[size:]
	}
}

// scalarSize returns the size of the scalar that text starts with, or -1 if it has no end.
func scalarSize(text []byte) int {
	if text[0] != '"' {
		return bytes.IndexAny(text, `{}[],:"`+space)
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return -1
}

// scalarCell returns a cell of null for a scalar that cannot be an id.
func scalarCell(text []byte) cell {
	if strings.IndexByte("-0123456789", text[0]) >= 0 {
		return cell{text: text, kind: numberCell}
	}
	unquoted, err := jsontext.AppendUnquote(nil, text)
	if err != nil {
		return cell{kind: nullCell}
	}
	return cell{text: unquoted, kind: stringCell}
}

// valuesAt returns the scalars at a dotted path of text that is meant to be JSON.
// As in a row that fits, another spelling counts where the exact one is absent.
func valuesAt(text []byte, path string) []cell {
	var exact, loose []cell
	loosePath := schema.LooseName(path)
	eachScalar(text, func(keys []string, value cell) {
		if len(keys) > strings.Count(path, ".")+1 {
			return
		}
		here := strings.Join(keys, ".")
		switch {
		case here == path:
			exact = append(exact, value)
		case schema.LooseName(here) == loosePath:
			loose = append(loose, value)
		case strings.HasPrefix(path, here+".") && kindOnPath(value) != stringCell:
			exact = append(exact, valuesAt(value.text, path[len(here)+1:])...)
		}
	})
	if len(exact) > 0 {
		return exact
	}
	return loose
}
