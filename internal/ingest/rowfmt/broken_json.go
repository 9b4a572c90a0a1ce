package rowfmt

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
func eachScalar(text []byte, visit func(keys []string, value Cell)) {
	// keys has the current key of each open object, and brackets has a byte for each open object or array.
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
			isKey := bytes.HasPrefix(bytes.TrimLeft(text[size:], Space), []byte(":"))
			if isKey && inObject() {
				keys[len(keys)-1] = string(value.Text)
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
		return bytes.IndexAny(text, `{}[],:"`+Space)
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

// scalarCell returns a Null for anything but a number or a valid string.
func scalarCell(text []byte) Cell {
	if strings.IndexByte("-0123456789", text[0]) >= 0 {
		return Cell{Text: text, Kind: Number}
	}
	unquoted, err := jsontext.AppendUnquote(nil, text)
	if err != nil {
		return Cell{Kind: Null}
	}
	return Cell{Text: unquoted, Kind: String}
}

// ValuesAt returns the scalars at a dotted path of text that is meant to be JSON, however
// broken it is. That is how to learn whom a rejected row is about. As in a row that fits,
// a loose spelling of the path counts where the exact one is absent.
func ValuesAt(text []byte, path string) []Cell {
	var exact, loose []Cell
	loosePath := schema.LooseName(path)
	eachScalar(text, func(keys []string, value Cell) {
		if len(keys) > strings.Count(path, ".")+1 {
			return
		}
		here := strings.Join(keys, ".")
		switch {
		case here == path:
			exact = append(exact, value)
		case schema.LooseName(here) == loosePath:
			loose = append(loose, value)
		case strings.HasPrefix(path, here+".") && kindOnPath(value) != String:
			exact = append(exact, ValuesAt(value.Text, path[len(here)+1:])...)
		}
	})
	if len(exact) > 0 {
		return exact
	}
	return loose
}
