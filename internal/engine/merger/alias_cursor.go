package merger

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// aliasCursor keeps a search on the index of its first page. It is sealed with the
// alias's own key, so it leads to no index that the alias did not serve.
type aliasCursor struct {
	index   string
	joined  uint64 // as the alias had it for that index
	expires time.Time
	cursor  string // the index's own
}

func (a *alias) seal(c aliasCursor) string {
	b := binary.LittleEndian.AppendUint64(nil, uint64(c.expires.Unix()))
	b = binary.LittleEndian.AppendUint64(b, c.joined)
	b = append(b, c.index+"/"+c.cursor...)
	return base64.RawURLEncoding.EncodeToString(a.sealer.Seal(nil, nil, b, nil))
}

func (a *alias) unseal(text string, now time.Time) (c aliasCursor, err error) {
	b, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err == nil {
		b, err = a.sealer.Open(nil, nil, b, nil)
	}
	if err != nil || len(b) < 16 {
		return c, errBadCursor
	}
	c.expires = time.Unix(int64(binary.LittleEndian.Uint64(b)), 0)
	c.joined = binary.LittleEndian.Uint64(b[8:])
	c.index, c.cursor, _ = strings.Cut(string(b[16:]), "/")
	if now.After(c.expires) {
		return c, search.Errorf(search.CursorExpired, "the cursor has expired: it lasts %.0f minutes, and is renewed only while the alias serves this viewer from its index; start again from the first page", search.CursorLifetime.Minutes())
	}
	return c, nil
}
