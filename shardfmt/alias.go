package shardfmt

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// AllViewers is what the shares of an alias add up to.
const AllViewers = 100

// Alias is a name for other indexes. It is stored where an index of that name
// would keep its manifest. One without shares has been removed.
type Alias struct {
	Shares Shares `json:"shares"`
	// CursorKey encrypts which index a cursor belongs to.
	CursorKey []byte `json:"cursor_key,omitempty"`
	// Switches counts the changes to the alias, and Joined has that count for when each
	// index last joined it. An index that left and came back has missed changes.
	Switches uint64            `json:"switches,omitempty"`
	Joined   map[string]uint64 `json:"joined,omitempty"`
	// Former is the shares that a removed alias had. Access is granted by name, so
	// whatever takes the name next must hide all that those indexes hide.
	Former Shares `json:"former,omitempty"`
}

// Share is the percentage of viewers that an index serves. At 0 it only takes changes.
type Share struct {
	Index   string `json:"index"`
	Percent int    `json:"percent"`
}

// Shares divides all viewers among one or two indexes.
type Shares []Share

// Check says what is wrong with the shares.
func (s Shares) Check() error {
	if len(s) == 0 || len(s) > 2 {
		return fmt.Errorf("an alias points at one index or two, not %d", len(s))
	}
	sum := 0
	for _, share := range s {
		if err := schema.CheckName(share.Index); err != nil {
			return err
		}
		sum += share.Percent
		if share.Percent < 0 || share.Percent > AllViewers {
			return fmt.Errorf("the share of %s must be from 0 to %d, not %d", share.Index, AllViewers, share.Percent)
		}
	}
	switch {
	case len(s) == 2 && s[0].Index == s[1].Index:
		return errors.New(s[0].Index + " is named twice")
	case sum != AllViewers:
		return fmt.Errorf("the shares must add up to %d, not %d", AllViewers, sum)
	}
	return nil
}

// Serving returns the index of a viewer. Without one it is the index with the
// larger share, or the first of equals.
//
// A hash of the viewer and the two index names gives a bucket from 0 to 99. One index
// takes buckets from the bottom and the other from the top, so raising a share only
// adds viewers to it. Another pair of names puts the viewers in other buckets.
func (s Shares) Serving(viewer string) string {
	a, b := s[0], s[len(s)-1]
	if len(s) == 1 || viewer == "" {
		if b.Percent > a.Percent {
			return b.Index
		}
		return a.Index
	}
	if b.Index < a.Index {
		a, b = b, a
	}
	sum := sha256.Sum256([]byte(a.Index + "/" + b.Index + "/" + viewer))
	if int(binary.BigEndian.Uint32(sum[:])%AllViewers) < a.Percent {
		return a.Index
	}
	return b.Index
}

// Percent returns the share of an index, which is 0 if it has none.
func (s Shares) Percent(index string) int {
	for _, share := range s {
		if share.Index == index {
			return share.Percent
		}
	}
	return 0
}

// Indexes returns the names, in order.
func (s Shares) Indexes() []string {
	names := make([]string, len(s))
	for i, share := range s {
		names[i] = share.Index
	}
	return names
}

// String gives the shares as the command line takes them.
func (s Shares) String() string {
	if len(s) == 1 {
		return s[0].Index
	}
	parts := make([]string, len(s))
	for i, share := range s {
		parts[i] = fmt.Sprintf("%s=%d", share.Index, share.Percent)
	}
	return strings.Join(parts, " ")
}

// EncodeAlias returns a as indented JSON, with a version and a checksum.
func EncodeAlias(a *Alias) ([]byte, error) {
	var file headFile
	return file.encode(&file.Alias, a)
}

// IsAlias reports whether a file is meant for an alias rather than a manifest.
func IsAlias(data []byte) bool {
	var file struct{ Alias json.RawMessage }
	return json.Unmarshal(data, &file) == nil && file.Alias != nil
}

// DecodeAlias reverses EncodeAlias, with the errors of DecodeManifest.
func DecodeAlias(name string, data []byte) (*Alias, error) {
	var file headFile
	var a Alias
	if err := file.decode(name, data, &file.Alias, &a); err != nil {
		return nil, err
	}
	if err := a.Shares.Check(); err != nil && len(a.Shares) > 0 {
		return nil, corrupt(name, "%v", err)
	}
	return &a, nil
}
