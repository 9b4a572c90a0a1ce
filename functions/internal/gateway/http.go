package gateway

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/aws/aws-lambda-go/events"
)

// newRequest undoes what API Gateway made of a request. It reads the raw query,
// because the parsed one joins repeated parameters. The raw path, despite its name,
// comes decoded.
func newRequest(ctx context.Context, e *events.APIGatewayV2HTTPRequest) *http.Request {
	var body io.Reader = strings.NewReader(e.Body)
	if e.IsBase64Encoded {
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	target := &url.URL{Path: e.RawPath, RawQuery: e.RawQueryString}
	r := &http.Request{
		Method: e.RequestContext.HTTP.Method, URL: target, RequestURI: target.RequestURI(),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Host: e.RequestContext.DomainName, RemoteAddr: e.RequestContext.HTTP.SourceIP,
		Header: http.Header{}, Body: io.NopCloser(body), ContentLength: -1,
	}
	for name, value := range e.Headers {
		r.Header.Set(name, value)
	}
	return r.WithContext(ctx)
}

// response is an http.ResponseWriter that ends up as a payload.
type response struct {
	status int
	header http.Header
	body   bytes.Buffer
}

func newResponse() *response { return &response{header: http.Header{}} }

func (r *response) Header() http.Header { return r.header }

func (r *response) WriteHeader(status int) {
	if r.status == 0 {
		r.status = status
	}
}

func (r *response) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	return r.body.Write(p)
}

func acceptsGzip(r *http.Request) bool {
	for offer := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		if coding, params, _ := mime.ParseMediaType(offer); coding == "gzip" {
			weight, err := strconv.ParseFloat(params["q"], 64)
			return err != nil || weight > 0
		}
	}
	return false
}

func (r *response) compress() error {
	plain := r.body.Bytes()
	r.body = bytes.Buffer{}
	r.header.Set("Content-Encoding", "gzip")
	r.header.Del("Content-Length")
	w := gzip.NewWriter(&r.body)
	_, err := w.Write(plain)
	return errors.Join(err, w.Close())
}

// payload always uses base64. That adds a third, so that a full page fits,
// where the escapes of a JSON string could double it.
func (r *response) payload(method string) ([]byte, error) {
	r.WriteHeader(http.StatusOK)
	out := events.APIGatewayV2HTTPResponse{StatusCode: r.status, Headers: map[string]string{}, IsBase64Encoded: true}
	for name, values := range r.header {
		out.Headers[name] = strings.Join(values, ", ")
	}
	if method != http.MethodHead {
		out.Body = base64.StdEncoding.EncodeToString(r.body.Bytes())
	}
	payload, err := json.Marshal(out)
	if err != nil {
		return nil, fmt.Errorf("encoding the response: %w", err)
	}
	return payload, nil
}
