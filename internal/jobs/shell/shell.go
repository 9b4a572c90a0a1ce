// Package shell runs the program of a transform on this machine, for the local runner
// of jobs. On AWS a transform is a Lambda function instead, which the builder function calls.
package shell

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/jobs/job"
)

const (
	// maxGrowthBytes is how much more a program may write than it is given.
	maxGrowthBytes = 64 << 20
	// stderrBytes is how much of the end of its standard error explains a program's failure.
	stderrBytes = 500
)

// maxTime is what Lambda gives a transform. It is a variable for the sake of tests.
var maxTime = 15 * time.Minute

var (
	errTooSlow       = fmt.Errorf("the transform ran past the limit of %.0f minutes; if it is only slow, lower the option Batch", maxTime.Minutes())
	errTooMuchOutput = fmt.Errorf("the transform wrote past the limit of %d MiB more than it was given; if that is meant, lower the option Batch", maxGrowthBytes>>20)
)

// Transform passes lines through a shell command. Documents reach the program only
// through its standard input.
func Transform(ctx context.Context, program string, lines []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, errTooSlow)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	cmd := command(ctx, program)
	cmd.Stdin = bytes.NewReader(lines)
	cmd.WaitDelay = time.Second // a child that it leaves behind may keep the pipes open
	var stdout, stderr []byte
	cmd.Stdout = writerFunc(func(p []byte) (int, error) {
		if len(stdout)+len(p) > len(lines)+maxGrowthBytes {
			stop(job.Permanent(errTooMuchOutput))
			return 0, errTooMuchOutput
		}
		stdout = append(stdout, p...)
		return len(p), nil
	})
	cmd.Stderr = writerFunc(func(p []byte) (int, error) {
		stderr = append(stderr, p...)
		stderr = stderr[max(0, len(stderr)-stderrBytes):]
		return len(p), nil
	})
	err := cmd.Run()
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.As(err, new(*exec.ExitError)):
		return nil, fmt.Errorf("the transform ended with %w: %s", err, strings.TrimSpace(strings.ToValidUTF8(string(stderr), "")))
	}
	return stdout, err
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }
