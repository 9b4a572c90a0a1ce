package mongodb

import (
	"errors"
	"strings"

	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/auth"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// The server's codes that call for more than another try.
const (
	unauthorized   = 13
	authFailed     = 18
	streamBroken   = 280
	historyLost    = 286
	eventTooLarge  = 10334
	notAReplicaSet = 40573
)

func (*logServer) Explain(err error) error {
	switch {
	case hasCode(err, historyLost, streamBroken):
		return changelog.Lostf("the oplog has moved on (%w)", err)
	case hasCode(err, notAReplicaSet):
		return changelog.Fatalf("only a replica set has change streams; start the server with --replSet and run rs.initiate()")
	case hasCode(err, unauthorized):
		return changelog.Fatalf("the user needs the role read on the database: %w", err)
	case hasCode(err, authFailed, eventTooLarge):
		return changelog.Fatal(err)
	}
	if failure, ok := errors.AsType[*auth.Error](err); ok && strings.Contains(failure.Error(), "AuthenticationFailed") {
		return changelog.Fatal(failure)
	}
	return err
}
