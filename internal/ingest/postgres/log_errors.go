package postgres

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// These are SQLSTATEs, or the classes with which they begin.
const (
	protocolViolation     = "08P01"
	notSupported          = "0A"
	badData               = "22"
	brokenConstraint      = "23"
	readOnly              = "25006"
	badLogin              = "28"
	syntaxError           = "42601"
	insufficientPrivilege = "42501"
	undefinedObject       = "42704"
	limitExceeded         = "53400"
	notInRequiredState    = "55000"
	inUse                 = "55006"
	lockTimeout           = "55P03"
	missingFile           = "58P01"
)

// lastingFaults are those that another attempt meets again: of a query, of a function that it
// calls, of the user's rights, or of the database's name.
var lastingFaults = []string{notSupported, "21", badData, brokenConstraint, readOnly, "2F", "38", "39", "3D", "3F", "42", "54", "P0"}

// hasCode reports whether an error is the server's, with one of some SQLSTATEs or classes.
func hasCode(err error, codes ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(codes, func(code string) bool { return strings.HasPrefix(failure.Code, code) })
}

func (*logServer) Explain(err error) error {
	// The driver lists each of its attempts to connect, and the server's answer says it all.
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && errors.As(err, new(*pgconn.ConnectError)) {
		err = failure
	}
	switch {
	case hasCode(err, badLogin):
		return cdc.LoginError{Err: err}
	case hasCode(err, lastingFaults...):
		return changelog.Fatal(err)
	case hasCode(err, limitExceeded):
		return changelog.Fatalf("%w; drop a slot that is not needed, or raise max_replication_slots", err)
	case hasCode(err, inUse): // perhaps only by the connection of a follower that has just ended
		return fmt.Errorf("%w; if another index uses it, give each its own with ?slot=NAME", err)
	}
	return err
}

// explainStream takes an error of the stream, where these mean that the slot, its WAL or the publication is gone.
func explainStream(err error) error {
	if hasCode(err, undefinedObject, notInRequiredState, missingFile) {
		return changelog.Lostf("%w", err)
	}
	return err
}

// explainQuery takes the failure of a user's query. The server reports a parameter without a value as a
// fault of the protocol, which would be retried.
func explainQuery(err error) error {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == protocolViolation && failure.Routine == "exec_bind_message" {
		return changelog.Fatalf("the query has a parameter such as $1; only that of a watch has parameters, and names them as :column")
	}
	return err
}

// explainNoReplication takes the failure of a replication connection, where an ordinary one has worked.
func (p *logServer) explainNoReplication(err error) error {
	failure, _ := errors.AsType[*pgconn.PgError](err)
	switch {
	case hasCode(err, insufficientPrivilege):
		return changelog.Fatalf("%w; run ALTER ROLE %s REPLICATION, or on RDS and Aurora GRANT rds_replication TO %[2]s", failure, Quote(p.config.User))
	// A pooler refuses the parameter that asks for replication, or drops it, so that the first command is taken for SQL.
	case hasCode(err, protocolViolation, notSupported, syntaxError):
		return changelog.Fatalf("%w; the URL seems to be that of a connection pooler, which does not carry replication; "+
			"follow the server's direct address", failure)
	}
	return err
}
