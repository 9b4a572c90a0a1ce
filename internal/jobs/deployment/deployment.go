// Package deployment is tsute on AWS, as seen from outside. It reads what the Terraform
// module has recorded in its store, tells from that whether a job can run there, and
// warms the functions' caches.
package deployment

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"github.com/tsute-search/tsute/internal/ingest/files"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/storage/awsconfig"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// Key is at the store's root, where no function may write.
	Key = "_deployment.json"
	// version is that of the record, as terraform/jobs.tf writes it.
	version = 1
	// DefaultWorkers suits a new account, which may run only 10 functions at once. Each
	// worker may call a transform and a compaction may run, which leaves three for searches.
	DefaultWorkers = 3
	// MaxFileBytes is what one task reads in its 900 seconds, even if it
	// unpacks to ten times as much.
	MaxFileBytes = 1 << 30
)

// Deployment says where jobs run, and what they may use. IAM is what enforces that.
// The checks here only fail sooner, and with a better message.
type Deployment struct {
	Version      int    `json:"version"`
	Store        string `json:"store"`
	StateMachine string `json:"state_machine"`
	// Inputs are the folders on S3 that can be read, besides the store.
	Inputs []string `json:"inputs"`
	// Transforms are the functions that can be invoked.
	Transforms []string `json:"transforms"`
}

// ErrNone means that a store is not that of a deployment.
var ErrNone = errors.New("jobs run on AWS only in the store of a deployment, which is Terraform's output `store`")

// Find returns the deployment whose store s is.
func Find(ctx context.Context, s store.Store) (*Deployment, error) {
	if !onS3(s.String()) {
		return nil, fmt.Errorf("%s is not on S3: %w", s, ErrNone)
	}
	data, _, err := s.Get(ctx, Key)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s: %w", s, Key, ErrNone)
	} else if err != nil {
		return nil, err
	}
	var d Deployment
	err = shardfmt.DecodeVersioned(fmt.Sprintf("%s in %s", Key, s), data, version, &d)
	switch {
	case errors.Is(err, shardfmt.ErrTooNew):
		return nil, err
	case err != nil || d.StateMachine == "":
		return nil, fmt.Errorf("%s in %s is damaged; delete it and apply Terraform again", Key, s)
	}
	if folder(d.Store) != folder(s.String()) {
		return nil, fmt.Errorf("%s is a copy of %s: %w", s, d.Store, ErrNone)
	}
	return &d, nil
}

func onS3(location string) bool { return strings.HasPrefix(strings.ToLower(location), "s3://") }

// folder gives one spelling to a location on S3, taken as a folder.
func folder(location string) string {
	_, path, _ := strings.Cut(location, "://")
	return strings.TrimRight(path, "/") + "/"
}

// CheckLocations refuses input that is out of a task's reach.
func (d *Deployment) CheckLocations(locations ...string) error {
	const advice = "copy it there with `tsute export`"
	for _, location := range locations {
		holds := func(input string) bool { return strings.HasPrefix(folder(location), folder(input)) }
		switch {
		case onS3(location) && files.LooksLikeDSN(folder(location)): // this message and the next leave out the location, which may hold a password
			return errors.New("write input as s3://bucket/key, with no credentials")
		case !onS3(location) && (files.LooksLikeDSN(location) || strings.Contains(location, "://")):
			return errors.New("a job on AWS reads only files on S3, and no database; " + advice)
		case !onS3(location):
			return fmt.Errorf("%s is not on S3, where a job on AWS reads its input; %s", location, advice)
		case !holds(d.Store) && !slices.ContainsFunc(d.Inputs, holds):
			return fmt.Errorf("jobs on AWS may not read %s; add its folder to the Terraform variable job_inputs, which is %q", location, d.Inputs)
		}
	}
	return nil
}

// CheckFiles refuses files that a task could not read, or not in time.
func (d *Deployment) CheckFiles(files []source.File) error {
	for _, file := range files {
		if err := d.CheckLocations(file.Name); err != nil {
			return err
		}
		if file.Size > MaxFileBytes {
			return fmt.Errorf("%s is over the %d GiB that one task on AWS reads; split it with `tsute export` into a folder on S3", file.Name, MaxFileBytes>>30)
		}
	}
	return nil
}

// CheckTransform refuses a function that a task could not invoke.
func (d *Deployment) CheckTransform(function string) error {
	if !slices.Contains(d.Transforms, function) {
		return fmt.Errorf("a transform on AWS is one of the Lambda functions in the Terraform variable transform_functions, which has %q, not %.80q", d.Transforms, function)
	}
	return nil
}

// Warm has a deployed merger function fill its caches and those of its searchers, for
// one index or, if that is empty, for all.
func Warm(ctx context.Context, function, index string) (*lambdaenv.Warmed, error) {
	config, err := awsconfig.Load(ctx)
	if err != nil {
		return nil, err
	}
	event, err := json.Marshal(lambdaenv.WarmEvent{Warm: &lambdaenv.Warm{Index: index}})
	if err != nil {
		return nil, err
	}
	out, err := lambda.NewFromConfig(config).Invoke(ctx, &lambda.InvokeInput{FunctionName: &function, Payload: event})
	if errors.As(err, new(*types.ResourceNotFoundException)) {
		return nil, fmt.Errorf("there is no function %s in %s: check its name and AWS_REGION", function, config.Region)
	} else if err != nil {
		return nil, err
	}
	var reply struct {
		lambdaenv.Warmed
		lambdaenv.FunctionError
	}
	err = json.Unmarshal(out.Payload, &reply)
	switch {
	case out.FunctionError != nil:
		return nil, fmt.Errorf("%s failed: %s", function, reply.Message)
	case err != nil || len(reply.Indexes) == 0:
		return nil, fmt.Errorf("%s warmed nothing: its store has no index yet, or it is not the merger", function)
	}
	return &reply.Warmed, nil
}
