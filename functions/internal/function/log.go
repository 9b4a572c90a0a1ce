package function

import (
	"context"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
)

// deadlineMargin is how long before Lambda's deadline an invocation's context ends.
// At the deadline itself the function is killed, with no answer and no log line.
const deadlineMargin = 500 * time.Millisecond

// Log writes a line of JSON per invocation, in CloudWatch's embedded metric format.
type Log struct {
	logger *slog.Logger
	used   atomic.Bool
}

// NewLog returns the log of the named function.
func NewLog(w io.Writer, function string) *Log {
	return &Log{logger: slog.New(slog.NewJSONHandler(w, nil)).With(lambdaenv.MetricDimension, function)}
}

// Invocation gathers the log line of one invocation. It is not safe for concurrent use.
type Invocation struct {
	log       *Log
	start     time.Time
	cancel    context.CancelFunc
	cold      bool
	level     slog.Level
	untimed   bool
	unmetered bool
	tally     *tally.Tally
	attrs     []slog.Attr
}

// Begin starts an invocation, on which the caller must call End. The context that it
// returns counts reads and cache hits, and ends early enough to leave time for an answer.
func (l *Log) Begin(ctx context.Context) (context.Context, *Invocation) {
	i := &Invocation{log: l, start: time.Now(), cancel: func() {}}
	i.cold = !l.used.Swap(true)
	if deadline, ok := ctx.Deadline(); ok {
		ctx, i.cancel = context.WithDeadline(ctx, deadline.Add(-deadlineMargin))
	}
	if c, ok := lambdacontext.FromContext(ctx); ok {
		i.Note(slog.String("request_id", c.AwsRequestID))
	}
	ctx, i.tally = tally.With(ctx)
	return ctx, i
}

// Note adds attributes to the log line.
func (i *Invocation) Note(attrs ...slog.Attr) { i.attrs = append(i.attrs, attrs...) }

// Fail records a failure that is the service's fault, not the caller's.
func (i *Invocation) Fail(cause error) {
	i.SetLevel(slog.LevelError)
	i.Note(slog.String("failure", cause.Error()))
}

// SetLevel sets the line's level. Any above Info counts as a failure.
func (i *Invocation) SetLevel(level slog.Level) { i.level = level }

// Untimed keeps work that no user waits for out of the latency metric.
func (i *Invocation) Untimed() { i.untimed = true }

// Unmetered keeps the line out of the metrics, which are billed for every hour
// in which they get a value. It is for what runs while nobody uses the service.
func (i *Invocation) Unmetered() { i.unmetered = true }

// metric and directive tell CloudWatch which keys of the line to read as metrics.
type metric struct {
	Name, Unit string
	value      any
}

type directive struct {
	Namespace  string
	Dimensions [][]string
	Metrics    []metric
}

// End writes the line.
func (i *Invocation) End() {
	i.cancel()
	metrics := []metric{
		{"Latency", "Milliseconds", tally.Milliseconds(time.Since(i.start))},
		{"ColdStart", "Count", oneIf(i.cold)},
		{"CacheHits", "Count", i.tally.CacheHits.Load()},
		{"CacheMisses", "Count", i.tally.CacheMisses.Load()},
		{"BytesFetched", "Bytes", i.tally.BytesFetched.Load()},
		{"Retries", "Count", i.tally.Retries.Load()},
		{"Hedges", "Count", i.tally.Hedges.Load()},
		{"Failures", "Count", oneIf(i.level > slog.LevelInfo)},
	}
	i.Note(slog.Int64("reads", i.tally.Reads.Load()))
	for _, m := range metrics {
		i.Note(slog.Any(m.Name, m.value))
	}
	if i.untimed {
		metrics = metrics[1:] // all but Latency
	}
	if !i.unmetered {
		i.Note(slog.Group("_aws",
			"Timestamp", time.Now().UnixMilli(), // the start could lie in a period that alarms have already judged
			"CloudWatchMetrics", []directive{{lambdaenv.MetricNamespace, [][]string{{lambdaenv.MetricDimension}}, metrics}}))
	}
	i.log.logger.LogAttrs(context.Background(), i.level, "request", i.attrs...)
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
