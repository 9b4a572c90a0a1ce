package files

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewDecoder returns the decoder of the encoding that has a name, or of UTF-8 for "". That
// of UTF-8 changes nothing, so that a bad byte is reported with its row and not replaced.
func NewDecoder(name string) (transform.Transformer, error) {
	switch encoding, err := htmlindex.Get(name); {
	case name == "" || encoding == unicode.UTF8:
		return transform.Nop, nil
	case err != nil:
		return nil, fmt.Errorf("the option Encoding %.80q is not known; use a name such as shift_jis, euc-jp, gbk, big5, euc-kr, windows-1252 or utf-16le", name)
	default:
		return encoding.NewDecoder(), nil
	}
}

// Decode returns content as UTF-8, and whether that is the decoder's work. The decoder is
// not used on text that has a byte order mark, nor if isUTF8 recognises the first line.
func Decode(content *bufio.Reader, decoder transform.Transformer, isUTF8 func(firstLine []byte) bool) (text io.Reader, decoded bool, err error) {
	if decoder != transform.Nop {
		head, err := Peek(content, content.Size())
		if err != nil {
			return nil, false, err
		}
		line, _, _ := bytes.Cut(head, []byte("\n"))
		marked := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
		if marked("\ufeff") || marked("\xff\xfe") || marked("\xfe\xff") || isUTF8(line) {
			decoder = transform.Nop
		}
	}
	return transform.NewReader(content, unicode.BOMOverride(decoder)), decoder != transform.Nop, nil
}
