package s3

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/tsute-search/tsute/internal/storage/awsconfig"
)

const (
	// maxConnections lets a cold reader have hundreds of ranges in flight, and
	// stays well within Lambda's 1,024 file descriptors.
	maxConnections = 400
	// replyTimeout runs from the last byte of a request to the first of its reply.
	replyTimeout = time.Minute

	// After a SlowDown the SDK's own pauses begin at a second, which is too long for a search.
	maxAttempts = 8
	firstPause  = 25 * time.Millisecond
	maxPause    = 3 * time.Second
)

func newS3Client(ctx context.Context) (*s3.Client, error) {
	config, err := awsconfig.Load(ctx)
	if err != nil {
		return nil, err
	}
	return s3.NewFromConfig(config, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil
		// Uploads carry Content-MD5, which every server understands, and a
		// whole object's checksum says nothing of a range.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Retryer = retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts = maxAttempts
			o.RateLimiter = ratelimit.None // one throttled burst would use up the quota
			o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
				return rand.N(min(firstPause<<min(attempt, maxAttempts), maxPause)), nil
			})
		})
		if client, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
			o.HTTPClient = client.WithTransportOptions(func(t *http.Transport) {
				t.MaxConnsPerHost, t.MaxIdleConnsPerHost, t.MaxIdleConns = maxConnections, maxConnections, maxConnections
				t.ResponseHeaderTimeout = replyTimeout
			})
		}
	}), nil
}

// reply is what the server said about a failed request. It is zero if nothing
// came back.
type reply struct {
	status       int
	code, region string
}

func replyOf(err error) reply {
	var r reply
	if e, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && e.Response != nil && e.Response.Response != nil {
		r.status, r.region = e.Response.StatusCode, e.Response.Header.Get("X-Amz-Bucket-Region")
	}
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		r.code = e.ErrorCode()
	}
	return r
}

func (r reply) misdirected() bool {
	return r.status == http.StatusMovedPermanently || r.status == http.StatusBadRequest
}

func (r reply) badCredentials() bool {
	return slices.Contains([]string{"InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken"}, r.code)
}

func (r reply) denied() bool {
	return r.status == http.StatusForbidden || r.status == http.StatusUnauthorized
}

// refused reports whether the request certainly had no effect.
func (r reply) refused() bool {
	return r.status >= http.StatusMultipleChoices && r.status < http.StatusInternalServerError || r.code == "SlowDown"
}
