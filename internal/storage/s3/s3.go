// Package s3 keeps a store in an S3 bucket, or in any server that has S3's
// conditional writes.
package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/storage/store"
)

const parallelDeletes = 16

// bucket is a Store in S3, or in any server that has its conditional writes.
type bucket struct {
	client *s3.Client
	name   string
	prefix string // empty, or ending in a slash

	partBytes int64         // a larger object is uploaded in parts
	stall     time.Duration // a read that is silent for this long starts again, with twice the patience
}

// Open returns the store at bucket/prefix, which is a location without its s3://.
// The server and the credentials come from the AWS environment.
func Open(ctx context.Context, location string) (store.Store, error) {
	name, prefix, _ := strings.Cut(location, "/")
	folders := strings.FieldsFunc(prefix, func(r rune) bool { return r == '/' })
	switch {
	case name == "":
		return nil, errors.New("the store names no bucket: write s3://bucket/prefix")
	case strings.ContainsAny(name, ":@"):
		// The location is not repeated, since it may hold a password.
		return nil, errors.New("write the store as s3://bucket/prefix: a server belongs in AWS_ENDPOINT_URL, and credentials in the AWS environment")
	case slices.Contains(folders, ".") || slices.Contains(folders, ".."):
		return nil, fmt.Errorf("s3://%s: a prefix cannot have . or .. as a folder", location)
	}
	b := &bucket{name: name, partBytes: 16 << 20, stall: 1500 * time.Millisecond}
	for _, folder := range folders {
		b.prefix += folder + "/"
	}
	var err error
	if b.client, err = newS3Client(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", b, err)
	}
	return b, nil
}

func (b *bucket) String() string { return strings.TrimSuffix(b.url(""), "/") }

func (b *bucket) url(key string) string { return "s3://" + b.name + "/" + b.prefix + key }

func (b *bucket) key(key string) *string { return new(b.prefix + key) }

// List implements store.Store. A bucket that was copied from a folder may hold that
// folder's locks and partial files, and they are listed as they were there.
func (b *bucket) List(ctx context.Context, prefix string) ([]store.Object, error) {
	var objects []store.Object
	err := b.pages(ctx, prefix, nil, func(page *s3.ListObjectsV2Output) {
		for _, o := range page.Contents {
			// A key that ends in a slash is how consoles draw an empty folder.
			if key := aws.ToString(o.Key); !strings.HasSuffix(key, "/") && !strings.HasSuffix(key, store.LockSuffix) {
				key = strings.TrimPrefix(key, b.prefix)
				objects = append(objects, store.Object{Key: key, Size: aws.ToInt64(o.Size), Modified: aws.ToTime(o.LastModified), Partial: strings.HasSuffix(key, store.PartialSuffix)})
			}
		}
	})
	if err != nil {
		return nil, err
	}
	// Not every server lists in order.
	slices.SortFunc(objects, func(a, b store.Object) int { return strings.Compare(a.Key, b.Key) })
	return objects, nil
}

// Folders implements store.Store.
func (b *bucket) Folders(ctx context.Context) ([]string, error) {
	var names []string
	err := b.pages(ctx, "", new("/"), func(page *s3.ListObjectsV2Output) {
		for _, p := range page.CommonPrefixes {
			names = append(names, strings.TrimSuffix(strings.TrimPrefix(aws.ToString(p.Prefix), b.prefix), "/"))
		}
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (b *bucket) pages(ctx context.Context, prefix string, delimiter *string, use func(*s3.ListObjectsV2Output)) error {
	pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: b.key(prefix), Delimiter: delimiter})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return b.explain("list", prefix, err)
		}
		use(page)
	}
	return nil
}

// Delete implements store.Store. It sends a request for each key, because servers
// disagree on the checksum that a batch needs. S3 does not charge for them.
func (b *bucket) Delete(ctx context.Context, keys ...string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDeletes)
	for _, key := range keys {
		group.Go(func() error {
			_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: b.key(key)})
			if replyOf(err).code == "NoSuchKey" {
				return nil
			}
			return b.explain("delete", key, err)
		})
	}
	return group.Wait()
}

// explain says what failed and, for the usual mistakes, what to do about it.
// Only an absent object is fs.ErrNotExist: an absent bucket is not an empty one.
func (b *bucket) explain(verb, key string, err error) error {
	if err == nil {
		return nil
	}
	switch reply := replyOf(err); {
	case reply.code == "NoSuchKey":
		err = fs.ErrNotExist
	case reply.code == "NoSuchBucket":
		err = fmt.Errorf("there is no bucket %q: check its name, or create it", b.name)
	case reply.code == "InvalidRange":
		err = errTooShort
	case reply.badCredentials():
		err = fmt.Errorf("the AWS credentials are wrong or have expired (%s)", reply.code)
	case reply.region != "" && reply.region != b.client.Options().Region && reply.misdirected():
		err = fmt.Errorf("the bucket is in another region: set AWS_REGION=%s", reply.region)
	case reply.denied() && verb == "read":
		err = fmt.Errorf("access denied (%s): either s3:GetObject is not granted, or kms:Decrypt for its key, or the object is missing, which S3 tells only those who have s3:ListBucket", reply.code)
	case reply.denied():
		err = refusal{fmt.Errorf("access denied (%s): reading needs s3:GetObject and s3:ListBucket, and writing also s3:PutObject, s3:DeleteObject and s3:AbortMultipartUpload", reply.code)}
	default:
		err = unreachable(err)
	}
	return fmt.Errorf("%s %s: %w", verb, b.url(key), err)
}

// refusal matches fs.ErrPermission, but has a message of its own.
type refusal struct{ error }

func (refusal) Is(target error) bool { return target == fs.ErrPermission }

// unreachable cuts the SDK's account of a failed connection down to its cause.
func unreachable(err error) error {
	request, sent := errors.AsType[*url.Error](err)
	if cause, ok := errors.AsType[*net.OpError](err); sent && ok && cause.Op == "dial" {
		if target, err := url.Parse(request.URL); err == nil {
			return fmt.Errorf("cannot reach %s: %w", target.Host, cause.Err)
		}
	}
	return err
}
