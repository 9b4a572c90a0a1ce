//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"

	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// swapCities is the transform. Done twice to a document, it would undo itself.
var swapCities = strings.NewReplacer(`"tokyo"`, `"new york"`, `"new york"`, `"tokyo"`).Replace

// jobsOnAWS is a store that only the state machine writes.
type jobsOnAWS struct {
	t         *testing.T
	generator plainscan.Generator
	corpus    *plainscan.Corpus
	// local and remote are the same files, here and on S3.
	local, remote plainscan.Files
	bucket        store
	machine       *stateMachine
	// The transform counts its calls, fails so many more times, and waits while it is stalled.
	calls, failures atomic.Int32
	stalled         atomic.Bool
}

func testJobsOnAWS(t *testing.T) {
	j := &jobsOnAWS{t: t, generator: plainscan.NewGenerator(3), bucket: inBucket(t)}
	var err error
	j.corpus, err = j.generator.Corpus(plainscan.Size{Documents: 600, Words: 4, Weighted: true})
	must(t, err)
	for i, d := range j.corpus.Documents {
		d.Values[j.corpus.Schema.FieldIndex("region")] = []any{[]string{"tokyo", "tokyo", "new york", "大阪"}[i%4]}
	}
	j.local, err = j.corpus.Write(t.TempDir())
	must(t, err)
	input := j.bucket + "-input"
	j.remote = plainscan.Files{Schema: input.upload(t, j.local.Schema), Docs: input.upload(t, j.local.Docs), Edges: input.upload(t, j.local.Edges)}

	refused := func(p *process, says string) { wantText(t, p.wantExit(1).stderr.String(), says) }
	refused(j.build(store(t.TempDir()), j.remote.Docs, "--on", "aws"), "is not on S3")
	refused(j.build(j.bucket, j.remote.Docs, "--on", "aws"), "store of a deployment")
	j.machine = startStateMachine(t, j.bucket, input, j.transform)
	refused(j.build(j.bucket, j.local.Docs, "--on", "aws"), "tsute export")
	refused(j.build(j.bucket, "s3://bucket/ready", "--on", "aws"), "job_inputs")

	j.firstBuild()
	refused(start(t, j.bucket.args("rebuild", "--on", "aws", "--transform", "cat")...), "transform_functions")
	j.transformFailingOnce()
	j.failAndResume()
	j.interruptAndCancel()
	j.schedulesThatCoincide()
}

func (s store) upload(t *testing.T, file string) (location string) {
	t.Helper()
	data, err := os.ReadFile(file)
	must(t, err)
	must(t, s.open(t).Swap(t.Context(), filepath.Base(file), data, ""))
	return string(s) + "/" + filepath.Base(file)
}

func (j *jobsOnAWS) build(s store, docs string, more ...string) *process {
	return start(j.t, append(s.args("build", "--schema", j.local.Schema, "--docs", docs, "--edges", j.remote.Edges, "--edge-columns", "from,to", "--edge-weight", j.local.EdgeWeight), more...)...)
}

func (j *jobsOnAWS) startTransform(more ...string) (p *process, id string) {
	p = start(j.t, append(j.bucket.args("rebuild", "--on", "aws", "--transform", transformName), more...)...)
	return p, p.await(&p.stderr, `started job (\S+)\n`)
}

func (j *jobsOnAWS) jobs(command string, more ...string) *process {
	return start(j.t, append([]string{"jobs"}, j.bucket.args(command, more...)...)...)
}

func (p *process) execution() string { return p.await(&p.stderr, `running on AWS as (\S+)\n`) }

// transform is the user's function.
func (j *jobsOnAWS) transform(w http.ResponseWriter, r *http.Request) {
	var event map[string]string
	if err := json.NewDecoder(r.Body).Decode(&event); err != nil {
		j.t.Error(err)
	}
	j.calls.Add(1)
	for j.stalled.Load() && pause(r.Context()) {
		continue
	}
	answer := map[string]string{"documents": swapCities(event["documents"])}
	if j.failures.Add(-1) >= 0 {
		w.Header().Set(functionErrorHeader, "Unhandled")
		answer = map[string]string{"errorType": "OSError", "errorMessage": "the matcher is down"}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

// wantLike compares the bucket's answers with those of a plain build here.
func (j *jobsOnAWS) wantLike(edit func(string) string) {
	t := j.t
	t.Helper()
	rows, err := os.ReadFile(j.local.Docs)
	must(t, err)
	folder, docs := store(t.TempDir()), filepath.Join(t.TempDir(), "docs.jsonl")
	must(t, os.WriteFile(docs, []byte(edit(string(rows))), 0o600))
	j.build(folder, docs).wantExit(0)
	remote, local, hits := j.bucket.serve(t), folder.serve(t), 0
	const requests = 60
	for range requests {
		r := j.generator.Request(j.corpus).Text()
		got, want := remote.post(r), local.post(r)
		if err := plainscan.Same(&got.Result, &want.Result); err != nil {
			t.Fatalf("%s: %v", plainscan.JSON(r), err)
		}
		hits += len(got.Hits)
	}
	if a, b := remote.search("filter", "region = tokyo"), local.search("filter", "region = tokyo"); hits < requests || len(a.Hits) == 0 || a.Total != b.Total {
		t.Errorf("compared %d hits; in tokyo are %v, and should be %v", hits, a.Total, b.Total)
	}
}

func unchanged(rows string) string { return rows }

func (j *jobsOnAWS) firstBuild() {
	j.machine.throttles.Store(1)
	p := j.build(j.bucket, j.remote.Docs, "--on", "aws", "--shards", "3").wantExit(0)
	wantText(j.t, p.stdout.String(), "published generation 1")
	if j.machine.throttles.Load() > 0 {
		j.t.Error("no task was throttled")
	}
	j.machine.await(p.execution(), types.ExecutionStatusSucceeded)
	j.wantLike(unchanged)
}

func (j *jobsOnAWS) transformFailingOnce() {
	j.failures.Store(1)
	j.machine.mostTasks.Store(0)
	p, _ := j.startTransform("--batch", "100", "--order-by", "age", "--workers", "2")
	p.wantExit(0)
	if failed, most := j.machine.failedTasks.Load(), j.machine.mostTasks.Load(); failed != 1 || most > 2 {
		j.t.Errorf("%d tasks failed, and %d ran at once", failed, most)
	}
	j.wantLike(swapCities)
}

func (j *jobsOnAWS) failAndResume() {
	j.failures.Store(3)
	p, id := j.startTransform("--batch", "1000") // one task, which meets every failure
	wantText(j.t, p.wantExit(1).stderr.String(), `task 0: the transform clean: failed with "OSError": the matcher is down`)
	j.machine.await(p.execution(), types.ExecutionStatusFailed)
	j.jobs("resume", id, "--on", "aws").wantExit(0)
	j.wantLike(unchanged)
}

// interruptAndCancel has each execution stuck in the job's one task, since anywhere
// else it could notice a cancellation and end by itself.
func (j *jobsOnAWS) interruptAndCancel() {
	j.calls.Store(0)
	j.stalled.Store(true)
	defer j.stalled.Store(false)
	p, id := j.startTransform("--batch", "1000")
	first := p.execution()
	eventually(j.t, "the first execution is stuck", func() bool { return j.calls.Load() >= 1 })
	wantText(j.t, p.signal(os.Interrupt).wantExit(1).stderr.String(), "is left running")
	j.machine.await(first, types.ExecutionStatusRunning)

	watcher := j.jobs("watch", id)
	_, err := j.machine.client.StopExecution(j.t.Context(), &sfn.StopExecutionInput{ExecutionArn: &first})
	must(j.t, err)
	wantText(j.t, watcher.wantExit(1).stderr.String(), "has ended as ABORTED")

	p = j.jobs("resume", id, "--on", "aws")
	second := p.execution()
	eventually(j.t, "the second execution is stuck", func() bool { return j.calls.Load() >= 2 })
	j.jobs("cancel", id).wantExit(0)
	wantText(j.t, p.wantExit(1).stderr.String(), "was cancelled")
	j.machine.await(second, types.ExecutionStatusAborted)
}

// schedulesThatCoincide holds two builds until both have begun, so that one must lose.
func (j *jobsOnAWS) schedulesThatCoincide() {
	j.machine.holding.Store(true)
	executions := []string{
		j.machine.start(fmt.Sprintf(`{"build": {"schema": %q, "docs": [%q]}}`, j.remote.Schema, j.remote.Docs)),
		j.machine.start(fmt.Sprintf(`{"build": {"schema": %q, "edges": [%q], "edge_columns": ["from", "to"], "edge_weight": %q}}`, j.remote.Schema, j.remote.Edges, j.local.EdgeWeight)),
	}
	builds := func(state string) (n int) {
		for line := range strings.Lines(run(j.t, append([]string{"jobs"}, j.bucket.args("list")...)...)) {
			if words := strings.Fields(line); len(words) > 3 && words[2] == "build" && words[3] == state {
				n++
			}
		}
		return n
	}
	eventually(j.t, "both have begun", func() bool { return builds("running") == 2 })
	j.machine.holding.Store(false)
	for _, execution := range executions {
		j.machine.await(execution, types.ExecutionStatusSucceeded)
	}
	if done, lost := builds("done"), builds("cancelled"); done != 3 || lost != 1 {
		j.t.Errorf("%d builds are done, with the first, and %d were given up", done, lost)
	}
	j.wantLike(unchanged)
}
