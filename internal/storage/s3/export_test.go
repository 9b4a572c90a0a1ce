package s3

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tsute-search/tsute/internal/storage/store"
)

// Shrink gives an S3 store small parts, little patience and no pauses.
func Shrink(s store.Store, partBytes int64, stall time.Duration) {
	b := s.(*bucket)
	b.partBytes, b.stall = partBytes, stall
	b.client = s3.New(b.client.Options(), func(o *s3.Options) { o.Retryer = retry.AddWithMaxBackoffDelay(o.Retryer, time.Microsecond) })
}
