package remote

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"

	"github.com/tsute-search/tsute/internal/engine/search"
)

// gzipMagic cannot begin a question in CBOR, which is a map.
const gzipMagic = "\x1f\x8b"

var errLongQuestion = search.Errorf(search.LimitExceeded,
	"the request and the viewer's pool are over the limit of %.1f MiB for a call to a searcher; lower the schema's graph.keep, or compact if many friends are new", float64(maxBodyBytes)/(1<<20))

// encode compresses only the rare question that would not fit otherwise.
func encode(q question) ([]byte, error) {
	body, err := encoding.Marshal(q)
	if len(body) <= maxBodyBytes {
		return body, err
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // fails only for an unknown level
	_, err = w.Write(body)
	if err = errors.Join(err, w.Close()); packed.Len() > maxBodyBytes {
		return nil, errLongQuestion
	}
	return packed.Bytes(), err
}

func decode(body []byte, q *question) error {
	if !bytes.HasPrefix(body, []byte(gzipMagic)) {
		return decoding.Unmarshal(body, q)
	}
	r, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return err
	}
	if body, err = io.ReadAll(r); err != nil {
		return err
	}
	return decoding.Unmarshal(body, q)
}
