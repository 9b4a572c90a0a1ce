package main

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
	// maxProgramTime is what Lambda gives a transform.
	maxProgramTime = 15 * time.Minute
	// maxGrowthBytes is how much more a program may write than it is given.
	maxGrowthBytes = 64 << 20
	lastWordsBytes = 500
)

var (
	errSlowProgram  = fmt.Errorf("the transform ran past the limit of %.0f minutes; if it is only slow, lower --batch", maxProgramTime.Minutes())
	errWordyProgram = fmt.Errorf("the transform wrote past the limit of %d MiB more than it was given; if that is meant, lower --batch", maxGrowthBytes>>20)
)

// runProgram is the transformer of jobs that run here. Documents reach the program
// only through its standard input.
func runProgram(ctx context.Context, program string, lines []byte, patience time.Duration) ([]byte, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer time.AfterFunc(patience, func() { stop(errSlowProgram) }).Stop()

	cmd := shellCommand(ctx, program)
	var out, said []byte
	cmd.Stdin, cmd.WaitDelay = bytes.NewReader(lines), time.Second
	cmd.Stdout = writerFunc(func(p []byte) error {
		if len(out)+len(p) > len(lines)+maxGrowthBytes {
			stop(job.Permanent(errWordyProgram))
			return errWordyProgram
		}
		out = append(out, p...)
		return nil
	})
	cmd.Stderr = writerFunc(func(p []byte) error {
		said = append(said, p...)
		said = said[max(0, len(said)-lastWordsBytes):]
		return nil
	})
	switch err := cmd.Run(); {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.As(err, new(*exec.ExitError)):
		return nil, fmt.Errorf("the transform ended with %w: %s", err, strings.TrimSpace(strings.ToValidUTF8(string(said), "")))
	default:
		return out, err
	}
}

// writerFunc is an io.Writer that takes all that it is given, or nothing.
type writerFunc func([]byte) error

func (w writerFunc) Write(p []byte) (int, error) {
	if err := w(p); err != nil {
		return 0, err
	}
	return len(p), nil
}
