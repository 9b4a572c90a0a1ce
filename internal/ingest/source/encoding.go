package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\ufeff"

var errUndecodable = errors.New("the row has bytes that are not in the encoding that the option Encoding names")

// decode returns an input's text as UTF-8. The encoding given does not apply to
// text with a byte order mark, nor to exports and rejects, which tsute wrote.
func (in *input) decode(content *bufio.Reader, decoder transform.Transformer) (io.Reader, error) {
	if decoder != transform.Nop {
		head, err := peek(content, content.Size())
		if err != nil {
			return nil, err
		}
		line, _, _ := bytes.Cut(head, []byte("\n"))
		marked := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
		in.decoded = in.origin == nil && !isRejects(line) && !marked(byteOrderMark) && !marked("\xff\xfe") && !marked("\xfe\xff")
	}
	if !in.decoded {
		decoder = transform.Nop
	}
	return transform.NewReader(content, unicode.BOMOverride(decoder)), nil
}

// garbles reports whether a decoder has replaced some of a row's bytes.
func (in *input) garbles(r *row) bool { return in.decoded && bytes.Contains(r.raw, []byte("\ufffd")) }

// IsEncoding reports whether text can be read in the encoding of that name.
func IsEncoding(name string) bool {
	_, err := textDecoder(name)
	return err == nil
}

// textDecoder leaves UTF-8 as it is, so that a bad byte is reported and not replaced.
func textDecoder(name string) (transform.Transformer, error) {
	if name == "" {
		return transform.Nop, nil
	}
	switch encoding, err := htmlindex.Get(name); {
	case err != nil:
		return nil, fmt.Errorf("the option Encoding %s is not known; use a name such as shift_jis, euc-jp, gbk, big5, euc-kr, windows-1252 or utf-16le", quote(name))
	case encoding == unicode.UTF8:
		return transform.Nop, nil
	default:
		return encoding.NewDecoder(), nil
	}
}

func withEncodingAdvice(cause error) error {
	return fmt.Errorf("%w; if the text is in another encoding, name it with the option Encoding, such as shift_jis", cause)
}
