package tail

import (
	"errors"
	"strings"

	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/auth"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/follow"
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

func (*mongoServer) explain(err error) error {
	switch {
	case database.HasMongoCode(err, historyLost, streamBroken):
		return lostf("the oplog has moved on (%w)", err)
	case database.HasMongoCode(err, notAReplicaSet):
		return fatalf("only a replica set has change streams; start the server with --replSet and run rs.initiate()")
	case database.HasMongoCode(err, unauthorized):
		return fatalf("the user needs the role read on the database: %w", err)
	case database.HasMongoCode(err, authFailed, eventTooLarge):
		return follow.Fatal(err)
	}
	if failure, ok := errors.AsType[*auth.Error](err); ok && strings.Contains(failure.Error(), "AuthenticationFailed") {
		return follow.Fatal(failure)
	}
	return err
}
