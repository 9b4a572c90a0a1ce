//go:build e2e && linux

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/tsute-search/tsute/internal/testkit/privacy"
)

var jobStarted = regexp.MustCompile(`started job (\S+)\n`)

// Build calls meanwhile only where it can hold the build up: in a job, or while the
// documents come through a pipe.
func (s *soakSite) Build(b privacy.Build, meanwhile func()) error {
	return s.publish(b.Index, func() (outcome, bool) {
		switch {
		case meanwhile != nil && b.AsJob && s.oneIn(2):
			return s.buildInTwoRuns(b, meanwhile)
		case meanwhile != nil && !b.AsJob && strings.HasSuffix(b.Docs, ".jsonl"):
			return s.buildFromPipe(b, meanwhile)
		}
		return s.start(nil, s.buildArgs(b)).wait(atRisk), true
	})
}

func (s *soakSite) buildArgs(b privacy.Build) []string {
	command := "build"
	if b.IsRebuild() {
		command = "rebuild"
	}
	args := s.args(command, "--schema", b.Schema)
	for flag, value := range map[string]string{"--docs": b.Docs, "--edges": b.Edges, "--edge-weight": b.EdgeWeight, "--blocks": b.Blocks} {
		if value != "" {
			args = append(args, flag, value)
		}
	}
	if b.Shards != 0 {
		args = append(args, "--shards", fmt.Sprint(b.Shards))
	}
	if b.AsJob {
		args = append(args, "--workers", "1")
	}
	return args
}

// buildInTwoRuns kills a job as soon as it has started, and resumes it after meanwhile.
func (s *soakSite) buildInTwoRuns(b privacy.Build, meanwhile func()) (o outcome, repeatable bool) {
	before := s.head(b.Index).Built
	first := s.start(nil, s.buildArgs(b))
	eventually(s.T, "a job starts", func() bool { return !first.running() || jobStarted.MatchString(first.stderr.String()) })
	first.end()
	if first.cmd.ProcessState.Exited() {
		return first.wait(spared), true
	}
	if s.head(b.Index).Built != before {
		return outcome{}, true
	}
	meanwhile()
	id := jobStarted.FindStringSubmatch(first.stderr.String())[1]
	o = s.start(nil, s.args("jobs", "resume", id)).wait(atRisk)
	o.began = first.began // a fault in the first run may have cost it its hold
	return o, false
}

// buildFromPipe knows that the build has begun once it has taken more than a pipe holds.
func (s *soakSite) buildFromPipe(b privacy.Build, meanwhile func()) (o outcome, repeatable bool) {
	docs, err := os.ReadFile(b.Docs)
	must(s.T, err)
	blankLines := bytes.Repeat([]byte("\n"), 2<<20)
	reader, writer, err := os.Pipe()
	must(s.T, err)
	b.Docs = "-"
	build := s.start(reader, s.buildArgs(b))
	defer build.end()
	must(s.T, reader.Close())
	_, err = writer.Write(append(docs, blankLines...))
	hasBegun := err == nil // otherwise it has ended
	if hasBegun {
		meanwhile()
	}
	must(s.T, writer.Close())
	return build.wait(atRisk), !hasBegun
}
