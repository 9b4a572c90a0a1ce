// Package awsconfig reads the standard AWS environment, and says plainly what is
// missing from it.
package awsconfig

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go/logging"
)

// defaultRegion is the one that servers without regions expect.
const defaultRegion = "us-east-1"

// Load returns settings whose credentials have been found.
func Load(ctx context.Context) (aws.Config, error) {
	c, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion(defaultRegion), config.WithLogger(logging.Nop{}))
	if err != nil {
		return c, fmt.Errorf("read the AWS settings: %w", err)
	}
	_, err = c.Credentials.Retrieve(ctx)
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		// The SDK's message would quote the program's output.
		return c, errors.New("no AWS credentials: the profile's credential_process failed or printed something else")
	}
	if err != nil {
		return c, fmt.Errorf("no AWS credentials: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (%w)", err)
	}
	return c, nil
}
