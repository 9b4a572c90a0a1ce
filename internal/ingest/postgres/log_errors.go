package postgres

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// The SQLSTATEs that call for more than another try.
const (
	readOnly              = "25006"
	badAuthorization      = "28000"
	badPassword           = "28P01"
	noSuchDatabase        = "3D000"
	insufficientPrivilege = "42501"
	undefinedObject       = "42704"
	limitExceeded         = "53400"
	notInRequiredState    = "55000"
	inUse                 = "55006"
	missingFile           = "58P01"
)

func (*logServer) Explain(err error) error {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	switch failure.Code {
	case badAuthorization, badPassword, noSuchDatabase, insufficientPrivilege:
		return changelog.Fatal(failure)
	case limitExceeded:
		return changelog.Fatalf("%w; drop a slot that is not needed, or raise max_replication_slots", failure)
	case undefinedObject, notInRequiredState, missingFile:
		return changelog.Lostf("%w", failure)
	case inUse: // perhaps only by the connection of a follower that has just ended
		return fmt.Errorf("%w; if another index uses it, give each its own with ?slot=NAME", failure)
	}
	return failure
}
