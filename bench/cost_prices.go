package main

import "time"

// The table "Other costs" of docs/reference/cost.md applies these prices to assumed work:
//
//   - A cold start makes the GETs that bench-cold counts, and its start-up is billed as time.
//   - A preflight, a file or a refused request takes 3 ms, and a response has 3.3 KB.
//   - A posted batch takes 0.5 s, two PUTs and ten GETs. Each instance that searches the
//     changed shard then makes one GET.
//   - A follower makes the requests that following.go counts.
//   - A run of tidy on an idle index takes 0.5 s, four LISTs and ten GETs.
//   - A job's task takes three state transitions and six PUTs.
//   - A line of the log has 550 bytes with log_queries, and a call logs 1,400 with log_all.

// List prices in us-east-1, in dollars.
const (
	perMemoryGBSecond = 0.0000133334 // arm64
	perDiskGBSecond   = 0.0000000309 // beyond the free 512 MB
	perLambdaCall     = 0.20 / 1e6
	perGatewayRequest = 1.00 / 1e6
	perGET            = 0.0004 / 1e3
	perPUT            = 0.005 / 1e3 // or a LIST
	perLogGB          = 0.50 + 0.03 // taking it in, and keeping it for a month
	perTransferGB     = 0.09
	perStoredGBMonth  = 0.023
)

// The defaults of the Terraform module.
const (
	searcherSlots = 4
	memoryMB      = 1769
	diskMB        = 10240
)

// What cannot be measured off AWS, and is assumed. So is s3Delay.
const (
	// lambdaCallTime is what a call to a searcher takes beyond the searcher's own time.
	lambdaCallTime = 20 * time.Millisecond
	// runtimeTime is what Lambda bills for a call beyond the handler's own time.
	runtimeTime = 2 * time.Millisecond
	// logEventBytes is what CloudWatch counts for a line beyond its text.
	logEventBytes = 26
	// accessLine is a line of API Gateway's log, in the format of terraform/api.tf.
	accessLine = gatewayRequestID + " 200 100 -"
)

const gigabyte = 1 << 30

// billedTime is what Lambda bills for a handler that took some time.
func billedTime(took time.Duration) time.Duration {
	return (took + runtimeTime + time.Millisecond - 1).Truncate(time.Millisecond)
}

// bill is the dollars for a million searches.
type bill struct {
	gateway, calls, time float64
	gets, waitForGETs    float64
	logs                 float64
	// transfer is not in the total, since an account's first 100 GB of a month are free.
	transfer float64
}

// billOf prices the work of some searches, and the reads and the logs of others that came at a steady rate.
func billOf(work, paced usage) bill {
	const perSecond = memoryMB/1024.0*perMemoryGBSecond + (diskMB-512)/1024.0*perDiskGBSecond
	const million = 1e6
	accessBytes := float64(len(accessLine) + logEventBytes)
	return bill{
		gateway:     million * perGatewayRequest,
		calls:       million * perLambdaCall * (1 + work.mean(work.searcherCalls)),
		time:        million * perSecond * work.meanMilliseconds(work.mergerBilled+work.searchersBilled) / 1000,
		gets:        million * perGET * paced.mean(paced.gets),
		waitForGETs: million * perSecond * paced.mean(paced.rounds) * s3Delay.Seconds(),
		logs:        million * perLogGB * (paced.mean(paced.logBytes) + accessBytes) / gigabyte,
		transfer:    million * perTransferGB * work.mean(work.responseBytes) / gigabyte,
	}
}

func (b bill) total() float64 { return b.gateway + b.calls + b.time + b.gets + b.waitForGETs + b.logs }

// mean divides one of the counts by the searches.
func (u usage) mean(count int) float64 { return float64(count) / float64(u.searches) }

func (u usage) meanMilliseconds(d time.Duration) float64 {
	return d.Seconds() * 1000 / float64(u.searches)
}
