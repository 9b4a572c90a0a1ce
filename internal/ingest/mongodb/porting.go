package mongodb

import (
	"errors"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// NewLog stands in while the log is being changed to give keys.
func NewLog(database.Address, cdc.Plan) (cdc.Server, error) { return nil, errors.New("not ported yet") }
