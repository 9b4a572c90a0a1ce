//go:build e2e

package connect

import (
	"testing"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

func TestPostgres(t *testing.T) { testSQL(startSite(t, servers.Postgres)) }
