package mongodb

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// These are the server's error codes that are treated apart.
const (
	unauthorized        = 13
	snapshotTooOld      = 239
	snapshotUnavailable = 246
	streamBroken        = 280
	historyLost         = 286
	atlasError          = 8000
)

// passingCodes are those of errors that another attempt may not meet.
var passingCodes = []int{
	// The member is starting, stopping or changing its role.
	91, 94, 133, 134, 189, 211, 10107, 11600, 11602, 13435, 13436,
	// One server could not reach another, or a router's map of the shards is out of date.
	6, 7, 63, 89, 150, 202, 234, 249, 9001, 13388,
	// The operation was ended from outside, or had to wait too long.
	24, 43, 46, 50, 112, 136, 175, 237, 262, 279, 462, 11601,
	snapshotTooOld, snapshotUnavailable,
}

var passingLabels = []string{"NetworkError", "ResumableChangeStreamError", "RetryableError", "SystemOverloadedError"}

// Only the message tells Atlas's own errors apart, since they share one code.
const atlasUnauthorized = "user is not allowed to do action"

// loginRefusal also matches what Atlas says, and what a connection is told once its user has been dropped.
var loginRefusal = regexp.MustCompile(`AuthenticationFailed|bad auth|requires authentication`)

// hasCode reports whether an error is the server's, with one of some codes.
func hasCode(err error, codes ...int) bool {
	failure, ok := errors.AsType[mongo.ServerError](err)
	return ok && slices.ContainsFunc(codes, failure.HasErrorCode)
}

func (*logServer) Explain(err error) error {
	switch {
	case hasCode(err, historyLost, streamBroken):
		return changelog.Lostf("the oplog has moved on; to outlast a longer stop, give it a minimum retention, "+
			"which Atlas calls the minimum oplog window (%w)", err)
	case loginRefusal.MatchString(err.Error()):
		return cdc.LoginError{Err: err}
	case hasCode(err, unauthorized) || strings.Contains(err.Error(), atlasUnauthorized):
		return changelog.Fatalf("the user needs the role read on the database: %w", err)
	}
	failure, isServers := errors.AsType[mongo.CommandError](err)
	if isServers && failure.Code != 0 && !hasCode(err, passingCodes...) && !slices.ContainsFunc(passingLabels, failure.HasErrorLabel) {
		return changelog.Fatal(err)
	}
	return err
}

func explainSnapshot(err error) error {
	if hasCode(err, snapshotTooOld) {
		return fmt.Errorf("%w; the server keeps a snapshot for five minutes by default, so add readConcernLevel=majority to the URL "+
			"to read without one or, on a server of your own, raise minSnapshotHistoryWindowInSeconds", err)
	}
	return err
}
