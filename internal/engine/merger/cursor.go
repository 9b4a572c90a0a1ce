package merger

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
)

// cursor is where a page ended. It travels encrypted, since a score can reveal
// hidden fields, and sealed to the search that it continues.
type cursor struct {
	generation uint64
	expires    time.Time
	// offset is that of the first page, which a client may go on sending.
	offset int
	// passed counts the hits before the next page, whoever asked for them.
	passed int
	// claims stands for those that the rule of the cursor's generation reads. Others
	// are free to change, as some issuers' do with every token.
	claims claimsDigest
	last   searcher.Key
}

// cursorHeaderBytes is the size of all but last.
const cursorHeaderBytes = 26 + len(claimsDigest{})

type claimsDigest [16]byte

var errBadCursor = search.Errorf(search.BadCursor,
	"the cursor is not from this search: send the last page's next unchanged, with the same q, viewer, claims, filter, sort, weights and unrestricted")

// identity is what all the pages of one search have in common, besides claims.
func identity(r *search.Request) ([]byte, error) {
	return json.Marshal(search.Request{Query: r.Query, Viewer: r.Viewer, Filter: r.Filter, Sort: r.Sort, Weights: r.Weights, Unrestricted: r.Unrestricted})
}

// digestClaims is the same only for requests that agree in the named claims.
func digestClaims(r *search.Request, names []string) (digest claimsDigest, err error) {
	if len(names) == 0 {
		return digest, nil
	}
	values := make([]any, len(names))
	for i, name := range names {
		values[i] = query.FindClaim(r.Claims, name)
	}
	text, err := json.Marshal(values)
	if err != nil {
		return digest, search.Errorf(search.BadRequest, "the claims are not JSON: %w", err)
	}
	sum := sha256.Sum256(text)
	copy(digest[:], sum[:])
	return digest, nil
}

func (g *generation) seal(c cursor, r *search.Request) (string, error) {
	same, err := identity(r)
	if err != nil {
		return "", err
	}
	claims, err := digestClaims(r, g.claims)
	if err != nil {
		return "", err
	}
	b := binary.LittleEndian.AppendUint64(make([]byte, 0, 96), c.generation)
	b = binary.LittleEndian.AppendUint64(b, uint64(c.expires.Unix()))
	b = binary.LittleEndian.AppendUint16(b, uint16(c.offset))
	b = binary.LittleEndian.AppendUint64(b, uint64(c.passed))
	b = append(b, claims[:]...)
	for _, v := range append([]schema.Value{schema.Value(c.last.ID)}, c.last.Values...) {
		b = append(binary.LittleEndian.AppendUint16(b, uint16(len(v))), v...)
	}
	return base64.RawURLEncoding.EncodeToString(g.sealer.Seal(nil, nil, b, same)), nil
}

func (g *generation) unseal(r *search.Request) (*cursor, error) {
	same, err := identity(r)
	if err != nil {
		return nil, errBadCursor
	}
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(r.Cursor)
	if err != nil {
		return nil, errBadCursor
	}
	b, err := g.sealer.Open(nil, nil, sealed, same)
	if err != nil || len(b) <= cursorHeaderBytes {
		return nil, errBadCursor
	}
	c := &cursor{
		generation: binary.LittleEndian.Uint64(b),
		expires:    time.Unix(int64(binary.LittleEndian.Uint64(b[8:])), 0),
		offset:     int(binary.LittleEndian.Uint16(b[16:])),
		passed:     int(binary.LittleEndian.Uint64(b[18:])),
		claims:     claimsDigest(b[26:]),
	}
	var values []schema.Value
	for b = b[cursorHeaderBytes:]; len(b) > 0; {
		if len(b) < 2 || len(b) < 2+int(binary.LittleEndian.Uint16(b)) {
			return nil, errBadCursor
		}
		end := 2 + int(binary.LittleEndian.Uint16(b))
		values, b = append(values, schema.Value(b[2:end])), b[end:]
	}
	c.last = searcher.Key{ID: string(values[0]), Values: values[1:]}
	return c, nil
}

// fitsSort reports whether a cursor's last hit has a place in an order. A seal
// proves only that whoever made it could read the manifest.
func fitsSort(last *searcher.Key, sort []query.SortKey) bool {
	return slices.EqualFunc(last.Values, sort, func(v schema.Value, key query.SortKey) bool {
		return key.Field != query.ScoreField || schema.Float.Valid(v)
	})
}
