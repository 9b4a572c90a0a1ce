package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/tsute-search/tsute/internal/base/retry"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// whenBroken covers what the SDK's retryer leaves to its caller: a reply that stalls
// or breaks off. It starts again without a wait, since the server has not refused.
var whenBroken = retry.Policy{Attempts: 4, If: func(err error) bool { return errors.Is(err, errBrokenReply) }}

var (
	errTooShort = fmt.Errorf("the object is too short: %w", io.ErrUnexpectedEOF)
	// errBrokenReply is kept apart from errTooShort, which means a damaged store.
	errBrokenReply = errors.New("the reply broke off")
	errStalled     = fmt.Errorf("%w: the server went silent", errBrokenReply)
)

// Get implements store.Store.
func (b *bucket) Get(ctx context.Context, key string) (data []byte, version store.Version, err error) {
	err = b.download(ctx, key, nil, func(out *s3.GetObjectOutput) (err error) {
		version = store.Version(aws.ToString(out.ETag))
		if version == "" {
			return errors.New("the server sent no ETag")
		}
		data, err = io.ReadAll(out.Body)
		return brokenReply(err)
	})
	if err != nil {
		return nil, "", err
	}
	return data, version, nil
}

// ReadAt implements store.Store.
func (b *bucket) ReadAt(ctx context.Context, key string, p []byte, off int64) error {
	if len(p) == 0 {
		return ctx.Err() // HTTP has no empty range
	}
	end := off + int64(len(p))
	return b.download(ctx, key, new(fmt.Sprintf("bytes=%d-%d", off, end-1)), func(out *s3.GetObjectOutput) error {
		var first, last, size int64
		sent := aws.ToString(out.ContentRange)
		_, err := fmt.Sscanf(sent, "bytes %d-%d/%d", &first, &last, &size)
		switch {
		case err == nil && size < end:
			return errTooShort
		case err != nil || first != off || last != end-1:
			return fmt.Errorf("asked for bytes %d-%d, and the server sent the range %q", off, end-1, sent)
		}
		_, err = io.ReadFull(out.Body, p)
		return brokenReply(err)
	})
}

// brokenReply keeps only the text of err, which is often io.ErrUnexpectedEOF.
func brokenReply(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (%s)", errBrokenReply, err.Error())
}

// download hands read a reply. After a broken one it starts from the beginning,
// so that two versions of an object are never spliced.
func (b *bucket) download(ctx context.Context, key string, byteRange *string, read func(*s3.GetObjectOutput) error) error {
	patience := b.stall
	err := whenBroken.Do(ctx, func() error {
		err := b.downloadOnce(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: b.key(key), Range: byteRange}, patience, read)
		patience *= 2 // in case the server is slow rather than dead
		return err
	})
	return b.explain("read", key, err)
}

// downloadOnce gives errStalled if the server is silent for as long as stall.
func (b *bucket) downloadOnce(ctx context.Context, in *s3.GetObjectInput, stall time.Duration, read func(*s3.GetObjectOutput) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stall, func() { cancel(errStalled) })
	defer watchdog.Stop()

	var host string
	out, err := b.client.GetObject(ctx, in, func(o *s3.Options) {
		client := o.HTTPClient
		// The SDK's pauses between its own retries are not the server's silence.
		o.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
			host = r.URL.Host
			watchdog.Reset(stall)
			reply, err := client.Do(r)
			watchdog.Reset(stall + maxPause)
			return reply, err
		})
	})
	if err == nil {
		defer out.Body.Close()
		out.Body = watchedBody{out.Body, func() { watchdog.Reset(stall) }}
		err = read(out)
	}
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case errors.Is(context.Cause(ctx), errStalled):
		return fmt.Errorf("cannot reach %s: %w", cmp.Or(host, "AWS"), errStalled)
	}
	return ctx.Err()
}

// watchedBody reports each sign of life, so that a slow reply is not taken for
// a dead one.
type watchedBody struct {
	io.ReadCloser
	alive func()
}

func (w watchedBody) Read(p []byte) (int, error) {
	w.alive()
	return w.ReadCloser.Read(p)
}
