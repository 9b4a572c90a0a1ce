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

// lastWords is kept back from Lambda's deadline. A function that overran it
// would be killed, with no answer and no log line.
const lastWords = 500 * time.Millisecond

// Log writes a line of JSON per invocation, in CloudWatch's embedded metric format.
type Log struct {
	logger *slog.Logger
	used   atomic.Bool
}

// NewLog returns the log of the named function.
func NewLog(w io.Writer, function string) *Log {
	return &Log{logger: slog.New(slog.NewJSONHandler(w, nil)).With(lambdaenv.MetricDimension, function)}
}

// Invocation gathers one line. It belongs to one goroutine.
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

// Begin starts an invocation, which must be ended. Its context counts costs,
// and ends in time for an answer to be given.
func (l *Log) Begin(ctx context.Context) (context.Context, *Invocation) {
	i := &Invocation{log: l, start: time.Now(), cancel: func() {}, cold: !l.used.Swap(true)}
	if deadline, ok := ctx.Deadline(); ok {
		ctx, i.cancel = context.WithDeadline(ctx, deadline.Add(-lastWords))
	}
	if c, ok := lambdacontext.FromContext(ctx); ok {
		i.Note(slog.String("request_id", c.AwsRequestID))
	}
	ctx, i.tally = tally.With(ctx)
	return ctx, i
}

// Note adds to the line.
func (i *Invocation) Note(attrs ...slog.Attr) { i.attrs = append(i.attrs, attrs...) }

// Fail counts the invocation as a failure of the service's own.
func (i *Invocation) Fail(cause error) {
	i.Rate(slog.LevelError)
	i.Note(slog.String("failure", cause.Error()))
}

// Rate sets the line's level. Any above Info counts as a failure.
func (i *Invocation) Rate(level slog.Level) { i.level = level }

// Untimed keeps work that no user waits for out of the latency metric.
func (i *Invocation) Untimed() { i.untimed = true }

// Unmetered keeps the line out of the metrics, which are billed for every hour
// in which they get a value. It is for what runs while nobody uses the service.
func (i *Invocation) Unmetered() { i.unmetered = true }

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
		{"Latency", "Milliseconds", float64(time.Since(i.start).Microseconds()) / 1000},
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
		metrics = metrics[1:]
	}
	if !i.unmetered {
		i.Note(slog.Group("_aws",
			"Timestamp", time.Now().UnixMilli(), // the start may be before an alarm's period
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
