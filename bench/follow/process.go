package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/tsute-search/tsute/bench/internal/try"
)

// process is a run of tsute.
type process struct {
	cmd *exec.Cmd
	// output is the file that has all it has printed.
	output string
	began  time.Time
	// running ends when it has exited.
	running context.Context
	// peak is the most memory that it has had so far.
	peak atomic.Int64
}

func (b *bench) start(ctx context.Context, args ...string) *process {
	output := try.Must(os.CreateTemp(b.dir, "output"))
	defer try.Finish(output.Close)
	p := &process{cmd: exec.CommandContext(ctx, b.path("tsute"), args...), output: output.Name(), began: time.Now()}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = b.dir, output, output
	try.Check(p.cmd.Start())
	var exited context.CancelFunc
	p.running, exited = context.WithCancel(context.Background())
	go func() {
		_ = p.cmd.Wait() // the outcome is in ProcessState
		exited()
	}()
	go func() {
		for ; p.running.Err() == nil; time.Sleep(10 * time.Millisecond) {
			p.peak.Store(max(p.peak.Load(), p.memory()))
		}
	}()
	return p
}

func (b *bench) follow(ctx context.Context, flags ...string) *process {
	return b.start(ctx, append([]string{
		"follow", "--store", "store", "--schema", "schema.yaml", "--snapshot", "--changes", b.url, "--source", "source.yaml",
	}, flags...)...)
}

// memory is the resident memory that is not a mapped file, which the system could not take back.
func (p *process) memory() int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, rest, _ := bytes.Cut(status, []byte("RssAnon:"))
	var kib int64
	_, _ = fmt.Sscan(string(rest), &kib) // a process that has exited has none
	return kib << 10
}

func (p *process) printed() []byte { return try.Must(os.ReadFile(p.output)) }

// checkNotFailed ends the benchmark if the process has failed.
func (p *process) checkNotFailed() {
	if p.running.Err() != nil && !p.cmd.ProcessState.Success() {
		try.Check(fmt.Errorf("%s: %s\n%s", p.cmd, p.cmd.ProcessState, p.printed()))
	}
}

// wait returns how long the process took to succeed.
func (p *process) wait() time.Duration {
	<-p.running.Done()
	p.checkNotFailed()
	return time.Since(p.began)
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.running.Done()
}
