package buildfunc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/tsute-search/tsute/functions/internal/function"
	"github.com/tsute-search/tsute/internal/jobs/deployment"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

// transformer is a user's function behind Lambda's limits.
type transformer func(lines string) (answer any, failed bool)

func (handle transformer) Invoke(_ context.Context, in *lambda.InvokeInput, _ ...func(*lambda.Options)) (*lambda.InvokeOutput, error) {
	var event struct{ Documents string }
	if len(in.Payload) > lambdaenv.MaxPayloadBytes || json.Unmarshal(in.Payload, &event) != nil {
		return nil, errors.New("refused by Lambda")
	}
	answer, failed := handle(event.Documents)
	out := &lambda.InvokeOutput{Payload: must(json.Marshal(answer))}
	if len(out.Payload) > lambdaenv.MaxPayloadBytes {
		out.Payload, failed = []byte(`{"errorType": "Function.ResponseSizeTooLarge"}`), true
	}
	if failed {
		out.FunctionError = new("Unhandled")
	}
	return out, nil
}

// deployed returns a function whose store is on S3, beside a bucket of input.
func deployed(t *testing.T, files map[string]string) *Function {
	backend := s3mem.New()
	if err := errors.Join(backend.CreateBucket("store"), backend.CreateBucket("input")); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(gofakes3.New(backend).Server())
	t.Cleanup(server.Close)
	storetest.UseEndpoint(t, server.URL)
	t.Setenv("AWS_RESPONSE_CHECKSUM_VALIDATION", "when_required")
	files["store/"+deployment.Key] = `{"version": 1, "store": "s3://store", "state_machine": "arn", "inputs": ["s3://input/in"], "transforms": ["clean"]}`
	for name, text := range files {
		bucket, key, _ := strings.Cut(name, "/")
		must(backend.PutObject(bucket, key, map[string]string{}, strings.NewReader(text), int64(len(text)), nil))
	}
	base := function.Base{Store: must(storage.Open(t.Context(), "s3://store")), Log: function.NewLog(io.Discard, "jobs")}
	base.Cache.Dir = t.TempDir()
	f := must(New(t.Context(), base, nil, nil))
	t.Cleanup(func() { _ = f.writers.Close() })
	return f
}

func TestTransformsAreSplitToFit(t *testing.T) {
	f := deployed(t, map[string]string{})
	grow := func(lines string) string { return strings.ReplaceAll(lines, "x", "yyyyy") }
	f.lambda = transformer(func(lines string) (any, bool) {
		return map[string]string{"documents": strings.TrimSuffix(grow(lines), "\n")}, false
	})
	line := func(text string, times int) string { return strings.Repeat(text, times) + "\n" }
	for name, lines := range map[string]string{
		"too much to send":   line("a", 1<<20) + line("b", 5<<20) + line("c", 1<<20),
		"too much to return": line("x", 700<<10) + line("x", 700<<10) + line("z", 1),
		"long when escaped":  line("<", 600<<10) + line(">", 600<<10),
	} {
		if got, err := f.transform(t.Context(), "clean", []byte(lines)); err != nil || string(got) != grow(lines) {
			t.Errorf("%s: got %d of %d bytes, and %v", name, len(got), len(grow(lines)), err)
		}
	}
	if _, err := f.transform(t.Context(), "clean", []byte(line("x", 2<<20))); !errors.Is(err, errTooLarge) {
		t.Errorf("a document that cannot come back gave %v", err)
	}
}

func TestTransformsThatFail(t *testing.T) {
	f := deployed(t, map[string]string{})
	for _, c := range []struct {
		function string
		answer   any
		failed   bool
		says     string
	}{
		{"other", map[string]string{"documents": "{}"}, false, "transform_functions"},
		{"clean", lambdaenv.FunctionError{Type: "KeyError", Message: "'name'"}, true, `clean: failed with "KeyError": 'name'`},
		{"clean", nil, false, "must return"},
		{"clean", map[string][]string{"documents": {}}, false, "must return"},
	} {
		f.lambda = transformer(func(string) (any, bool) { return c.answer, c.failed })
		if _, err := f.transform(t.Context(), c.function, []byte("{}\n")); !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestTheDeadlineIsNamedInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 900*time.Second)
		defer cancel()
		err := inTime(ctx, func(ctx context.Context) error {
			<-ctx.Done()
			return io.ErrUnexpectedEOF
		})
		if ctx.Err() != nil || !strings.Contains(fmt.Sprint(err), "stopped after 14m42s, just short of Lambda's deadline") {
			t.Errorf("got %v, with the invocation at %v", err, ctx.Err())
		}
	})
}

func TestCauses(t *testing.T) {
	for c, want := range map[caught]string{
		{"wrapError", `{"errorMessage":"the disk is full","errorType":"wrapError"}`}: "the disk is full",
		{"Lambda.TooManyRequestsException", "Rate Exceeded."}:                        "Lambda.TooManyRequestsException: Rate Exceeded.",
		{"States.Timeout", ""}: "States.Timeout",
	} {
		if c.String() != want {
			t.Errorf("got %q, want %q", c, want)
		}
	}
}

func TestScheduledBuilds(t *testing.T) {
	const schema = "name: people\nid: id\nfields:\n  name: {type: text}\n"
	f := deployed(t, map[string]string{
		"input/in/schema.yaml":    schema,
		"input/in/plugin.yaml":    schema + "graph: {scorer: wasm/mine.wasm}\n",
		"input/in/outside.yaml":   schema + "graph: {scorer: ../mine.wasm}\n",
		"input/in/wasm/mine.wasm": string(must(os.ReadFile("../../../wasm/scorer.wasm"))),
		"input/in/people.csv":     "id,name\nann,Ann\nbo,Bo\n",
	})
	begin := func(schema, docs string) (s scheduled, err error) {
		out, err := f.Invoke(t.Context(), fmt.Appendf(nil, `{"build": {"build": {"schema": %q, "docs": [%q]}}}`, "s3://input/in/"+schema, docs))
		return s, errors.Join(err, json.NewDecoder(bytes.NewReader(out)).Decode(&s))
	}
	for says, c := range map[string][2]string{
		"absent.yaml": {"absent.yaml", "s3://input/in/people.csv"},
		"job_inputs":  {"schema.yaml", "s3://input/people.csv"},
		"not on S3":   {"schema.yaml", "people.csv"},
		"below":       {"outside.yaml", "s3://input/in/people.csv"},
	} {
		if _, err := begin(c[0], c[1]); !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("%q gave %v, want %q", c, err, says)
		}
	}

	first, second := must(begin("plugin.yaml", "s3://input/in/people.csv")), must(begin("schema.yaml", "s3://input/in/people.csv"))
	if ended := must(f.jobs.RunLocally(t.Context(), first.Job)); ended.State != job.Done {
		t.Fatalf("the first build ended as %+v", ended)
	}
	if s := must(f.step(t.Context(), second.Job)); !s.Overtaken {
		t.Fatalf("the second build is at %+v", s.Step)
	}
	again := must(f.build(t.Context(), second))
	if lost, ended := must(f.jobs.Get(t.Context(), second.Job)), must(f.jobs.RunLocally(t.Context(), again.Job)); lost.State != job.Cancelled || ended.State != job.Done {
		t.Errorf("the build that lost is %s, and the next try ended as %+v", lost.State, ended)
	}
	if again.Tries++; again.Tries != maxTries {
		t.Errorf("the third try is counted as %d", again.Tries)
	}
	if _, err := f.build(t.Context(), again); !strings.Contains(fmt.Sprint(err), "further apart") {
		t.Errorf("a fourth try gave %v", err)
	}
}

func TestAScheduledBuildReadsWeights(t *testing.T) {
	f := deployed(t, map[string]string{
		"input/in/schema.yaml": "name: people\nfields: {name: {type: text}}\n",
		"input/in/ties.csv":    "messages,a,b\n7,ann,bo\n",
	})
	const event = `{"build": {"build": {"schema": "s3://input/in/schema.yaml", "edges": ["s3://input/in/ties.csv"], "edge_weight": "messages"}}}`
	var begun scheduled
	if err := json.Unmarshal(must(f.Invoke(t.Context(), []byte(event))), &begun); err != nil {
		t.Fatal(err)
	}
	if ended := must(f.jobs.RunLocally(t.Context(), begun.Job)); ended.State != job.Done {
		t.Fatalf("the build ended as %+v", ended)
	}
	store := f.writers.Store()
	head := must(must(catalog.Pick(t.Context(), store, "people")).Head(t.Context()))
	cache := blobs.NewCache(store, blobs.Options{Dir: t.TempDir()})
	defer cache.Close()
	var edges []string
	err := cache.EachEdge(t.Context(), "people", head.Graph, false, 0, head.Graph.Nodes, func(from, to []byte, weight uint16) error {
		edges = append(edges, fmt.Sprintf("%s %s %d", from, to, weight))
		return nil
	})
	if got := strings.Join(edges, ", "); err != nil || got != "ann bo 7" {
		t.Errorf("the edges are %q: %v", got, err)
	}
}
